/**
 * What a module-level function or class has gained, lost or had replaced since its declaration. Another thread
 * rebuilds it from its text, and then applies these members as module-level data.
 */
import type { AnyFunction } from "../values/code.ts";
import { prototypeOf } from "../values/encode.ts";
import { ownConstructor, ownKeys } from "../values/inspection.ts";
import { Refusal } from "../values/refusal.ts";
import type { BindingReference } from "./cells.ts";

export const enum MemberKind {
  Writable,
  ReadOnly,
  Accessor,
  Deleted,
  /** The prototype's `constructor`, when it is the function itself. */
  Self,
  /** What the holder inherits from. For the prototype, the function whose prototype that is. */
  Parent,
}

export interface Member {
  kind: MemberKind;
  onPrototype: boolean;
  key: PropertyKey;
  enumerable: boolean;
  /** The binding of its value, getter or parent. */
  value?: BindingReference;
  setter?: BindingReference;
}

type AddBinding = (name: string, read: () => unknown) => BindingReference;
type Field = PropertyDescriptor | undefined;

/** The language's own, on functions. `prototype` has a holder to itself. */
const FIXED_KEYS = new Set<PropertyKey>(["prototype", "arguments", "caller"]);

/** Another thread would give each function its own copy of a shared prototype, and `instanceof` would differ. */
const owners = new WeakMap<object, AnyFunction>();

function isSameField(a: Field, b: Field): boolean {
  if (a === undefined || b === undefined) return a === b;
  return Object.is(a.value, b.value) && a.get === b.get && a.set === b.set && a.enumerable === b.enumerable;
}

/** The function itself, or its prototype. */
class Holder {
  readonly declaredParent: object | null;
  private readonly fn: AnyFunction;
  private readonly onPrototype: boolean;
  /** By key: what it had at the last look, which at first is the declaration. */
  private readonly fields = new Map<PropertyKey, Field>();
  private readonly members = new Map<PropertyKey, Member>();
  private parent: Member | undefined;

  constructor(fn: AnyFunction, onPrototype: boolean) {
    this.fn = fn;
    this.onPrototype = onPrototype;
    this.declaredParent = Object.getPrototypeOf(this.object);
    this.noteNewKeys();
    for (const key of this.fields.keys()) this.fields.set(key, this.field(key));
    if (onPrototype) owners.set(this.object, fn);
  }

  private get object(): object {
    return this.onPrototype ? prototypeOf(this.fn) : this.fn;
  }

  private noteNewKeys(): void {
    for (const key of ownKeys(this.object)) {
      if (!this.fields.has(key) && (this.onPrototype || !FIXED_KEYS.has(key))) this.fields.set(key, undefined);
    }
  }

  private field(key: PropertyKey): Field {
    return Object.getOwnPropertyDescriptor(this.object, key);
  }

  list(): Member[] {
    return [...this.members.values(), ...(this.parent ? [this.parent] : [])];
  }

  /** @returns Whether the list is different now. A new value for a listed member is its binding's business. */
  update(bind: AddBinding): boolean {
    let hasChanged = this.updateParent(bind);
    this.noteNewKeys();
    const { object, fields } = this;
    for (const key of fields.keys()) {
      const field = Object.getOwnPropertyDescriptor(object, key);
      if (isSameField(fields.get(key), field)) continue;
      this.fields.set(key, field);
      const previous = this.members.get(key);
      const member = this.describe(key, field, previous, bind);
      if (previous?.kind === member.kind && previous.enumerable === member.enumerable) continue;
      this.members.set(key, member);
      hasChanged = true;
    }
    return hasChanged;
  }

  private describe(key: PropertyKey, field: Field, previous: Member | undefined, bind: AddBinding): Member {
    const { onPrototype } = this;
    const member = { ...previous, onPrototype, key, enumerable: field?.enumerable ?? false };
    if (field === undefined) return { ...member, kind: MemberKind.Deleted };
    if (onPrototype && key === "constructor" && field.value === this.fn) return { ...member, kind: MemberKind.Self };
    const name = `\`${String(key)}\``;
    member.value ??= bind(name, () => this.field(key)?.get ?? this.field(key)?.value);
    if ("value" in field) return { ...member, kind: field.writable ? MemberKind.Writable : MemberKind.ReadOnly };
    member.setter ??= bind(`the setter ${name}`, () => this.field(key)?.set);
    return { ...member, kind: MemberKind.Accessor };
  }

  private updateParent(bind: AddBinding): boolean {
    if (this.parent !== undefined) return false;
    if (Object.getPrototypeOf(this.object) === this.declaredParent && !this.isShared()) return false;
    const { onPrototype } = this;
    const value = bind(onPrototype ? "the prototype" : "the parent", () => this.readParent());
    this.parent = { kind: MemberKind.Parent, onPrototype, key: "", enumerable: false, value };
    return true;
  }

  private isShared(): boolean {
    if (!this.onPrototype) return false;
    if (!owners.has(this.object)) owners.set(this.object, ownConstructor(this.object) ?? this.fn);
    return owners.get(this.object) !== this.fn;
  }

  private readParent(): unknown {
    const parent: object | null = Object.getPrototypeOf(this.object);
    if (this.isShared()) return SHARED;
    return parent === null || !this.onPrototype ? parent : (ownConstructor(parent) ?? OWNERLESS);
  }
}

const SHARED = new Refusal(undefined, "also another function's prototype", "Inherit from it with Object.create().");
const OWNERLESS = new Refusal(
  undefined,
  "set by hand to inherit from an object that is no function's prototype, or whose `constructor` is missing",
  "Set that `constructor`, or copy the methods with Object.assign().",
);

export class Members {
  private readonly holders: Holder[];
  private listed: Member[] | undefined;

  /** For a function that has just been declared. */
  constructor(fn: AnyFunction) {
    this.holders = [new Holder(fn, false)];
    if (Object.hasOwn(fn, "prototype")) this.holders.push(new Holder(fn, true));
  }

  /** The class in its `extends` clause, if any. */
  get declaredBase(): unknown {
    const base = this.holders[0].declaredParent;
    return base === Function.prototype ? null : base;
  }

  /** @returns The same array, for as long as it is right. Undefined if nothing has changed. */
  list(bind: AddBinding): Member[] | undefined {
    let hasChanged = false;
    for (const holder of this.holders) hasChanged = holder.update(bind) || hasChanged;
    if (hasChanged) this.listed = this.holders.flatMap((holder) => holder.list());
    return this.listed;
  }
}

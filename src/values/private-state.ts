/**
 * Reading and restoring `#private` fields. Only code inside a class can name them, so each class that has any hands
 * over an accessor class. Only its constructor can create them, so that is run in a blank mode, with no user code.
 */
import type { AnyFunction } from "./code.ts";
import { Refusal } from "./refusal.ts";

/** `new Access(object)["#name"]` is `object.#name`, and `["#name in"]` is the brand check. The compiler writes it, inside the class. */
export interface PrivateAccess {
  new (object: unknown): Record<string, unknown>;
  /** The private fields of an instance. */
  fields: string[];
  /** Its other private members: methods and accessors. */
  others: string[];
  /** How many parameters the constructor has, or -1 if they run code even in blank mode. */
  arity: number;
}

/** While this is on, the constructor and field initialisers of a class with private members do nothing. */
export const blankMode: { isOn: boolean; args: object[] } = { isOn: false, args: [] };

const declared = new WeakMap<object, { define: () => PrivateAccess; access?: PrivateAccess }>();

/** For compiled code. */
export function declarePrivate(type: object, define: () => PrivateAccess): void {
  declared.set(type, { define });
}

export function privateAccess(type: object): PrivateAccess | undefined {
  const entry = declared.get(type);
  if (entry !== undefined) entry.access ??= entry.define();
  return entry?.access;
}

/** An argument that any pattern can take apart, and that sets off no default value. */
const ANYTHING: object = new Proxy({}, { get: (_, key) => (key === Symbol.iterator ? iterateAnything : ANYTHING) });
/** More elements than any array pattern has. */
const iterateAnything = (): Iterator<object> => new Array(64).fill(ANYTHING).values();

let adopted: object | undefined;

/** Stands in for a base class, so that `super()` gives the object that is being stamped. */
function Adopter(): object | undefined {
  return adopted;
}

interface Level {
  type: AnyFunction;
  access: PrivateAccess;
  /** The key that tests for the member that an instance gets last. */
  hasLast: string;
}

function isComplete({ access, hasLast }: Level, instance: object): boolean {
  return new access(instance)[hasLast] as boolean;
}

/** The private members that the instances of one class have, its ancestors' included. */
export class PrivateLayout {
  private readonly type: AnyFunction;
  /** Base classes first. */
  private readonly levels: Level[];
  /** One construction stamps a whole run of levels in which each extends the one before. */
  private readonly runs: { first: AnyFunction; last: AnyFunction }[] = [];
  private readonly args: object[];
  /** The public fields that a blank instance is born with. */
  private blankKeys: PropertyKey[] | undefined;

  constructor(type: AnyFunction, levels: Level[]) {
    this.type = type;
    this.levels = levels;
    this.args = new Array(Math.max(0, ...levels.map(({ access }) => access.arity))).fill(ANYTHING);
    for (const { type: level } of levels) {
      const run = this.runs.at(-1);
      if (run !== undefined && run.last === Object.getPrototypeOf(level)) run.last = level;
      else this.runs.push({ first: level, last: level });
    }
  }

  /**
   * @param base An object of the right prototype, for a class that descends from a built-in such as Error.
   * @returns An instance that has every private member, with the fields undefined.
   */
  blank(base?: object): object {
    let object = base;
    blankMode.args = this.args;
    for (const { first, last } of this.runs) {
      const parent = Object.getPrototypeOf(first);
      const isDerived = parent !== Function.prototype;
      if (isDerived) {
        adopted = object ?? Object.create(this.type.prototype);
        Object.setPrototypeOf(first, Adopter);
      }
      blankMode.isOn = true;
      try {
        object = Reflect.construct(last, this.args, this.type);
      } finally {
        blankMode.isOn = false;
        adopted = undefined;
        if (isDerived) Object.setPrototypeOf(first, parent);
      }
    }
    return object as object;
  }

  /** @returns What `restore` needs. It throws a Refusal if a copy cannot be made. */
  read(instance: object): unknown[] {
    const lacking = this.levels.find((level) => !isComplete(level, instance));
    if (lacking !== undefined) {
      throw new Refusal(
        instance,
        `an instance of ${lacking.type.name} that lacks its #private members`,
        "Make it with `new`, and let the constructor set up its fields first.",
      );
    }
    return this.valuesIn(instance, [this.startsLikeBlank(instance)]);
  }

  /** Adds to `values` those of the private fields that `instance` has. */
  valuesIn(instance: object, values: unknown[] = []): unknown[] {
    for (const level of this.levels) {
      const members = new level.access(instance);
      if (isComplete(level, instance)) for (const name of level.access.fields) values.push(members[name]);
    }
    return values;
  }

  /** For a blank instance, before its public fields are defined. */
  restore(instance: object, state: unknown[]): void {
    // Deleting makes an object slow, so it is done only where the fields would otherwise come out wrong.
    if (state[0] === false) for (const key of this.keysOfBlank(instance)) Reflect.deleteProperty(instance, key);
    let index = 1;
    for (const { access } of this.levels) {
      const members = new access(instance);
      for (const name of access.fields) members[name] = state[index++];
    }
  }

  /** The name of the private field of `instance` that holds `value`, for an error message. */
  nameHolding(instance: object, value: unknown): string | undefined {
    return this.levels
      .filter((level) => isComplete(level, instance))
      .flatMap(({ access }) => access.fields.filter((name) => new access(instance)[name] === value))
      .at(0);
  }

  /** @returns The one class among the ancestors for which `name` is a field of `instance`, if it is just that. */
  accessTo(instance: object, name: string): PrivateAccess | undefined {
    const found = this.levels.filter(({ access }) => access.fields.includes(name) || access.others.includes(name));
    const access = found.length === 1 ? found[0].access : undefined;
    return access?.fields.includes(name) && new access(instance)[`${name} in`] ? access : undefined;
  }

  private keysOfBlank(instance: object): PropertyKey[] {
    if (this.blankKeys !== undefined) return this.blankKeys;
    const obstacle = this.levels.find(({ type, access }) => access.arity < 0 || !Object.isExtensible(type));
    if (obstacle !== undefined) {
      throw new Refusal(
        instance,
        `an instance of ${obstacle.type.name}, whose #private members cannot be restored without running its constructor`,
        "Do not freeze the class, and keep computed keys and patterns after `...` out of its constructor's parameters.",
      );
    }
    this.blankKeys = Reflect.ownKeys(this.blank());
    return this.blankKeys;
  }

  private startsLikeBlank(instance: object): boolean {
    const expected = this.keysOfBlank(instance);
    if (expected.length === 0) return true;
    const keys = Object.keys(instance);
    return expected.every((key, index) => keys[index] === key);
  }
}

const layouts = new WeakMap<object, PrivateLayout | null>();

/** @returns Nothing if the instances of `type` have no private members that compiled code declared. */
export function privateLayoutOf(type: AnyFunction): PrivateLayout | undefined {
  let layout = layouts.get(type);
  if (layout === undefined) {
    const levels: Level[] = [];
    for (let level = type; typeof level === "function"; level = Object.getPrototypeOf(level)) {
      const access = privateAccess(level);
      if (access === undefined || access.fields.length + access.others.length === 0) continue;
      levels.unshift({ type: level, access, hasLast: `${access.fields.at(-1) ?? access.others[0]} in` });
    }
    layout = levels.length === 0 ? null : new PrivateLayout(type, levels);
    layouts.set(type, layout);
  }
  return layout ?? undefined;
}

/** The same, for an object that may be an instance of anything. */
export function privateLayoutFor(value: object): PrivateLayout | undefined {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return undefined;
  const type: unknown = prototype.constructor;
  return typeof type === "function" && type.prototype === prototype ? privateLayoutOf(type as AnyFunction) : undefined;
}

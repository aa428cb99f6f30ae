/** Applies main's members to this thread's copy of a function. Values are read on demand, since some cannot cross. */
import type { AnyFunction } from "../values/code.ts";
import { prototypeOf } from "../values/encode.ts";
import { type BindingReference, type Cell, cellFor } from "./cells.ts";
import { contact } from "./contact.ts";
import { type Member, MemberKind } from "./members.ts";

/** A parent that cannot cross is an error only for code that looks something up in it. */
function throwing(error: unknown): object {
  const fail = (): never => {
    throw error;
  };
  return new Proxy({}, { get: fail, set: fail, has: fail, ownKeys: fail, getPrototypeOf: fail });
}

function parentIn(cell: Cell, onPrototype: boolean): object | null {
  // This may run on behalf of any goroutine, which has not itself touched the parent's package.
  const { level } = contact;
  try {
    const parent = cell.v as object | null;
    return onPrototype && parent !== null ? prototypeOf(parent) : parent;
  } catch (error) {
    return throwing(error);
  } finally {
    contact.level = level;
  }
}

function dataField(holder: object, { kind, key }: Member, cell: Cell): PropertyDescriptor {
  function set(this: object, value: unknown): void {
    if (this === holder) cell.target = value;
    else Object.defineProperty(this, key, { value, enumerable: true, writable: true, configurable: true });
  }
  return { get: (): unknown => cell.v, set: kind === MemberKind.Writable ? set : undefined };
}

function accessorField({ key }: Member, getter: Cell, setter: Cell): PropertyDescriptor {
  return {
    get(): unknown {
      return (getter.v as AnyFunction | undefined)?.call(this);
    },
    set(value: unknown): void {
      if (setter.v === undefined) throw new TypeError(`Cannot set property ${String(key)}, which has only a getter`);
      (setter.v as AnyFunction).call(this, value);
    },
  };
}

function fieldFor(fn: AnyFunction, holder: object, member: Member): PropertyDescriptor {
  if (member.kind === MemberKind.Self) return { value: fn, writable: true };
  const cell = cellFor(...(member.value as BindingReference));
  return member.kind === MemberKind.Accessor
    ? accessorField(member, cell, cellFor(...(member.setter as BindingReference)))
    : dataField(holder, member, cell);
}

export function applyMembers(fn: AnyFunction, members: Member[] = []): void {
  for (const member of members) {
    const { kind, onPrototype, key, enumerable, value } = member;
    const holder = onPrototype ? prototypeOf(fn) : fn;
    if (kind === MemberKind.Deleted) Reflect.deleteProperty(holder, key);
    else if (kind === MemberKind.Parent)
      Object.setPrototypeOf(holder, parentIn(cellFor(...(value as BindingReference)), onPrototype));
    else Object.defineProperty(holder, key, { ...fieldFor(fn, holder, member), enumerable, configurable: true });
  }
}

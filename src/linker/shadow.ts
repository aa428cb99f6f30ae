/** A private record of published objects, with which main notices that it has changed them since. */
import { types } from "node:util";
import { Tag } from "../values/code.ts";
import { ownKeys } from "../values/inspection.ts";
import { privateLayoutFor } from "../values/private-state.ts";

function bytesOf(value: ArrayBuffer | Buffer): Buffer {
  return Buffer.isBuffer(value) ? value : Buffer.from(value);
}

function fieldsOf(value: object, keys: PropertyKey[]): unknown[] {
  return [...keys, ...keys.map((key) => Reflect.get(value, key))];
}

/** Runs no getters, which on a prototype would expect an instance. */
function membersOf(holder: object): unknown[] {
  const parts: unknown[] = [Object.getPrototypeOf(holder)];
  for (const key of ownKeys(holder)) {
    const { value, get, set } = Object.getOwnPropertyDescriptor(holder, key) as PropertyDescriptor;
    parts.push(key, get ?? value, set);
  }
  return parts;
}

/** One level only: every object that a publication reaches has an entry of its own. */
function partsOf(value: object): unknown[] | Buffer {
  if (Array.isArray(value)) return value;
  if (value instanceof Map) return [...value.keys(), ...value.values()];
  if (value instanceof Set) return [...value];
  if (value instanceof Date || value instanceof URL) return [value.toJSON()];
  if (value instanceof ArrayBuffer) return bytesOf(value);
  if (ArrayBuffer.isView(value)) return Buffer.isBuffer(value) && !types.isSharedArrayBuffer(value.buffer) ? value : [];
  if (value instanceof RegExp) return [];
  if (typeof value !== "function")
    return [...fieldsOf(value, ownKeys(value)), ...(privateLayoutFor(value)?.valuesIn(value) ?? [])];
  return [...Tag.capturesOf(value), ...membersOf(value), ...(value.prototype ? membersOf(value.prototype) : [])];
}

function areSame(before: unknown[] | Buffer, after: unknown[] | Buffer): boolean {
  if (Buffer.isBuffer(before)) return before.equals(after as Buffer);
  if (before.length !== after.length) return false;
  for (let i = 0; i < before.length; i++) if (!Object.is(before[i], after[i])) return false;
  return true;
}

export class Shadow {
  private readonly objects: object[];
  private readonly parts: (unknown[] | Buffer)[];

  constructor(objects: object[]) {
    this.objects = objects;
    this.parts = objects.map(partsOf).map((parts) => (Buffer.isBuffer(parts) ? Buffer.from(parts) : parts.slice()));
  }

  isUnchanged(): boolean {
    return this.objects.every((object, index) => areSame(this.parts[index], partsOf(object)));
  }
}

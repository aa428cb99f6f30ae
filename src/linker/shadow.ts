/**
 * A private record of published objects, with which main notices that it has changed them since. Every crossing that
 * reaches them compares them all, so the comparisons build no copies, and frozen objects are left out.
 */
import { types } from "node:util";
import { type AnyFunction, Tag } from "../values/code.ts";
import { codedStateOf, hasCodec } from "../values/coded-state.ts";
import { ownKeys, symbolKeys } from "../values/inspection.ts";
import { privateLayoutFor } from "../values/private-state.ts";

/** Says whether an object is as it was when this was made. */
type Check = () => boolean;

type Fields = Record<PropertyKey, unknown>;

const { is } = Object;

function areSame(before: unknown[], after: unknown[]): boolean {
  if (before.length !== after.length) return false;
  for (let i = 0; i < before.length; i++) if (!is(before[i], after[i])) return false;
  return true;
}

/** A loop of its own: one that sees both kinds of array makes V8 box the numbers of the program's. */
function areSameNumbers(before: Float64Array, after: unknown[]): boolean {
  if (before.length !== after.length) return false;
  for (let i = 0; i < before.length; i++) if (!is(before[i], after[i])) return false;
  return true;
}

/** Below this length, an array is not worth a typed copy. */
const LONG = 256;

function checkOfArray(array: unknown[]): Check {
  if (array.length >= LONG && array.findIndex((element) => typeof element !== "number") < 0) {
    const numbers = new Float64Array(array as number[]);
    return () => areSameNumbers(numbers, array);
  }
  const elements = Array.from(array);
  return () => areSame(elements, array);
}

function checkOfMap(map: Map<unknown, unknown>): Check {
  const keys = [...map.keys()];
  const values = [...map.values()];
  return () => {
    let i = 0;
    for (const [key, value] of map) if (!is(key, keys[i]) || !is(value, values[i++])) return false;
    return map.size === keys.length;
  };
}

function checkOfSet(set: Set<unknown>): Check {
  const members = [...set];
  return () => areSame(members, [...set]);
}

function bytesOf(value: ArrayBuffer | Buffer): Uint8Array {
  // A detached buffer has no length, and cannot be viewed.
  return Buffer.isBuffer(value) ? value : value.byteLength === 0 ? new Uint8Array() : new Uint8Array(value);
}

function checkOfBytes(value: ArrayBuffer | Buffer): Check {
  const copy = Buffer.from(bytesOf(value));
  return () => copy.equals(bytesOf(value));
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

function checkOfParts(partsNow: () => unknown[]): Check {
  const parts = partsNow();
  return () => areSame(parts, partsNow());
}

function partsOfFunction(fn: AnyFunction): unknown[] {
  return [...Tag.capturesOf(fn), ...membersOf(fn), ...(fn.prototype ? membersOf(fn.prototype) : [])];
}

/** For what an object has besides its properties. */
function checkOfContents(value: object): Check | undefined {
  if (Array.isArray(value)) return isFixed(value) ? undefined : checkOfArray(value);
  if (typeof value === "function") return checkOfParts(() => partsOfFunction(value as AnyFunction));
  if (types.isMap(value)) return checkOfMap(value);
  if (types.isSet(value)) return checkOfSet(value);
  if (value instanceof URL || value instanceof URLSearchParams) return checkOfParts(() => [value.toString()]);
  if (types.isDate(value)) return checkOfParts(() => [value.getTime()]);
  // Any other view's buffer is in the list itself.
  if (types.isArrayBuffer(value) || (Buffer.isBuffer(value) && !types.isSharedArrayBuffer(value.buffer)))
    return checkOfBytes(value);
  return undefined;
}

function lengthOf(value: object): number {
  if (types.isMap(value) || types.isSet(value)) return value.size;
  return Array.isArray(value) ? value.length : ((value as ArrayBuffer).byteLength ?? 0) / 8;
}

function isFixed(value: object): boolean {
  return Object.isFrozen(value) && !Object.hasOwn(value, "__esModule");
}

/** One level only: every object that a publication reaches is in the list itself. */
export class Shadow {
  /** How many objects and elements each comparison looks at. */
  size = 0;
  /** About how many microseconds each takes. */
  cost = 0;
  private readonly checks: Check[] = [];
  /** For each object with properties: itself, its prototype, their number, and then each key and value. */
  private readonly records: unknown[] = [];

  constructor(objects: object[]) {
    for (const object of objects) this.add(object);
    this.cost += (this.records.length + 4 * this.checks.length) / 40;
  }

  private add(value: object): void {
    if (hasCodec(value)) {
      this.checks.push(checkOfParts(() => codedStateOf(value)));
      return;
    }
    const check = checkOfContents(value);
    if (check !== undefined) {
      this.checks.push(check);
      this.size += lengthOf(value);
      this.cost += lengthOf(value) / ("byteLength" in value ? 1000 : 100);
    }
    const layout = privateLayoutFor(value);
    if (layout !== undefined) this.checks.push(checkOfParts(() => layout.valuesIn(value)));
    const hasNoFields =
      Array.isArray(value) || ArrayBuffer.isView(value) || typeof value === "function" || types.isRegExp(value);
    if (!hasNoFields && !isFixed(value)) this.addRecord(value as Fields);
  }

  private addRecord(record: Fields): void {
    const keys = ownKeys(record);
    this.records.push(record, Object.getPrototypeOf(record), keys.length);
    for (const key of keys) this.records.push(key, record[key]);
    this.size += 1 + keys.length;
  }

  private areRecordsUnchanged(): boolean {
    const { records } = this;
    for (let i = 0; i < records.length; ) {
      const record = records[i++] as Fields;
      if (Object.getPrototypeOf(record) !== records[i++]) return false;
      const names = Object.getOwnPropertyNames(record);
      const symbols = symbolKeys(record);
      if (names.length + symbols.length !== records[i++]) return false;
      for (const key of symbols.length === 0 ? names : [...names, ...symbols]) {
        if (key !== records[i++] || !is(record[key], records[i++])) return false;
      }
    }
    return true;
  }

  get isEmpty(): boolean {
    return this.records.length === 0 && this.checks.length === 0;
  }

  isUnchanged(): boolean {
    return this.areRecordsUnchanged() && this.checks.every((check) => check());
  }
}

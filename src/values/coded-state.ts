/** The state of an instance that has a codec, for noticing that main has changed it since it was published. */
import { types } from "node:util";
import { codecFor, registrationAt } from "./codecs.ts";
import { isHandle } from "./handles.ts";
import { ownKeys } from "./inspection.ts";
import { privateLayoutFor } from "./private-state.ts";

export function hasCodec(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype !== null && codecFor(prototype) !== 0;
}

function partsOf(value: object): unknown[] {
  if (hasCodec(value)) return [registrationAt(codecFor(Object.getPrototypeOf(value)))[1].encode(value)];
  if (ArrayBuffer.isView(value))
    return [Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("latin1")];
  if (types.isArrayBuffer(value)) return [new Uint8Array(value)];
  if (types.isMap(value) || types.isSet(value)) return [...value.entries()].flat();
  if (types.isDate(value)) return [value.getTime()];
  if (value instanceof URL || value instanceof URLSearchParams || types.isRegExp(value)) return [value.toString()];
  const fields = ownKeys(value).flatMap((key) => [key, Reflect.get(value, key)]);
  return privateLayoutFor(value)?.valuesIn(value, fields) ?? fields;
}

/** What a codec gives is new each time, so it is listed all the way down, with numbers in place of objects. */
export function codedStateOf(instance: object): unknown[] {
  const numbers = new Map([[instance, 0]]);
  const state: unknown[] = [];
  for (const object of numbers.keys()) {
    state.push(Object.getPrototypeOf(object));
    for (const part of partsOf(object)) {
      const isCopied = typeof part === "object" && part !== null && !isHandle(part);
      if (isCopied && !numbers.has(part)) numbers.set(part, numbers.size);
      state.push(isCopied, isCopied ? numbers.get(part) : part);
    }
  }
  return state;
}

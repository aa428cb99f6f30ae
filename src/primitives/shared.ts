import { badArgument, checkCount } from "../arguments.ts";
import { noteSharedMemory } from "../host/collection.ts";

export interface TypedArrayConstructor<T> {
  new (buffer: SharedArrayBuffer): T;
  readonly BYTES_PER_ELEMENT: number;
}

/** Each array has a buffer of its own, outside the arena: `.buffer` is public, and a subarray can outlive it. */
export function shared<T>(Type: TypedArrayConstructor<T>, length: number): T {
  if (!(Type?.BYTES_PER_ELEMENT > 0)) throw badArgument("shared() takes a typed array class, such as Int32Array", Type);
  checkCount("The length of a shared array", length);
  noteSharedMemory(length * Type.BYTES_PER_ELEMENT);
  return new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT));
}

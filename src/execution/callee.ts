/** Tells other threads which function of a package or of Node this one is in, since it cannot be asked meanwhile. */
import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";
import type { AnyFunction } from "../values/code.ts";
import { intern } from "./sites.ts";

const byFunction = new WeakMap<AnyFunction, number>();

function nameIndexOf(fn: AnyFunction): number {
  let index = byFunction.get(fn);
  if (index === undefined && typeof fn === "function") {
    const name: unknown = Object.getOwnPropertyDescriptor(fn, "name")?.value;
    index = typeof name === "string" ? intern(name) : 0;
    byFunction.set(fn, index);
  }
  return index ?? 0;
}

export function applyVisibly(fn: AnyFunction, receiver: unknown, args: unknown[]): unknown {
  const outer = words[self + Thread.Callee];
  words[self + Thread.Callee] = nameIndexOf(fn);
  try {
    return Reflect.apply(fn, receiver, args);
  } finally {
    words[self + Thread.Callee] = outer;
  }
}

/**
 * Checks for the built-ins that change a receiver or an argument, where the compiler cannot tell from a name that
 * one is being called. Each carries a stand-in that looks for a snapshot first.
 */
import { MUTATING_FUNCTIONS, MUTATING_METHOD, type Use } from "../abi.ts";
import type { AnyFunction } from "../values/code.ts";
import { checkWritable, markReadOnly, READ_ONLY } from "../values/snapshots.ts";
import { giveTwin } from "./twins.ts";

const GUARD = Symbol("gosched.guard");

type Marked = { [READ_ONLY]?: string } | null | undefined;
type WithGuard = { [GUARD]?: { owner: unknown; standIn: AnyFunction } };

/** @returns What to call in place of `fn`. */
export function guarded(fn: unknown): unknown {
  const guard = typeof fn === "function" ? (fn as WithGuard)[GUARD] : undefined;
  return guard !== undefined && guard.owner === fn ? guard.standIn : fn;
}

/** A new view of a snapshot's bytes is part of the snapshot. `source` is what `made` was made from. */
export function markLikeSource(source: unknown, made: unknown): unknown {
  if (typeof source !== "object" || !ArrayBuffer.isView(made)) return made;
  const variable = (source as Marked)?.[READ_ONLY];
  if (variable !== undefined && made.buffer === source) markReadOnly(made, variable);
  return made;
}

function check(target: unknown): void {
  if ((target as Marked)?.[READ_ONLY] !== undefined) checkWritable(target as object);
}

function giveGuard(owner: AnyFunction, standIn: AnyFunction): void {
  if (!Object.hasOwn(owner, GUARD)) Object.defineProperty(owner, GUARD, { value: { owner, standIn } });
}

/** `position` is that of the argument that it changes, if that is not its receiver. */
function guardMethod(method: AnyFunction, position?: number): void {
  giveGuard(method, function (this: unknown, ...args: unknown[]): unknown {
    check(position === undefined ? this : args[position]);
    return Reflect.apply(method, this, args);
  });
}

/** A twin looks for a twin on whatever it calls, so that finds such a function under any name. */
function giveGuardAndTwin(fn: AnyFunction, standIn: AnyFunction): void {
  giveGuard(fn, standIn);
  giveTwin(fn, (_use: Use, self: unknown, ...args: unknown[]) => Reflect.apply(standIn, self, args));
}

function markingResultOf(method: AnyFunction): AnyFunction {
  return function (this: unknown, ...args: unknown[]): unknown {
    const view = Reflect.apply(method, this, args);
    return markLikeSource(ArrayBuffer.isView(this) ? this.buffer : args[0], view);
  };
}

function guardFunction(fn: AnyFunction): void {
  giveGuardAndTwin(fn, (...args) => {
    check(args[0]);
    return fn(...args);
  });
}

export function guardMutators(): void {
  const TypedArray = Object.getPrototypeOf(Uint8Array);
  for (const { prototype } of [Array, Map, Set, Date, TypedArray, DataView, ArrayBuffer, Buffer, URLSearchParams]) {
    for (const name of Object.getOwnPropertyNames(prototype)) {
      if (MUTATING_METHOD.test(name) || (name === "append" && prototype === URLSearchParams.prototype))
        guardMethod(prototype[name]);
    }
  }
  guardMethod(Buffer.prototype.copy, 0);
  guardMethod(TextEncoder.prototype.encodeInto as AnyFunction, 1);
  for (const method of [TypedArray.prototype.subarray, Buffer.prototype.subarray, Buffer.prototype.slice])
    giveGuard(method, markingResultOf(method));
  giveGuardAndTwin(Buffer.from as AnyFunction, markingResultOf(Buffer.from as AnyFunction));
  for (const [holder, name] of MUTATING_FUNCTIONS.map((path) => path.split(".")))
    guardFunction(Reflect.get(globalThis, holder)[name]);
}

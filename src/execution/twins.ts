/** Finding the resumable form of a function on the function itself. */
import type { Use } from "../abi.ts";
import { type AnyFunction, type CaptureReader, ClosureTag, type Code, Tag } from "../values/code.ts";

/** Returns the function's result, or SUSPENDED. The twin of an async function returns its result unwrapped. */
export type Twin = (use: Use, self: unknown, ...args: unknown[]) => unknown;

/** A symbol-keyed read is the one lookup that V8 folds away for built-in methods. */
export const TWIN: unique symbol = Symbol("gosched.twin");

/** A proxy, a subclass or `Object.assign` can show another function's entry, so each names its owner. */
class TwinEntry {
  declare readonly owner: unknown;
  declare readonly twin: Twin;

  constructor(owner: unknown, twin: Twin) {
    this.owner = owner;
    this.twin = twin;
  }
}

type WithTwin = { [TWIN]?: unknown };

export function twinIn(entry: unknown, fn: unknown): Twin | undefined {
  const candidate = entry as TwinEntry | undefined;
  return candidate?.constructor === TwinEntry && candidate.owner === fn ? candidate.twin : undefined;
}

export function twinOf(fn: unknown): Twin | undefined {
  return typeof fn === "function" ? twinIn((fn as WithTwin)[TWIN], fn) : undefined;
}

/** For functions of the runtime and of the language. */
export function giveTwin(fn: object, twin: (use: Use, self: never, ...args: never[]) => unknown): void {
  Object.defineProperty(fn, TWIN, { value: new TwinEntry(fn, twin as Twin) });
}

/** For compiled code. */
export function tag(fn: AnyFunction, code: Code, captures: CaptureReader): AnyFunction {
  Tag.attach(fn, code, captures);
  return fn;
}

/** For compiled code, if the function is neither a class nor a generator. */
export function tagClosure(fn: AnyFunction, code: Code, captures: (() => unknown[]) | null, twin?: Twin): AnyFunction {
  new ClosureTag(fn, code, captures);
  if (twin !== undefined) (fn as WithTwin)[TWIN] = new TwinEntry(fn, twin);
  return fn;
}

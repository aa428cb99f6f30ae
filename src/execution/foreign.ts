/**
 * Calls into packages and Node. One that takes and gives only data, such as `await readFile(path)`, is over when it
 * returns. Any other may leave callbacks behind, and entangles the goroutine.
 */
import { Use } from "../abi.ts";
import { Contact, contact, entangle, touch } from "../linker/contact.ts";
import { doze, isKnownToBlock } from "../scheduler/dozing.ts";
import type { AnyFunction } from "../values/code.ts";
import { Handle } from "../values/handles.ts";
import { applyVisibly } from "./callee.ts";
import { applyLending } from "./lending.ts";
import { regainProcessor } from "./safepoint.ts";
import { type Twin, twinOf } from "./twins.ts";

/** Looking further would cost more than the call; assuming the worst is always safe. */
const MAX_VALUES_INSPECTED = 256;

let budget = 0;

function isInert(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "function";
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Array.prototype) return (value as unknown[]).every(isInertPart);
  if (prototype === Object.prototype || prototype === null) {
    return Object.keys(value).every((key) => {
      const field = Object.getOwnPropertyDescriptor(value, key);
      return field?.get === undefined && isInertPart(field?.value);
    });
  }
  return (
    ArrayBuffer.isView(value) || [ArrayBuffer, Date, RegExp, URL, Error, Handle].some((type) => value instanceof type)
  );
}

function isInertPart(value: unknown): boolean {
  return budget-- > 0 && isInert(value);
}

export function isData(value: unknown): boolean {
  budget = MAX_VALUES_INSPECTED;
  return isInert(value);
}

/** For a value that came out of, or is going into, something that may be a package. */
export function expose<T>(value: T): T {
  if (contact.level === Contact.Touched && !isData(value)) entangle();
  return value;
}

export function touchGlobal<T>(value: T): T {
  touch();
  return value;
}

function applyDozing(fn: AnyFunction, self: unknown, args: unknown[]): unknown {
  return doze(fn, () => applyVisibly(fn, self, args));
}

export function callForeign(fn: AnyFunction, use: Use, self: unknown, args: unknown[]): unknown {
  const result = applyLending(isKnownToBlock(fn) ? applyDozing : applyVisibly, fn, self, expose(args));
  regainProcessor(fn);
  // An awaited promise is judged by what it gives.
  return use === Use.Discarded || (use === Use.Awaited && result instanceof Promise) ? result : expose(result);
}

let nextCallee: AnyFunction;

function callNextCallee(use: Use, self: unknown, ...args: unknown[]): unknown {
  return callForeign(nextCallee, use, self, args);
}

/** For a callee read from an import or a global. The caller must call the result at once. */
export function twinOfImported(fn: AnyFunction): Twin | undefined {
  const twin = twinOf(fn);
  if (twin !== undefined || contact.level !== Contact.Touched) return twin;
  nextCallee = fn;
  return callNextCallee;
}

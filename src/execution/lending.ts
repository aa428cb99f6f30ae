/**
 * Packages are not compiled, so their stores check nothing. Instead, the snapshots that a call hands to one are
 * compared before and after. That takes time in proportion to their size, so each function has a budget for it.
 */
import { types } from "node:util";
import { GoError } from "../errors.ts";
import { Budget } from "../linker/budget.ts";
import { Contact, contact } from "../linker/contact.ts";
import { Shadow } from "../linker/shadow.ts";
import { type AnyFunction, Tag } from "../values/code.ts";
import { entriesOf } from "../values/inspection.ts";
import { READ_ONLY } from "../values/snapshots.ts";
import { guarded } from "./mutators.ts";

type Apply = (fn: AnyFunction, self: unknown, args: unknown[]) => unknown;

/** By name, since a package may make a new function for each call. */
const budgets = new Map<string, Budget>();

class Borrower {
  readonly name: string;
  readonly budget: Budget;
  readonly standIn: AnyFunction;

  constructor(fn: AnyFunction) {
    const name: unknown = Object.getOwnPropertyDescriptor(fn, "name")?.value;
    this.name = typeof name === "string" ? name : "";
    this.budget = budgets.get(this.name) ?? new Budget();
    budgets.set(this.name, this.budget);
    this.standIn = function (this: unknown, ...args: unknown[]): unknown {
      return applyLending(Reflect.apply, guarded(fn) as AnyFunction, this, args);
    };
  }
}

const borrowers = new WeakMap<AnyFunction, Borrower>();

function borrowerFor(fn: AnyFunction): Borrower {
  let borrower = borrowers.get(fn);
  if (borrower === undefined) {
    borrower = new Borrower(fn);
    borrowers.set(fn, borrower);
  }
  return borrower;
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** Runs no getters, except an array's, and does not enter the live objects of packages. */
function partsOf(object: object, isSnapshot: boolean): unknown[] {
  if (Array.isArray(object)) return object;
  if (types.isMap(object) || types.isSet(object)) return entriesOf(object).flat();
  if (ArrayBuffer.isView(object)) return isSnapshot && !Buffer.isBuffer(object) ? [object.buffer] : [];
  const prototype = Object.getPrototypeOf(object);
  if (!isSnapshot && prototype !== Object.prototype && prototype !== null) return [];
  return Object.keys(object).map((key) => Object.getOwnPropertyDescriptor(object, key)?.value);
}

/** @returns For each variable whose objects `args` reach, a record of them as they are now. */
function shadowsOf(args: unknown[], budget: Budget): [string, Shadow][] {
  const byVariable = new Map<string, object[]>();
  let cost = 0;
  const found = new Set(args.filter(isObject));
  for (const object of found) {
    if (types.isProxy(object) || types.isModuleNamespaceObject(object)) continue;
    const variable: string | undefined = Object.getOwnPropertyDescriptor(object, READ_ONLY)?.value;
    if (variable !== undefined && !byVariable.has(variable)) byVariable.set(variable, []);
    if (variable !== undefined) byVariable.get(variable)?.push(object);
    const parts = partsOf(object, variable !== undefined);
    for (const part of parts) if (isObject(part)) found.add(part);
    cost += 1 + parts.length / (Array.isArray(object) ? 100 : 10);
  }
  const shadows = [...byVariable].map(([variable, objects]): [string, Shadow] => [variable, new Shadow(objects)]);
  budget.spend(shadows.reduce((sum, [, shadow]) => sum + 1 + 4 * shadow.cost, cost));
  return shadows;
}

function verify({ name }: Borrower, shadows: [string, Shadow][]): void {
  const changed = shadows.find(([, shadow]) => !shadow.isUnchanged());
  if (changed === undefined) return;
  throw new GoError(
    "ERR_GO_CAPTURE",
    `A goroutine passed ${changed[0]} to ${name ? `${name}()` : "a function"} of a package or of Node, which changed it. ` +
      "The goroutine has only a read-only copy, so the change would be lost. Pass a copy, made with " +
      "structuredClone(), and return what you need of it; to share numbers, use a shared() array.",
  );
}

/** A promise with members of its own, or of a subclass, has to reach the caller as it is. */
function isPlainPromise(value: unknown): value is Promise<unknown> {
  return types.isPromise(value) && Object.getPrototypeOf(value) === Promise.prototype && !Object.keys(value).length;
}

function applyChecking(borrower: Borrower, apply: Apply, fn: AnyFunction, self: unknown, args: unknown[]): unknown {
  const shadows = shadowsOf(args, borrower.budget);
  const result = apply(fn, self, args);
  if (shadows.length === 0) return result;
  const checked = (value: unknown): unknown => {
    verify(borrower, shadows);
    return value;
  };
  return isPlainPromise(result) ? result.then(checked) : checked(result);
}

/** Calls a function of a package or of Node by way of `apply`. Throws if it is seen to change a snapshot. */
export function applyLending(apply: Apply, fn: AnyFunction, self: unknown, args: unknown[]): unknown {
  const borrower = args.some(isObject) ? borrowerFor(fn) : undefined;
  return borrower?.budget.hasRoom ? applyChecking(borrower, apply, fn, self, args) : apply(fn, self, args);
}

/** A loop tends to call one function, which then need not be looked up. It has no borrower if it is the project's. */
const last: { fn: unknown; borrower: Borrower | undefined } = { fn: undefined, borrower: undefined };

/** For compiled code. @returns What to call in place of `fn`, which may be a package's. */
export function lent(fn: unknown): unknown {
  if (contact.level === Contact.None || typeof fn !== "function") return guarded(fn);
  if (fn !== last.fn) {
    last.fn = fn;
    last.borrower = borrowers.get(fn as AnyFunction) ?? (Tag.codeOf(fn) ? undefined : borrowerFor(fn as AnyFunction));
  }
  return last.borrower?.budget.hasRoom ? last.borrower.standIn : guarded(fn);
}

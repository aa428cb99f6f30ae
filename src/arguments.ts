/** Checks on what users pass in. */
import { inspect } from "node:util";
import { GoError } from "./errors.ts";

export function badArgument(expectation: string, value: unknown, hint = ""): GoError {
  const shown = inspect(value, {
    depth: 0,
    maxStringLength: 40,
    maxArrayLength: 3,
    breakLength: Number.POSITIVE_INFINITY,
  });
  return new GoError("ERR_GO_ARGUMENT", `${expectation}, but got ${shown}.${hint && ` ${hint}`}`);
}

export function checkCount(name: string, value: number): void {
  if (!Number.isSafeInteger(value) || value < 0) throw badArgument(`${name} must be a whole number, 0 or more`, value);
}

export function checkDuration(name: string, ms: number): void {
  if (typeof ms !== "number" || Number.isNaN(ms)) throw badArgument(`${name} takes a number of milliseconds`, ms);
}

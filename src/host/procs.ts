/** How many Ps there are. */
import { availableParallelism } from "node:os";
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { words } from "../memory/arena.ts";
import { MAX_PROCS, Root } from "../memory/layout.ts";

export const cores: number = availableParallelism();

let chosen: number | undefined;

function checked(name: string, procs: number, given: unknown): number {
  if (Number.isInteger(procs) && procs >= 1 && procs <= MAX_PROCS) return procs;
  throw badArgument(`${name} must be a whole number from 1 to ${MAX_PROCS}`, given);
}

export function procsSetting(): number {
  const variable = process.env.GOMAXPROCS;
  return (
    words[Root.Procs] ||
    chosen ||
    (variable ? checked("GOMAXPROCS", Number(variable), variable) : Math.min(cores, MAX_PROCS))
  );
}

export function maxProcs(procs?: number): number {
  const previous = procsSetting();
  if (procs === undefined || checked("maxProcs(n)", procs, procs) === previous) return previous;
  if (words[Root.Procs] !== 0) {
    throw new GoError(
      "ERR_GO_UNSUPPORTED",
      "The number of Ps cannot change yet once goroutines run. Call maxProcs(n) before the first go().",
    );
  }
  chosen = procs;
  return previous;
}

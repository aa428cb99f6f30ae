/**
 * A stack overflow inside an operation would leave a lock held, or a goroutine in no queue. So an operation that a
 * recursion can reach first asks for all the stack that it needs, and the RangeError comes before anything has changed.
 */
import { compileFunction } from "node:vm";

/** 48 KiB, of which V8 wants 40 to compile a function at its first call. */
const SLOTS = 6000;

/** V8 checks for room for all its variables on entry. Once optimised it still does, but no longer fills them. */
function compileProbe(): (never?: () => void) => void {
  const names = Array.from({ length: SLOTS }, (_, index) => `v${index}`).join();
  return compileFunction(`if (never !== undefined) never(); return; var ${names}; [${names}];`, [
    "never",
  ]) as () => void;
}

let probe: (() => void) | undefined;
/** Compiling it would delay the first result, and a runaway recursion makes thousands of calls. */
let callsToSpare = 100;

export function reserveStack(): void {
  if (probe !== undefined) probe();
  else if (--callsToSpare < 0) probe = compileProbe();
}

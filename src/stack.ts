/**
 * A stack overflow inside an operation would leave a lock held, or a goroutine in no queue. So an operation that a
 * recursion can reach first asks for all the stack that it needs, and the RangeError comes before anything has changed.
 */
import { compileFunction } from "node:vm";

/** 48 KiB, of which V8 wants 40 to compile a function at its first call. */
const SLOTS = 6000;

const ZERO = new Int32Array(1);

/**
 * V8 checks for room for all its variables on entry. Once optimised it no longer fills them, but still checks, for as
 * long as it might have to deoptimise. Hence the test, which it cannot work out beforehand.
 */
function compileProbe(): (zero: Int32Array) => void {
  const names = Array.from({ length: SLOTS }, (_, index) => `v${index}`).join();
  return compileFunction(`if (zero[0] !== 0) zero(); return; var ${names}; [${names}];`, ["zero"]) as () => void;
}

let probe: ((zero: Int32Array) => void) | undefined;
/** Compiling it would delay the first result. So the first calls push that many arguments, which takes microseconds. */
let slowCallsLeft = 32;
const filler = new Array<undefined>(SLOTS);

function probeSlowly(): void {
  Reflect.apply(Function.prototype, undefined, filler);
  if (--slowCallsLeft < 0) probe = compileProbe();
}

export function reserveStack(): void {
  if (probe === undefined) probeSlowly();
  // Through `call`, V8 does not inline it, which would add tens of milliseconds to each compilation.
  else probe.call(undefined, ZERO);
}

// Computing is a fixed amount of work, never a wait on the clock: a task that loses its core must take longer.
import { pbkdf2Sync } from "node:crypto";

export { double } from "./tiny-task.js";

/**
 * A xorshift generator, which go/blocking.go mirrors.
 *
 * @param {number} state
 * @param {number} steps
 */
export function churn(state, steps) {
  let x = state;
  for (let step = 0; step < steps; step++) {
    x ^= x << 13;
    x ^= x >>> 17;
    x ^= x << 5;
  }
  return x;
}

/**
 * About 1 ms.
 *
 * @param {number} n
 */
export function compute(n) {
  return churn(n + 1, 930_000) & 0xff;
}

/**
 * Sleeps in the kernel for 50 ms.
 *
 * @param {number} n
 */
export function block(n) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  return n;
}

/**
 * Spreads the blocking calls evenly: 16 among 516.
 *
 * @param {number} n
 */
export function isBlocking(n) {
  return n % 33 === 0;
}

/**
 * Native code, with no safepoint: about 50 ms on Node 24, and twice that on Node 20.
 *
 * @param {number} n
 */
export function deriveKey(n) {
  return pbkdf2Sync("password", String(n), 460_000, 32, "sha256")[0];
}

// Plain synchronous code that knows nothing of gosched.

/** @returns Whether `isDone` came true before the deadline. */
export function spinUntil(isDone, deadline = Number.POSITIVE_INFINITY) {
  while (!isDone()) {
    if (Date.now() > deadline) return false;
  }
  return true;
}

/** Long-running, with no loop. */
export function recurseUntil(isDone, depth = 60) {
  return isDone() || (depth > 0 && (recurseUntil(isDone, depth - 1) || recurseUntil(isDone, depth - 1)));
}

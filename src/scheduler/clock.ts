import { words } from "../memory/arena.ts";
import { compareAndSet, load } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";

export const SLICE_MS = 10;

/** Read once: on an M, `process` becomes a slow Proxy, and test runners fake this later. */
const readClock = process.hrtime;

/** Monotonic milliseconds, with the same origin on every thread. */
export function now(): number {
  const time = readClock();
  return time[0] * 1e3 + time[1] / 1e6;
}

/** Whole milliseconds as the monitor last saw them: a plain read. Wraps, so compare with `coarseSince`. */
export function coarseNow(): number {
  return words[Root.Clock];
}

/** For while the monitor rests or boots. The clock is read before the time, so a late writer cannot put it back. */
export function refreshClock(): void {
  const [seen, time] = [load(Root.Clock), now() | 0];
  if (time !== seen) compareAndSet(Root.Clock, seen, time);
}

/** Never negative. It returns to zero after 49 days. */
export function coarseSince(then: number): number {
  return (words[Root.Clock] - then) >>> 0;
}

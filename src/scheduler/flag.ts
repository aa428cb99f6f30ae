/** The word that sends a thread to the scheduler at its next safepoint. */
import { words } from "../memory/arena.ts";
import { compareAndSet, load, store } from "../memory/atomics.ts";
import { P, Thread, threadRecord } from "../memory/layout.ts";

/** An odd, positive flag ends a slice. */
export const enum Flag {
  /** The goroutine is cancelled. Loops heed this, but function entries do not, so a `catch` can still call helpers. */
  Cancelled = -1,
  Lowered = 0,
  NoProcessor = 2,
  /** The goroutine may have been cancelled. */
  Attention = 4,
}

/** It names the slice, so that a late one cannot cut the next short. */
export function expiryFlag(p: number): number {
  return ((words[p + P.Tick] << 1) | 1) & 0x7fffffff;
}

export function flagOf(thread: number): number {
  return load(threadRecord(thread) + Thread.Flag);
}

/** Leaves a flag that is raised already: its answer looks into every possible cause. */
export function raiseFlag(thread: number, flag: number): boolean {
  const current = flagOf(thread);
  return current <= Flag.Lowered && compareAndSet(threadRecord(thread) + Thread.Flag, current, flag);
}

export function forceFlag(thread: number, flag: Flag): void {
  store(threadRecord(thread) + Thread.Flag, flag);
}

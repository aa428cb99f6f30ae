/**
 * A `runnext` that costs no atomics, for an M whose goroutines wake each other so rapidly that no thief would get one
 * anyway. The M fills and empties it with plain writes, and empties it that way only just after finding its flag down.
 *
 * If the waker turns out to run on, the monitor raises the flag, and the M hands its heir to the ordinary queues. If the
 * M is stuck and does not answer, the monitor takes the heir, under a lock that the M passes through when it answers.
 */
import { words } from "../memory/arena.ts";
import { exchange, load } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Thread, threadRecord } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { Flag, flagOf, raiseFlag } from "./flag.ts";

/** Per millisecond. */
const RAPID_DISPATCHES = 100;
/** A collection makes one turn look slow. */
const RAPID_TURNS = 4;

let rapidTurnsLeft = 0;
let progressAtTurn = 0;

/** For each turn of the event loop, of which a busy M has one per millisecond. */
export function measurePace(): void {
  const progress = words[self + Thread.Progress];
  const isRapid = ((progress - progressAtTurn) | 0) >= RAPID_DISPATCHES;
  rapidTurnsLeft = isRapid ? RAPID_TURNS : Math.max(rapidTurnsLeft - 1, 0);
  progressAtTurn = progress;
}

/** @returns Whether `g` is now the heir. */
export function nameHeir(g: number): boolean {
  if (rapidTurnsLeft === 0 || words[self + Thread.Heir] !== 0 || words[self + Thread.Current] === 0) return false;
  // The P may be gone, and the monitor resting.
  if (words[self + Thread.Flag] === Flag.NoProcessor) return false;
  words[self + Thread.Heir] = g;
  return true;
}

/** For the search, between goroutines. */
export function takeHeir(): number {
  const g = words[self + Thread.Heir];
  words[self + Thread.Heir] = 0;
  return g;
}

/** For any other time. @returns The heir, which the caller must queue, or 0. */
export function dismissHeir(): number {
  return words[self + Thread.Heir] === 0 ? 0 : exchange(self + Thread.Heir, 0);
}

/** For an M that has answered its flag, and so advanced its Progress. No rescue is under way afterwards. */
export function reclaimHeir(): number {
  lock(self + Thread.HeirLock);
  const g = dismissHeir();
  unlock(self + Thread.HeirLock);
  return g;
}

const flaggedAt: number[] = [];

/** For the monitor, at each tick for which a thread's Progress has stayed at `progress`. @returns A goroutine, or 0. */
export function rescueHeir(thread: number, progress: number): number {
  const record = threadRecord(thread);
  if (words[record + Thread.Heir] === 0) return 0;
  if (flaggedAt[thread] !== progress || flagOf(thread) <= Flag.Lowered) {
    raiseFlag(thread, Flag.Attention);
    flaggedAt[thread] = progress;
    return 0;
  }
  lock(record + Thread.HeirLock);
  const isStuck = load(record + Thread.Current) !== 0 && load(record + Thread.Progress) === progress;
  const g = isStuck ? exchange(record + Thread.Heir, 0) : 0;
  unlock(record + Thread.HeirLock);
  return g;
}

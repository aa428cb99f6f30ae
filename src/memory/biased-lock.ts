/**
 * The quick way through a lock that one thread takes over and over, as when two goroutines stream values on one P.
 * Its two atomics would cost more than all else in a send. Sections do not nest.
 */
import { thisThread, words } from "./arena.ts";
import { store } from "./atomics.ts";
import { self } from "./counters.ts";
import { Thread } from "./layout.ts";
import { BIASED_TO_US, lock, unlock } from "./lock.ts";

/** So many uses in a row cost about as much in atomics as the dearest revocation. */
const STREAK_TO_BIAS = 2 ** 14;
/** A streak is the thread, and below it a count. */
const NEW_STREAK = thisThread * STREAK_TO_BIAS;

export function enter(address: number): void {
  words[self + Thread.Inside] = address;
  if (words[address] === BIASED_TO_US) return;
  words[self + Thread.Inside] = 0;
  lock(address);
}

/** `streak` is a word that the lock guards, and that starts as 0. */
export function leave(address: number, streak: number): void {
  if (words[self + Thread.Inside] === 0) countAndUnlock(address, streak);
  else words[self + Thread.Inside] = 0;
}

function countAndUnlock(address: number, streak: number): void {
  const count = words[streak] - NEW_STREAK + 1;
  words[streak] = count > 0 && count < STREAK_TO_BIAS ? NEW_STREAK + count : NEW_STREAK;
  if (count === STREAK_TO_BIAS) store(address, BIASED_TO_US);
  else unlock(address);
}

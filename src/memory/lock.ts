/**
 * A one-word mutex for short critical sections that run no user code.
 *
 * It can be biased to one thread, which then passes it with no atomic (`biased-lock.ts`). Any other thread first
 * revokes the bias. The favourite confirms that at its next use, or else the revoker waits out its plain writes.
 */
import { thisThread, words } from "./arena.ts";
import { compareAndSet, load, notify, store, wait } from "./atomics.ts";
import { Thread, threadRecord } from "./layout.ts";

const FREE = 0;
const HELD = 1;
/** Unlocking restores the bias. */
const HELD_BY_FAVOURITE = 2;
/** Above these bits is the favourite. In them is 0, or the thread that is revoking. */
const REVOKER_BITS = 12;
export const BIASED_TO_US: number = thisThread << REVOKER_BITS;

const SPINS = 4000;
const NAP_MS = 0.02;
/** A bound on how long a core keeps a plain write to itself. Hardware takes under a microsecond, as a rule. */
const WRITE_DELAY_MS = 0.25;

export function lock(address: number): void {
  if (!compareAndSet(address, FREE, HELD)) lockSlowly(address);
}

/** Spins, and then naps, since the holder may have lost its core to us. Naps end by themselves, so unlocking is a store. */
function lockSlowly(address: number): void {
  for (;;) {
    for (let spin = 0; spin < SPINS; spin++) if (tryLock(address, words[address])) return;
    const state = load(address);
    if (state !== FREE) wait(address, state, NAP_MS);
  }
}

function tryLock(address: number, state: number): boolean {
  if (state === FREE) return compareAndSet(address, FREE, HELD);
  if (state === BIASED_TO_US) return compareAndSet(address, state, HELD_BY_FAVOURITE);
  const favourite = state >> REVOKER_BITS;
  if (favourite === thisThread) return confirmRevocation(address, state);
  return state === favourite << REVOKER_BITS && revoke(address, state);
}

function confirmRevocation(address: number, state: number): boolean {
  if (!compareAndSet(address, state, HELD)) return false;
  notify(address);
  return true;
}

/** @returns Whether the word still holds `state` after any earlier plain write must have arrived. */
function outlastsWrites(address: number, state: number): boolean {
  wait(address, state, WRITE_DELAY_MS);
  return load(address) === state;
}

/** After one delay, the favourite has seen us or shown that it is inside. One after it has left, its writes are here. */
function revoke(address: number, biased: number): boolean {
  const revoking = biased | thisThread;
  if (!compareAndSet(address, biased, revoking)) return false;
  const inside = threadRecord(biased >> REVOKER_BITS) + Thread.Inside;
  do if (!outlastsWrites(address, revoking)) return false;
  while (load(inside) === address);
  return outlastsWrites(address, revoking) && compareAndSet(address, revoking, HELD);
}

export function unlock(address: number): void {
  store(address, words[address] === HELD_BY_FAVOURITE ? BIASED_TO_US : FREE);
}

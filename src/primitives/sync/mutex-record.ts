/**
 * A mutex in shared memory. As in Go, a woken waiter competes with newcomers, which keeps a busy lock quick, and goes
 * back to the front if it loses. Once the first waiter has waited for 1 ms, an unlock hands the lock straight to it.
 *
 * WAITING and WOKEN are set only under the record's lock, and while the mutex is LOCKED.
 */
import { running } from "../../execution/running.ts";
import { complete, newPlainWait } from "../../execution/waitable.ts";
import { floats, halves, words } from "../../memory/arena.ts";
import { compareAndSet, store } from "../../memory/atomics.ts";
import { Channel, G, GHalf, Outcome, Wait } from "../../memory/layout.ts";
import { lock, unlock } from "../../memory/lock.ts";
import { now } from "../../scheduler/clock.ts";
import { ready } from "../../scheduler/ready.ts";
import { enlist, enlistFirst, freeWait, takeWaiter } from "../../scheduler/wait-list.ts";
import { reserveStack } from "../../stack.ts";
import type { Handle } from "../../values/handles.ts";
import { writeSlot } from "../../values/slots.ts";

const STATE = Channel.Own;
/** f64: when the woken waiter began to wait. An RWMutex has this field too. */
const WOKEN_SINCE = Channel.Own + 2;

/** For diagnostics: the goroutine that last took it, and where that was started. A lock has no other use for these. */
const HOLDER = Channel.Length;
const HOLDER_SITE = Channel.Oldest;

const LOCKED = 1;
/** The list may hold a waiter. */
const WAITING = 2;
/** A waiter is on its way to try again, so no other need be woken. */
const WOKEN = 4;

const STARVATION_MS = 1;

/** The outcome of a waiter that must try again. It is given the mutex in `G.Value`. */
export const TRY_AGAIN: Outcome = Outcome.Closed;

/** For a Mutex, or an RWMutex's writer, that `g` has just taken. */
export function noteHolder(record: number, g: number): void {
  words[record + HOLDER] = g;
  words[record + HOLDER_SITE] = g === 0 ? 0 : halves[2 * g + GHalf.Site];
}

/** For main and callbacks, the site is 0. */
export function holderOfLock(record: number): { g: number; site: number } {
  return { g: words[record + HOLDER], site: words[record + HOLDER_SITE] };
}

/** A node that says since when `g` has waited. */
export function newLockWait(g: number, record: number, wasWoken: boolean): number {
  const node = newPlainWait(g);
  floats[(node + Wait.Value) >> 1] = wasWoken ? floats[(record + WOKEN_SINCE) >> 1] : now();
  return node;
}

/** For the waiter that is about to be woken, under the record's lock. @returns Whether it must be given the mutex. */
export function isStarving(record: number, node: number, time: number): boolean {
  floats[(record + WOKEN_SINCE) >> 1] = floats[(node + Wait.Value) >> 1];
  return time - floats[(node + Wait.Value) >> 1] > STARVATION_MS;
}

export function wakeLocker(mutex: Handle, node: number, isGiven: boolean): void {
  const g = complete(node, isGiven ? Outcome.Value : TRY_AGAIN);
  if (isGiven) noteHolder(mutex.address, g);
  else writeSlot(g + G.Value, mutex, "a mutex");
  ready(g, true);
}

export function isMutexLocked(mutex: number): boolean {
  return (words[mutex + STATE] & LOCKED) !== 0;
}

export function tryLockMutex(mutex: number): boolean {
  for (let state = words[mutex + STATE]; (state & LOCKED) === 0; state = words[mutex + STATE]) {
    if (!compareAndSet(mutex + STATE, state, state | LOCKED)) continue;
    noteHolder(mutex, running.g);
    return true;
  }
  return false;
}

/** @returns False if `g` has the lock instead. */
export function parkOnMutex(g: number, mutex: number, wasWoken: boolean): boolean {
  const node = newLockWait(g, mutex, wasWoken);
  const kept = wasWoken ? ~WOKEN : ~0;
  lock(mutex + Channel.Lock);
  let state: number;
  do state = words[mutex + STATE];
  while (!compareAndSet(mutex + STATE, state, (state & kept) | (state & LOCKED ? WAITING : LOCKED)));
  if (state & LOCKED) (wasWoken ? enlistFirst : enlist)(mutex + Channel.Receivers, node);
  unlock(mutex + Channel.Lock);
  if (state & LOCKED) return true;
  freeWait(node);
  noteHolder(mutex, g);
  return false;
}

/** @returns False if it was not locked. */
export function unlockMutex(mutex: Handle): boolean {
  const { address } = mutex;
  for (let state = words[address + STATE]; state & LOCKED; state = words[address + STATE]) {
    if (state === (LOCKED | WAITING) ? passOn(mutex) : compareAndSet(address + STATE, state, state - LOCKED))
      return true;
  }
  return false;
}

function passOn(mutex: Handle): boolean {
  reserveStack();
  const { address } = mutex;
  const time = now();
  lock(address + Channel.Lock);
  // Only a second unlock, which is a misuse, can have changed it.
  const isOurs = words[address + STATE] === (LOCKED | WAITING);
  const node = isOurs ? takeWaiter(address + Channel.Receivers) : 0;
  const isGiven = node !== 0 && isStarving(address, node, time);
  const others = words[address + Channel.Receivers] === 0 ? 0 : WAITING;
  if (isOurs) store(address + STATE, node === 0 ? 0 : others | (isGiven ? LOCKED : WOKEN));
  unlock(address + Channel.Lock);
  if (node !== 0) wakeLocker(mutex, node, isGiven);
  return isOurs;
}

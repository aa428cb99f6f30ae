/**
 * Putting threads to sleep, waking them, and knowing when all are done.
 *
 * A thread stores Asleep and then rechecks its inbox; a sender pushes and then reads the state. Each writes
 * before it reads, so at least one sees the other.
 */
import { MAIN_THREAD, onMain, words } from "../memory/arena.ts";
import { add, compareAndSet, exchange, load, notify } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, Root, Thread, threadRecord } from "../memory/layout.ts";

export const enum ThreadState {
  /** No thread has this number. */
  Vacant,
  Requested,
  Booting,
  Awake,
  /** Waits in its event loop, which may have I/O outstanding. */
  Asleep,
  /** Asleep with an empty event loop: it does not count in `Root.Activity`. */
  Drained,
  /** Woken to look for work, and already counted as spinning. */
  Summoned,
  /** About to exit. */
  Retired,
}

export const hooks = {
  /** Main has made work for the Ms. The host starts threads and keeps the process alive. */
  workFromMain(): void {},
};

export function beginActivity(): void {
  if (add(Root.Activity, 1) === 0 && !onMain) wakeThread(MAIN_THREAD);
}

export function endActivity(): void {
  if (add(Root.Activity, -1) === 1) wakeThread(MAIN_THREAD);
}

export function isSleeping(state: ThreadState): boolean {
  return state === ThreadState.Asleep || state === ThreadState.Drained;
}

/** @returns Whether this call woke it. */
export function wakeThread(thread: number, as: ThreadState = ThreadState.Awake): boolean {
  const address = threadRecord(thread) + Thread.State;
  for (;;) {
    const state = load(address);
    if (!isSleeping(state)) return false;
    // Counted first: the thread could otherwise drain again before we count it, and end the process early.
    if (state === ThreadState.Drained) beginActivity();
    if (compareAndSet(address, state, as)) {
      notify(address);
      return true;
    }
    if (state === ThreadState.Drained) endActivity();
  }
}

/** Nobody follows the old head's link, so the reuse of addresses is harmless. */
export function postQuietly(thread: number, g: number, stack: Thread.Inbox | Thread.Arrivals): void {
  const inbox = threadRecord(thread) + stack;
  // It is most likely empty, and reading first would fetch its cache line twice.
  for (let head = 0; ; head = load(inbox)) {
    words[g + G.Link] = head;
    if (compareAndSet(inbox, head, g)) return;
  }
}

/** Hands `g` to one thread. */
export function post(thread: number, g: number, stack: Thread.Inbox | Thread.Arrivals = Thread.Inbox): void {
  postQuietly(thread, g, stack);
  wakeThread(thread);
}

/** For an M that has run out of work, and for each pass of the monitor: main may have been posted to quietly. */
export function nudgeMain(): void {
  if (words[threadRecord(MAIN_THREAD) + Thread.Inbox] !== 0) wakeThread(MAIN_THREAD);
}

export function hasMail(): boolean {
  return words[self + Thread.Inbox] !== 0;
}

export function hasArrivals(record: number = self): boolean {
  return (words[record + Thread.Arrivals] | words[record + Thread.OrderedArrivals]) !== 0;
}

/** @returns The whole stack, oldest first, linked through `G.Link`. */
export function takeAll(stack: number): number {
  let oldest = 0;
  for (let g = exchange(stack, 0); g !== 0; ) {
    const older = words[g + G.Link];
    words[g + G.Link] = oldest;
    oldest = g;
    g = older;
  }
  return oldest;
}

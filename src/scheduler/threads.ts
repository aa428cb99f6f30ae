/**
 * Putting threads to sleep, waking them, and knowing when all are done.
 *
 * A thread stores Asleep and then rechecks its inbox; a sender pushes and then reads the state. Each writes
 * before it reads, so at least one sees the other.
 */
import { FIRST_MACHINE, MAIN_THREAD, MONITOR_THREAD, onMain, words } from "../memory/arena.ts";
import { add, compareAndSet, exchange, load, notify } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, MAX_THREADS, Root, Thread, threadRecord } from "../memory/layout.ts";

export const enum ThreadState {
  /** Also the state of a thread that is still booting. */
  Awake,
  /** Waits in its event loop, which may have I/O outstanding. */
  Asleep,
  /** Asleep with an empty event loop: it does not count in `Root.Activity`. */
  Drained,
  /** Woken to look for work, and already counted as spinning. */
  Summoned,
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

/** Hands `g` to one thread. Nobody follows the old head's link, so the reuse of addresses is harmless. */
export function post(thread: number, g: number): void {
  const inbox = threadRecord(thread) + Thread.Inbox;
  let head = words[inbox];
  for (; ; head = load(inbox)) {
    words[g + G.Link] = head;
    if (compareAndSet(inbox, head, g)) break;
  }
  if (head === 0) wakeThread(thread);
}

export function hasMail(): boolean {
  return words[self + Thread.Inbox] !== 0;
}

/** @returns The inbox, oldest first, linked through `G.Link`. */
export function takeMail(): number {
  let oldest = 0;
  for (let g = exchange(self + Thread.Inbox, 0); g !== 0; ) {
    const older = words[g + G.Link];
    words[g + G.Link] = oldest;
    oldest = g;
    g = older;
  }
  return oldest;
}

/** One past the highest M, booting ones included. */
export function machinesEnd(): number {
  return FIRST_MACHINE + load(Root.MachinesRequested);
}

/** Goroutines that hold their threads cost a thread each, so only a few run at once. */
function machineLimit(): number {
  return Math.min(2 * words[Root.Procs] + 3, MAX_THREADS);
}

/** Asks for one more M, unless there are `wanted` already. It counts as active from now on. */
export function requestMachine(wanted: number): void {
  const requested = load(Root.MachinesRequested);
  if (requested >= Math.min(wanted, machineLimit())) return;
  beginActivity();
  if (compareAndSet(Root.MachinesRequested, requested, requested + 1)) wakeThread(MONITOR_THREAD);
  else endActivity();
}

/** @returns A requested M that the caller must now start, or 0. */
export function claimMachineToStart(): number {
  for (;;) {
    const started = words[Root.MachinesStarted];
    if (started >= words[Root.MachinesRequested]) return 0;
    if (compareAndSet(Root.MachinesStarted, started, started + 1)) return FIRST_MACHINE + started;
  }
}

/** Prefers a drained M: one that is only asleep may be busy in a callback. */
export function findSleepingMachine(): number {
  let found = 0;
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) {
    const state = load(threadRecord(thread) + Thread.State);
    if (state === ThreadState.Drained) return thread;
    if (state === ThreadState.Asleep && found === 0) found = thread;
  }
  return found;
}

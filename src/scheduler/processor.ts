/** This M's hold on a P: taking one, giving it up, queueing for one, and its time slices. */
import { MONITOR_THREAD, NO_THREAD, thisThread, words } from "../memory/arena.ts";
import { add, compareAndSet, exchange, load, notify, store } from "../memory/atomics.ts";
import { count, self } from "../memory/counters.ts";
import { G, Kind, P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { changeOwner, ownerOf } from "./ring.ts";
import { append, type SharedQueue } from "./shared-queues.ts";
import { wakeThread } from "./threads.ts";
import { wakeIdleProcessor } from "./wakeup.ts";

/** In `Thread.Flag`: the thread has no P, so its next safepoint must get one. */
const NO_PROCESSOR = 2;
/** In `Thread.Want`. */
export const WANTED = 1;

/** The P that this thread holds, or 0. */
export let processor = 0;

/** The flag that ends slice `tick`. It names the slice, so that a late one cannot cut the next short. */
export function expiryFlag(tick: number): number {
  return (tick << 1) | 1;
}

export function isExpiryFlag(flag: number): boolean {
  return (flag & 1) === 1;
}

export function beginSlice(): void {
  words[processor + P.Tick]++;
}

/** Clears the flag. @returns Whether it was meant for the running slice. */
export function answerFlag(): boolean {
  return exchange(self + Thread.Flag, 0) === expiryFlag(words[processor + P.Tick]);
}

function adopt(p: number): void {
  processor = p;
  store(self + Thread.Flag, 0);
}

export function disown(): void {
  processor = 0;
  store(self + Thread.Flag, NO_PROCESSOR);
}

/** Takes a P that was granted, or else an idle one. Withdraws any wish for one. */
export function acquireProcessor(): boolean {
  const granted = words[self + Thread.Want] === 0 ? 0 : exchange(self + Thread.Want, 0);
  if (granted > WANTED) {
    changeOwner(granted, ownerOf(granted), thisThread);
    adopt(granted);
    beginSlice();
    return true;
  }
  for (let index = 0; index < words[Root.Procs]; index++) {
    const p = processorAt(index);
    if (!changeOwner(p, NO_THREAD, thisThread)) continue;
    add(Root.Idleness, -1);
    adopt(p);
    words[p + P.Tenures]++;
    if (load(Root.MonitorResting) !== 0) wakeThread(MONITOR_THREAD);
    return true;
  }
  return false;
}

/** The caller must then recheck for work. */
export function releaseProcessor(): void {
  // Counted first, so that the count never drops below the number of idle Ps.
  add(Root.Idleness, 1);
  changeOwner(processor, thisThread, NO_THREAD);
  disown();
}

/**
 * Queues this thread itself, so that it waits its turn like any goroutine. Whoever dequeues the ticket grants
 * its own P. A ticket that is still queued from an earlier wish keeps its place.
 */
export function queueForProcessor(queue: SharedQueue): void {
  const ticket = self + (queue === Root.GlobalQueue ? Thread.FreshTicket : Thread.ExpiredTicket);
  store(self + Thread.Want, WANTED);
  if (exchange(ticket + G.Claim, 1) === 0) {
    words[ticket + G.Kind] = Kind.Ticket;
    words[ticket + G.Home] = thisThread;
    append(queue, ticket);
  }
  wakeIdleProcessor();
}

/** Gives this thread's P to `thread`, if it still wants one. */
export function grantProcessor(thread: number): boolean {
  const want = threadRecord(thread) + Thread.Want;
  if (!compareAndSet(want, WANTED, processor)) return false;
  disown();
  count(Thread.Handoffs, 1);
  notify(want);
  wakeThread(thread);
  return true;
}

export function redeemTicket(ticket: number): void {
  const thread = words[ticket + G.Home];
  store(ticket + G.Claim, 0);
  if (thread !== thisThread) grantProcessor(thread);
}

/**
 * This M's hold on a P: taking one, giving it up, queueing for one, and finding that it is gone.
 *
 * Another thread can take the P at any instruction. It changes the owner and then raises our flag; we lower the flag
 * and then read the owner. So we always find out, at the latest at the next safepoint.
 */
import { bytes, MAIN_THREAD, MONITOR_THREAD, NO_THREAD, thisThread, words } from "../memory/arena.ts";
import { add, compareAndSet, exchange, load, notify, store } from "../memory/atomics.ts";
import { count, self } from "../memory/counters.ts";
import { G, GByte, Kind, P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { Event, isTracing, record } from "./events.ts";
import { expiryFlag, Flag, forceFlag } from "./flag.ts";
import { wakeRestingMonitor } from "./machines.ts";
import { publishHeir } from "./ready.ts";
import { changeOwner, ownerOf } from "./ring.ts";
import { append, type SharedQueue } from "./shared-queues.ts";
import { wakeThread } from "./threads.ts";
import { wakeIdleProcessor } from "./wakeup.ts";

/** Owners that are not Ms: a P that has been granted and not yet picked up, and one beyond `maxProcs`. */
export const IN_TRANSIT: number = MONITOR_THREAD;
export const RETIRED: number = MAIN_THREAD;
/** In `Thread.Want`. */
export const WANTED = 1;

/** The P that this thread holds, as far as it knows, or 0. */
export let processor = 0;

export function beginSlice(): void {
  words[processor + P.Tick]++;
}

/** Lowers the flag, unless the P turns out to be gone. @returns Whether the running slice is over. */
export function answerFlag(): boolean {
  const flag = exchange(self + Thread.Flag, Flag.Lowered);
  words[self + Thread.Progress]++;
  if (processor === 0 || ownerOf(processor) !== thisThread) {
    disown();
    return false;
  }
  publishHeir();
  return flag === expiryFlag(processor);
}

export function disown(): void {
  processor = 0;
  forceFlag(thisThread, Flag.NoProcessor);
  publishHeir();
}

function adopt(p: number, from: number): boolean {
  if (!changeOwner(p, from, thisThread)) return false;
  if (from === NO_THREAD) add(Root.Idleness, -1);
  processor = p;
  if (isTracing()) record(Event.Acquire, p);
  words[p + P.Tenures]++;
  answerFlag();
  return processor !== 0;
}

/** Takes a P that was granted, or else an idle one. Withdraws any wish for one. */
export function acquireProcessor(): boolean {
  const granted = words[self + Thread.Want] === 0 ? 0 : exchange(self + Thread.Want, 0);
  if (granted > WANTED && adopt(granted, IN_TRANSIT)) return true;
  for (let index = 0; index < words[Root.Procs]; index++) {
    if (!adopt(processorAt(index), NO_THREAD)) continue;
    wakeRestingMonitor();
    return true;
  }
  return false;
}

/** Makes `p` idle, if `owner` still has it. The caller must then recheck for work. */
export function idleProcessor(p: number, owner: number): boolean {
  // Counted first, so that the count never drops below the number of idle Ps.
  add(Root.Idleness, 1);
  if (changeOwner(p, owner, NO_THREAD)) return true;
  add(Root.Idleness, -1);
  return false;
}

/** The caller must then recheck for work. */
export function releaseProcessor(): void {
  if (isTracing()) record(Event.Release, processor);
  idleProcessor(processor, thisThread);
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
    bytes[4 * ticket + GByte.Kind] = Kind.Ticket;
    words[ticket + G.Home] = thisThread;
    append(queue, ticket);
  }
  wakeIdleProcessor();
}

/** Gives this thread's P to `thread`, if it still wants one. Afterwards, `processor` says whether we still have it. */
export function grantProcessor(thread: number): void {
  const want = threadRecord(thread) + Thread.Want;
  if (load(want) !== WANTED) return;
  if (changeOwner(processor, thisThread, IN_TRANSIT)) {
    if (compareAndSet(want, WANTED, processor)) {
      if (isTracing()) record(Event.Grant, processor, thread);
      count(Thread.Handoffs, 1);
      notify(want);
      wakeThread(thread);
    } else if (adopt(processor, IN_TRANSIT)) {
      return;
    }
  }
  disown();
}

export function redeemTicket(ticket: number): void {
  const thread = words[ticket + G.Home];
  store(ticket + G.Claim, 0);
  if (thread !== thisThread) grantProcessor(thread);
}

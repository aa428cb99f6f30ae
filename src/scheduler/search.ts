/** The order in which an M that holds a P looks for its next goroutine. */
import { bytes, words } from "../memory/arena.ts";
import { exchange } from "../memory/atomics.ts";
import { count, self } from "../memory/counters.ts";
import { GByte, P, Root, Thread } from "../memory/layout.ts";
import { Event, isTracing, record } from "./events.ts";
import { beginExpiredSlice, isExpiredWorkOwed, settleDebt } from "./expiry.ts";
import { takeHeir } from "./heir.ts";
import { pinnedExpired, pinnedFresh, pinnedNext } from "./own-queue.ts";
import { takeArrival } from "./placement.ts";
import { answerFlag, beginSlice, processor } from "./processor.ts";
import { deliverMail, demoteNext } from "./ready.ts";
import { fillRing, HALF_RING, popRing } from "./ring.ts";
import { lengthOf, takeOne, takeShare } from "./shared-queues.ts";
import { hasArrivals, hasMail } from "./threads.ts";
import { fireTimers } from "./timers.ts";
import { wakeIdleProcessor } from "./wakeup.ts";

const GLOBAL_TICK = 61;

const batch = new Int32Array(HALF_RING);
let pinnedGoesFirst = false;
let pinnedExpiredGoesFirst = false;

/** The goroutine that last came from an expired queue. It goes back there, however short its slice is cut. */
export let lastExpired = 0;

/** The slice was preempted. Nobody may inherit it, also if the goroutine holds its thread and runs on. */
export function endSlice(): void {
  if (isTracing()) record(Event.Preempt, processor);
  count(Thread.Preemptions, 1);
  settleDebt(processor, hasExpiredWork());
  beginSlice();
  words[processor + P.WasCut] = 1;
}

function hasExpiredWork(): boolean {
  return lengthOf(Root.ExpiredQueue) !== 0 || !pinnedExpired.isEmpty;
}

/** @returns A goroutine or a ticket, or 0 if only stealing could find one, or if the P is gone. */
export function nextRunnable(): number {
  if (words[self + Thread.Flag] !== 0 && answerFlag()) endSlice();
  const p = processor;
  if (p === 0) return 0;
  const afterCut = words[p + P.WasCut] !== 0;
  if (afterCut) {
    words[p + P.WasCut] = 0;
    demoteNext();
  }
  if (hasMail()) deliverMail();
  if (words[Root.TimersDue] !== 0) fireTimers();

  // The guards against starvation by local work come first.
  const isGlobalDue = lengthOf(Root.GlobalQueue) !== 0 && (afterCut || (words[p + P.Tick] >>> 0) % GLOBAL_TICK === 0);
  let g = isGlobalDue ? takeOne(Root.GlobalQueue) : 0;
  if (g === 0) {
    const owed = hasExpiredWork() && isExpiredWorkOwed(p) ? takeExpired(p) : 0;
    if (owed !== 0) return owed;
    const heir = takeNext(p);
    if (heir !== 0) return heir;
    g = takeFresh(p) || takeGlobalBatch(p);
    if (g === 0) return takeExpired(p);
  } else if (isTracing() && !afterCut) {
    record(Event.GlobalTick, p, g);
  }
  beginSlice();
  return g;
}

/** Its occupant inherits the slice, so a chain of wake-ups counts as one. */
function takeNext(p: number): number {
  if (!pinnedNext.isEmpty) return pinnedNext.pop();
  if (words[self + Thread.Heir] !== 0) return takeHeir();
  return words[p + P.RunNext] === 0 ? 0 : exchange(p + P.RunNext, 0);
}

function takeFresh(p: number): number {
  const arrival = hasArrivals() ? takeArrival() : 0;
  if (arrival !== 0) return arrival;
  if (pinnedFresh.isEmpty) return popRing(p);
  pinnedGoesFirst = !pinnedGoesFirst;
  return pinnedGoesFirst ? pinnedFresh.pop() : popRing(p) || pinnedFresh.pop();
}

function takeGlobalBatch(p: number): number {
  if (lengthOf(Root.GlobalQueue) === 0) return 0;
  const taken = takeShare(Root.GlobalQueue, words[Root.Procs], HALF_RING, batch);
  return taken === 0 ? 0 : keepRest(p, batch, 1, taken, batch[0]);
}

const prefetched = new Int32Array(1);

/** Reading a batch's records in one go overlaps their cache misses, which would otherwise come one by one. */
function prefetch(taken: Int32Array, from: number, to: number): void {
  let sum = 0;
  for (let i = from; i < to; i++) sum ^= bytes[4 * taken[i] + GByte.Kind];
  prefetched[0] = sum;
}

/** Queues part of a batch locally. It was invisible in transit, so an M may have gone to sleep over it. */
export function keepRest(p: number, taken: Int32Array, from: number, to: number, chosen: number): number {
  if (from < to) {
    prefetch(taken, from, to);
    fillRing(p, taken, from, to);
    wakeIdleProcessor();
  }
  return chosen;
}

function takeExpired(p: number): number {
  if (!hasExpiredWork()) return 0;
  pinnedExpiredGoesFirst = !pinnedExpiredGoesFirst;
  const g = (pinnedExpiredGoesFirst && pinnedExpired.pop()) || takeOne(Root.ExpiredQueue) || pinnedExpired.pop();
  if (g === 0) return 0;
  beginSlice();
  beginExpiredSlice(p);
  lastExpired = g;
  return g;
}

/** The order in which an M that holds a P looks for its next goroutine. */
import { words } from "../memory/arena.ts";
import { exchange } from "../memory/atomics.ts";
import { count, self } from "../memory/counters.ts";
import { G, P, Root, Thread } from "../memory/layout.ts";
import { coarseNow, coarseSince, SLICE_MS } from "./clock.ts";
import { arrivals, pinnedExpired, pinnedFresh, pinnedNext } from "./own-queue.ts";
import { answerFlag, beginSlice, processor } from "./processor.ts";
import { deliverMail, demoteNext } from "./ready.ts";
import { fillRing, HALF_RING, popRing } from "./ring.ts";
import { lengthOf, type SharedQueue, takeShare } from "./shared-queues.ts";
import { hasMail } from "./threads.ts";
import { fireTimers } from "./timers.ts";
import { wakeIdleProcessor } from "./wakeup.ts";

const GLOBAL_TICK = 61;

const batch = new Int32Array(HALF_RING);
let pinnedGoesFirst = false;
let pinnedExpiredGoesFirst = false;

/** The monitor has ended the slice. Nobody may inherit it, also if the goroutine holds its thread and runs on. */
export function endSlice(): void {
  count(Thread.Preemptions, 1);
  beginSlice();
  words[processor + P.WasCut] = 1;
  words[processor + P.LastCut] = coarseNow();
}

/** @returns A goroutine or a ticket, or 0 if only stealing could find one. */
export function nextRunnable(): number {
  const p = processor;
  if (words[self + Thread.Flag] !== 0 && answerFlag()) endSlice();
  const afterCut = words[p + P.WasCut] !== 0;
  if (afterCut) {
    words[p + P.WasCut] = 0;
    demoteNext();
  }
  if (hasMail()) deliverMail();
  if (words[Root.TimersDue] !== 0) fireTimers();

  let g = takeOwedWork(p, afterCut);
  if (g === 0) {
    const heir = takeNext(p);
    if (heir !== 0) return heir;
    g = takeFresh(p) || takeGlobalBatch(p) || takeExpired();
  }
  if (g !== 0) beginSlice();
  return g;
}

/** The guards against starvation by local work. */
function takeOwedWork(p: number, afterCut: boolean): number {
  if (lengthOf(Root.GlobalQueue) !== 0 && (afterCut || (words[p + P.Tick] >>> 0) % GLOBAL_TICK === 0)) {
    const g = takeOne(Root.GlobalQueue);
    if (g !== 0) return g;
  }
  // Fresh work has had a slice's worth of time since expired work last had one.
  return coarseSince(words[p + P.LastCut]) >= SLICE_MS ? takeExpired() : 0;
}

/** Its occupant inherits the slice, so a chain of wake-ups counts as one. */
function takeNext(p: number): number {
  if (!pinnedNext.isEmpty) return pinnedNext.pop();
  return words[p + P.RunNext] === 0 ? 0 : exchange(p + P.RunNext, 0);
}

function takeFresh(p: number): number {
  if (!arrivals.isEmpty) return arrivals.pop();
  if (pinnedFresh.isEmpty) return popRing(p);
  pinnedGoesFirst = !pinnedGoesFirst;
  return pinnedGoesFirst ? pinnedFresh.pop() : popRing(p) || pinnedFresh.pop();
}

function takeOne(queue: SharedQueue): number {
  return lengthOf(queue) !== 0 && takeShare(queue, 1, 1, batch) !== 0 ? batch[0] : 0;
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
  for (let i = from; i < to; i++) sum ^= words[taken[i] + G.Kind];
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

function takeExpired(): number {
  if (pinnedExpired.isEmpty) return takeOne(Root.ExpiredQueue);
  pinnedExpiredGoesFirst = !pinnedExpiredGoesFirst;
  return pinnedExpiredGoesFirst ? pinnedExpired.pop() : takeOne(Root.ExpiredQueue) || pinnedExpired.pop();
}

/**
 * Spreading long-lived pinned goroutines, or residents, over the threads. Stealing cannot move them later, so
 * the M that is about to start a likely one first looks for a thread with fewer: of the same function, then in all.
 */
import { bytes, FIRST_MACHINE, thisThread, words } from "../memory/arena.ts";
import { add, exchange, store } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, GByte, RESIDENT_BUCKETS, Root, Thread, threadRecord } from "../memory/layout.ts";
import { requestMachineAt, stateOf } from "./machines.ts";
import { requeue } from "./ready.ts";
import { hasArrivals, post, ThreadState, takeAll } from "./threads.ts";

function bucketOf(g: number): number {
  return Thread.ResidentsByCode + (words[g + G.Code] % RESIDENT_BUCKETS);
}

export function countResident(thread: number, g: number, change: number): void {
  add(threadRecord(thread) + Thread.Residents, change);
  add(threadRecord(thread) + bucketOf(g), change);
}

/** A thread that is busy is worth waiting for only to part goroutines of one function. */
function isLessCrowded(thread: number, than: number, g: number): boolean {
  const [record, other] = [threadRecord(thread), threadRecord(than)];
  const ofSameCode = words[record + bucketOf(g)] - words[other + bucketOf(g)];
  if (ofSameCode !== 0) return ofSameCode < 0;
  return words[record + Thread.Residents] < words[other + Thread.Residents] && words[record + Thread.Current] === 0;
}

/** Not if it waits for a P, is slow to give one up, runs without one, or is about to exit. */
function isResponsive(thread: number): boolean {
  const record = threadRecord(thread);
  if (words[record + Thread.Locks] !== 0) return false;
  const isBusy = words[record + Thread.Current] !== 0 && words[record + Thread.Flag] !== 0;
  const isOnDetour = words[record + Thread.OnDetour] !== 0;
  // One at a time: more would only wait there, where they cannot be stolen.
  const hasRoom = !hasArrivals(record) || words[record + Thread.Current] === 0;
  return (
    hasRoom && words[record + Thread.Want] === 0 && !isBusy && !isOnDetour && stateOf(thread) !== ThreadState.Retired
  );
}

/**
 * Counts `g` as a resident of the least crowded thread, which may still have to boot.
 * @returns Whether that is this thread. If not, `g` is on its way there.
 */
export function place(g: number): boolean {
  const procs = words[Root.Procs];
  let best = thisThread;
  for (let thread = FIRST_MACHINE; procs > 1 && thread < FIRST_MACHINE + procs; thread++) {
    if (isLessCrowded(thread, best, g) && isResponsive(thread)) best = thread;
  }
  countResident(best, g, 1);
  bytes[4 * g + GByte.Placed] = 1;
  if (best === thisThread) return true;
  post(best, g, Thread.Arrivals);
  requestMachineAt(best);
  return false;
}

export function unplace(g: number, thread: number = thisThread): void {
  bytes[4 * g + GByte.Placed] = 0;
  countResident(thread, g, -1);
}

function evict(thread: number, oldest: number): void {
  for (let g = oldest; g !== 0; ) {
    const following = words[g + G.Link];
    unplace(g, thread);
    requeue(g, false);
    g = following;
  }
}

/** Takes back goroutines that were placed on a thread that has not got to them, and is busy. */
export function evictArrivals(thread: number): void {
  const record = threadRecord(thread);
  if (!hasArrivals(record)) return;
  evict(thread, exchange(record + Thread.OrderedArrivals, 0));
  evict(thread, takeAll(record + Thread.Arrivals));
}

/** Takes only the oldest, so that the others can still be evicted if that one gets the thread stuck. */
export function takeArrival(): number {
  const oldest = exchange(self + Thread.OrderedArrivals, 0) || takeAll(self + Thread.Arrivals);
  if (oldest !== 0) store(self + Thread.OrderedArrivals, words[oldest + G.Link]);
  return oldest;
}

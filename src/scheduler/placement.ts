/**
 * Spreading long-lived pinned goroutines, or residents, over the threads. Stealing cannot move them later, so
 * the M that is about to start a likely one first looks for a thread with fewer: of the same function, then in all.
 */
import { FIRST_MACHINE, thisThread, words } from "../memory/arena.ts";
import { add } from "../memory/atomics.ts";
import { G, RESIDENT_BUCKETS, Root, Thread, threadRecord } from "../memory/layout.ts";
import { arrivals } from "./own-queue.ts";
import { isExpiryFlag } from "./processor.ts";
import { deliverMail, requeue } from "./ready.ts";
import { hasMail, machinesEnd, post, requestMachine } from "./threads.ts";

function bucketOf(g: number): number {
  return Thread.ResidentsByCode + (words[g + G.Code] % RESIDENT_BUCKETS);
}

export function countResident(thread: number, g: number, change: number): void {
  add(threadRecord(thread) + Thread.Residents, change);
  add(threadRecord(thread) + bucketOf(g), change);
}

function crowding(thread: number, g: number): number {
  const record = threadRecord(thread);
  return words[record + bucketOf(g)] * 2 ** 31 + words[record + Thread.Residents];
}

/** Not if it waits for a P, or is slow to give one up. */
function isResponsive(thread: number): boolean {
  const record = threadRecord(thread);
  return words[record + Thread.Want] === 0 && !isExpiryFlag(words[record + Thread.Flag]);
}

/**
 * Counts `g` as a resident of the least crowded thread, which may still have to boot.
 * @returns Whether that is this thread. If not, `g` is on its way there.
 */
export function place(g: number): boolean {
  const procs = words[Root.Procs];
  let best = thisThread;
  for (let thread = FIRST_MACHINE; procs > 1 && thread < FIRST_MACHINE + procs; thread++) {
    if (crowding(thread, g) < crowding(best, g) && isResponsive(thread)) best = thread;
  }
  countResident(best, g, 1);
  words[g + G.Placed] = 1;
  if (best === thisThread) return true;
  while (machinesEnd() <= best) requestMachine(procs);
  post(best, g);
  return false;
}

export function unplace(g: number): void {
  words[g + G.Placed] = 0;
  countResident(thisThread, g, -1);
}

/** This thread is held, so goroutines that could run elsewhere must not wait for it. */
export function evictArrivals(): void {
  if (hasMail()) deliverMail();
  while (!arrivals.isEmpty) {
    const g = arrivals.pop();
    unplace(g);
    requeue(g, false);
  }
}

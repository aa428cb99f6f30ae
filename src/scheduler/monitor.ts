/** Sysmon: ends slices that have run too long, and says when timers are due. It holds no P. */
import { NO_THREAD, words } from "../memory/arena.ts";
import { compareAndSet, load, store } from "../memory/atomics.ts";
import { MAX_PROCS, P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { SLICE_MS } from "./clock.ts";
import { expiryFlag } from "./processor.ts";
import { hasQueuedWork, ownerOf } from "./ring.ts";
import { lengthOf } from "./shared-queues.ts";
import { earliestDeadline } from "./timers.ts";
import { wakeIdleProcessor } from "./wakeup.ts";

const seenTick = new Int32Array(MAX_PROCS);
const seenTenure = new Int32Array(MAX_PROCS);
const seenSince = new Float64Array(MAX_PROCS);

/** Leaving optimised code has a cost, so a slice runs on until something waits for its P or its thread. */
function isContended(p: number, owner: number): boolean {
  return (
    lengthOf(Root.GlobalQueue) !== 0 ||
    lengthOf(Root.ExpiredQueue) !== 0 ||
    words[Root.TimersDue] !== 0 ||
    words[owner + Thread.Inbox] !== 0 ||
    words[owner + Thread.OwnRunnable] !== 0 ||
    words[owner + Thread.LoopBusy] !== 0 ||
    words[owner + Thread.CollectedEpoch] !== words[Root.CollectionEpoch] ||
    hasQueuedWork(p)
  );
}

export function preemptLongSlices(time: number): void {
  store(Root.Clock, time | 0);
  for (let index = 0; index < words[Root.Procs]; index++) {
    const p = processorAt(index);
    const tick = load(p + P.Tick);
    const tenure = words[p + P.Tenures];
    const owner = ownerOf(p);
    if (owner === NO_THREAD || tick !== seenTick[index] || tenure !== seenTenure[index]) {
      seenTick[index] = tick;
      seenTenure[index] = tenure;
      seenSince[index] = time;
    } else if (time - seenSince[index] >= SLICE_MS && isContended(p, threadRecord(owner))) {
      compareAndSet(threadRecord(owner) + Thread.Flag, 0, expiryFlag(tick));
    }
  }
}

/** @returns Milliseconds until there is more to announce. */
export function announceTimers(time: number): number {
  const remaining = earliestDeadline() - time;
  if (remaining > 0) return remaining;
  store(Root.TimersDue, 1);
  wakeIdleProcessor();
  return Number.POSITIVE_INFINITY;
}

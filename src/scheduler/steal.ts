/** Taking work from other Ps. The victim does nothing. */
import { words } from "../memory/arena.ts";
import { compareAndSet } from "../memory/atomics.ts";
import { count } from "../memory/counters.ts";
import { MAX_PROCS, P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { Event, isTracing, record } from "./events.ts";
import { beginSlice, processor } from "./processor.ts";
import { grabHalf, HALF_RING, ownerOf } from "./ring.ts";
import { keepRest } from "./search.ts";
import { isStreaming } from "./streams.ts";

/** A waker that is about to block keeps its partner: `runnext` is stolen only after waiting this long. */
const RUNNEXT_GRACE_MS = 0.015;

const loot = new Int32Array(HALF_RING);
const seenDispatches = new Int32Array(MAX_PROCS);
const seenAt = new Float64Array(MAX_PROCS);

/** Whether the last round left a `runnext` to its owner. */
export let sawRunNext = false;

/** Visits every other P once, from a random start. Takes half of a ring and runs the newest of that half. */
export function steal(time: number): number {
  const procs = words[Root.MostProcs];
  const start = (Math.random() * procs) | 0;
  sawRunNext = false;
  for (let visit = 0; visit < procs; visit++) {
    const index = (start + visit) % procs;
    const victim = processorAt(index);
    if (victim === processor) continue;
    if (isStreaming(index, time)) {
      sawRunNext = true;
      continue;
    }
    const taken = grabHalf(victim, loot) || grabRunNext(index, time);
    if (taken === 0) continue;
    if (isTracing()) record(Event.Steal, victim, taken);
    count(Thread.Steals, taken);
    beginSlice();
    return keepRest(processor, loot, 0, taken - 1, loot[taken - 1]);
  }
  return 0;
}

function grabRunNext(index: number, time: number): number {
  const victim = processorAt(index);
  const g = words[victim + P.RunNext];
  const dispatches = words[threadRecord(ownerOf(victim)) + Thread.Progress];
  if (dispatches !== seenDispatches[index]) {
    seenDispatches[index] = dispatches;
    seenAt[index] = time;
  }
  if (g === 0) return 0;
  if (time - seenAt[index] >= RUNNEXT_GRACE_MS && compareAndSet(victim + P.RunNext, g, 0)) {
    loot[0] = g;
    return 1;
  }
  sawRunNext = true;
  return 0;
}

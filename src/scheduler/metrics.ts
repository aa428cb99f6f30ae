/** Adding up what each thread has counted for itself. The threads keep running meanwhile. */
import { floats, MAIN_THREAD, words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import { HISTOGRAM_BUCKETS, P, Root, Thread, threadRecord } from "../memory/layout.ts";
import type { Histogram, ProcessorLoad } from "../types.ts";
import { now } from "./clock.ts";
import { machinesEnd } from "./machines.ts";

export function sumOverThreads(read: (record: number) => number): number {
  let sum = 0;
  for (let thread = MAIN_THREAD, end = machinesEnd(); thread < end; thread++) sum += read(threadRecord(thread));
  return sum;
}

/** For an i32 field. */
export function gauge(field: Thread): number {
  return sumOverThreads((record) => load(record + field)) | 0;
}

/** Never too few: all ends are read before any spawn, so no end is counted without the spawns that came before it. */
export function liveGoroutines(): number {
  const finished = gauge(Thread.Finished);
  return (gauge(Thread.Spawned) - finished) | 0;
}

/** For an f64 field. */
export function totalOf(field: number): number {
  return sumOverThreads((record) => floats[(record + field) >> 1]);
}

export function histogramOf(field: Thread.RunnableTimes | Thread.RunningTimes): Histogram {
  const counts = Array.from({ length: HISTOGRAM_BUCKETS }, (_, bucket) => totalOf(field + 2 * bucket));
  // Read last, so that it covers every dispatch in the buckets.
  const count = totalOf(Thread.Dispatches);
  let longer = counts.reduce((sum, each) => sum + each);
  const buckets = counts.map((each, bucket) => {
    longer -= each;
    return { le: bucket < HISTOGRAM_BUCKETS - 1 ? 2 ** bucket : Number.POSITIVE_INFINITY, count: count - longer };
  });
  return { buckets, count, sumMs: totalOf(field + 2 * HISTOGRAM_BUCKETS) };
}

export function loadOf(p: number): ProcessorLoad {
  const busyMs = floats[(p + P.BusyMs) >> 1];
  return { busyMs, utilisation: words[Root.Procs] === 0 ? 0 : busyMs / (now() - floats[Root.StartedAt >> 1]) };
}

/** Whether each goroutine is runnable or waiting, and since when. This goes by the coarse clock, which costs one read. */

import { floats, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, HISTOGRAM_BUCKETS, Root, type Thread } from "../memory/layout.ts";
import { refreshClock } from "./clock.ts";
import { isTracing, recordReady } from "./events.ts";

/** In the low bits of `G.Since`. A running goroutine keeps its last state; its thread's `Current` names it. */
export const enum State {
  /** The record is free, has ended, or is no goroutine. */
  None,
  Runnable,
  Waiting,
}

const STATE_BITS = 2;
const STATE_MASK = 3;

export function stateOfGoroutine(g: number): State {
  return words[g + G.Since] & STATE_MASK;
}

/** Whole milliseconds. They wrap after twelve days. */
export function timeInState(g: number): number {
  return ((words[Root.Clock] << STATE_BITS) - (words[g + G.Since] & ~STATE_MASK)) >>> STATE_BITS;
}

export function noteWaiting(g: number): void {
  words[g + G.Since] = (words[Root.Clock] << STATE_BITS) | State.Waiting;
}

/** For any record that is about to be queued. */
export function noteReady(g: number): void {
  if ((words[g + G.Since] & State.Waiting) === 0) return;
  if (words[Root.MonitorResting] !== 0) refreshClock();
  words[g + G.Since] = (words[Root.Clock] << STATE_BITS) | State.Runnable;
  if (isTracing()) recordReady(g);
}

/** Bucket `n` is for up to 2ⁿ ms. The first is never written: it is what the others leave of all dispatches. */
export function countDuration(histogram: Thread.RunnableTimes | Thread.RunningTimes, ms: number): void {
  const first = (self + histogram) >> 1;
  floats[first + HISTOGRAM_BUCKETS] += ms;
  if (ms > 1) floats[first + Math.min(32 - Math.clz32(ms - 1), HISTOGRAM_BUCKETS - 1)]++;
}

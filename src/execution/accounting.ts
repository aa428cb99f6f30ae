/** What the monitor, `stats` and a trace learn of each dispatch. */
import { words } from "../memory/arena.ts";
import { count, self } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";
import { coarseNow, coarseSince } from "../scheduler/clock.ts";
import { Event, isTracing, recordGoroutine } from "../scheduler/events.ts";
import { processor } from "../scheduler/processor.ts";
import { countDuration, timeInState } from "../scheduler/states.ts";
import { Handle } from "../values/handles.ts";
import type { Operation } from "./running.ts";

/** A goroutine that ran for less than this only inherited the end of somebody else's slice. */
export const HOG_MS = 3;

export function timeRunning(): number {
  return coarseSince(words[self + Thread.DispatchedAt]);
}

export function beginDispatch(g: number): void {
  words[self + Thread.Progress]++;
  words[self + Thread.Current] = g;
  words[self + Thread.DispatchedAt] = coarseNow();
  count(Thread.Dispatches, 1);
  if (timeInState(g) !== 0 || isTracing()) recordDispatch(g);
}

export function recordDispatch(g: number): void {
  countDuration(Thread.RunnableTimes, timeInState(g));
  if (isTracing()) recordGoroutine(Event.Run, g, processor, words[self + Thread.OnDetour]);
}

export function recordStop(g: number, { id }: Operation, subject: unknown): void {
  recordGoroutine(Event.Stop, g, id, subject instanceof Handle ? subject.address : 0);
}

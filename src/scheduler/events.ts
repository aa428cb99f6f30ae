/**
 * Recording scheduler events for a trace. Each thread writes to a ring of its own, which keeps the newest.
 * Callers test `isTracing` first, so that a trace that is off costs one plain read.
 */
import { allocate } from "../memory/allocator.ts";
import { floats, words } from "../memory/arena.ts";
import { compareAndSet, load, store } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Root, Thread } from "../memory/layout.ts";
import { now } from "./clock.ts";

/** Each comment lists the event's operands. `g` and `p` are addresses; a G's is used again after its End. */
export const enum Event {
  /** g, unit, site. It waits until its first Ready. */
  Spawn,
  /** g. */
  Ready,
  /** g, unit, site, p or 0. */
  Run,
  /** g, the id of its operation, the record that it waits on or 0, the thread that it is pinned to or 0. */
  Stop,
  /** g. */
  End,
  /** The victim's p, how many. */
  Steal,
  /** p. Half of its ring goes to the global queue. */
  Overflow,
  /** p, g. It is taken from the global queue on the 61st tick. */
  GlobalTick,
  /** p. */
  Preempt,
  /** p, the thread that had it. The monitor has taken it away. */
  Retake,
  /** p, the thread that it goes to. */
  Grant,
  /** p. This thread has it now. */
  Acquire,
  /** p. */
  Release,
  /** The running goroutine waits in place, until the next Acquire. */
  Hold,
  /** A thread, how it is Stuck, for how many ms so far. Until its next event. */
  Stuck,
  /** p or the address of a shared queue, its length. */
  QueueLength,
}

export const enum EventField {
  /** f64 milliseconds. */
  Time = 0,
  Kind = 2,
  Operands = 3,
  Size = 8,
}

/** In `Thread.TraceState`. The thread writes only while it has made that Writing, so main can take the ring away. */
export const enum TraceState {
  Idle,
  Writing,
  Taken,
}

/** Spare threads get less, since there may be a thousand. */
const SPARE_EVENTS = 2 ** 13;

export function isTracing(): boolean {
  return words[Root.TraceEvents] !== 0;
}

function openRing(events: number): void {
  const capacity = self > words[Root.LastTracedInFull] ? Math.min(events, SPARE_EVENTS) : events;
  try {
    words[self + Thread.TraceRing] = allocate(capacity * EventField.Size);
    words[self + Thread.TraceCapacity] = capacity;
    floats[(self + Thread.TraceCount) >> 1] = 0;
  } catch {
    // With the arena full, the program's needs come first.
  }
}

export function record(kind: Event, a: number, b = 0, c = 0, d = 0, time: number = now()): void {
  if (!compareAndSet(self + Thread.TraceState, TraceState.Idle, TraceState.Writing)) return;
  const events = load(Root.TraceEvents);
  if (events !== 0 && words[self + Thread.TraceRing] === 0) openRing(events);
  const ring = words[self + Thread.TraceRing];
  if (ring !== 0) {
    const index = floats[(self + Thread.TraceCount) >> 1]++ % words[self + Thread.TraceCapacity];
    const event = ring + index * EventField.Size;
    floats[(event + EventField.Time) >> 1] = time;
    words[event + EventField.Kind] = kind;
    words[event + EventField.Operands] = a;
    words[event + EventField.Operands + 1] = b;
    words[event + EventField.Operands + 2] = c;
    words[event + EventField.Operands + 3] = d;
  }
  store(self + Thread.TraceState, TraceState.Idle);
}

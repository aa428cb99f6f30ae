/**
 * Recording scheduler events for a trace. Callers test `isTracing` first, so that a trace that is off costs one read.
 *
 * Each thread fills a chunk of its own, and then adds it to a shared queue. Once that is at its limit, the oldest chunk
 * is used again. So memory is bounded however many threads there are, and all threads keep the same, newest, stretch.
 */
import { allocate } from "../memory/allocator.ts";
import { bytes, floats, halves, words } from "../memory/arena.ts";
import { compareAndSet, load, store } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, GByte, GHalf, hasStarted, MASK_SHIFT, Root, Thread } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { now } from "./clock.ts";
import { Event, EventField, NAME_UNITS, NOT_STARTED, Wake } from "./event-format.ts";

export { Event };

/** The header takes the place of the first event. */
export const enum Chunk {
  Next = 0,
  /** The record of the thread that filled it. */
  Writer = 1,
  /** In words, the header included. */
  Used = 2,
  Size = 4096,
}
export const EVENTS_PER_CHUNK: number = Chunk.Size / EventField.Size - 1;

/** In `Thread.TraceState`. The thread writes only while it has made that Writing, so main can take its chunk away. */
export const enum TraceState {
  Idle,
  Writing,
  Taken,
}

const MAX_NAME_LENGTH = 128;

export function isTracing(): boolean {
  return words[Root.TraceRoom] !== 0;
}

/** Needs the trace's lock. */
export function enqueueChunk(chunk: number): void {
  words[chunk + Chunk.Next] = 0;
  words[words[Root.TraceChunks]++ === 0 ? Root.TraceOldest : words[Root.TraceNewest] + Chunk.Next] = chunk;
  words[Root.TraceNewest] = chunk;
}

/** Needs the trace's lock. @returns 0 if there is none. */
export function dequeueChunk(): number {
  if (words[Root.TraceChunks] === 0) return 0;
  const chunk = words[Root.TraceOldest];
  words[Root.TraceOldest] = words[chunk + Chunk.Next];
  words[Root.TraceChunks]--;
  return chunk;
}

/** With the arena full, the program's needs come first. */
function tryToAllocate(): number {
  try {
    return allocate(Chunk.Size);
  } catch {
    return 0;
  }
}

/** @returns An empty chunk, or 0 after counting the caller's event as dropped. */
function exchangeChunk(full: number): number {
  let chunk = words[Root.TraceChunks] < words[Root.TraceRoom] ? tryToAllocate() : 0;
  lock(Root.TraceLock);
  if (full !== 0) enqueueChunk(full);
  if (chunk === 0) {
    chunk = dequeueChunk();
    const lostAt = chunk === 0 ? now() : floats[(chunk + Chunk.Size - EventField.Size + EventField.Time) >> 1];
    floats[Root.TraceDropped >> 1] += chunk === 0 ? 1 : EVENTS_PER_CHUNK;
    floats[Root.TraceLostUntil >> 1] = Math.max(floats[Root.TraceLostUntil >> 1], lostAt);
  }
  unlock(Root.TraceLock);
  words[self + Thread.TraceChunk] = chunk;
  if (chunk === 0) return 0;
  words[chunk + Chunk.Writer] = self;
  words[chunk + Chunk.Used] = EventField.Size;
  return chunk;
}

export function record(kind: Event, a = 0, b = 0, c = 0, d = 0, e = 0): void {
  if (!compareAndSet(self + Thread.TraceState, TraceState.Idle, TraceState.Writing)) return;
  let chunk = words[self + Thread.TraceChunk];
  if (chunk === 0 || words[chunk + Chunk.Used] === Chunk.Size)
    chunk = load(Root.TraceRoom) === 0 ? 0 : exchangeChunk(chunk);
  if (chunk !== 0) {
    const event = chunk + words[chunk + Chunk.Used];
    floats[(event + EventField.Time) >> 1] = now();
    words[event + EventField.Kind] = kind;
    words[event + EventField.Operands] = a;
    words[event + EventField.Operands + 1] = b;
    words[event + EventField.Operands + 2] = c;
    words[event + EventField.Operands + 3] = d;
    words[event + EventField.Operands + 4] = e;
    words[chunk + Chunk.Used] += EventField.Size;
  }
  store(self + Thread.TraceState, TraceState.Idle);
}

export function placesOf(g: number): number {
  return halves[2 * g + GHalf.Site] | (words[g + G.Home] << 16);
}

export function lastOperationOf(g: number): number {
  return hasStarted(bytes[4 * g + GByte.Kind]) ? words[g + G.Operation] & ((1 << MASK_SHIFT) - 1) : NOT_STARTED;
}

/** Each such event says who the goroutine is, since the trace may not reach back to its Spawn. */
export function recordGoroutine(kind: Event, g: number, d = 0, e = 0): void {
  record(kind, g, words[g + G.Code], placesOf(g), d, e);
}

export function recordReady(g: number): void {
  const byOthers = words[self + Thread.Current] === 0 ? Wake.ByThread : Wake.ByGoroutine;
  recordGoroutine(Event.Ready, g, lastOperationOf(g), words[g + G.Cancel] === 0 ? byOthers : Wake.Cancelled);
}

/** The text goes into the events themselves: a table would grow for ever under names such as `request 123`. */
export function recordName(g: number, name: string): void {
  for (let at = 0; at < Math.min(name.length, MAX_NAME_LENGTH); at += NAME_UNITS) {
    const pair = (offset: number): number => name.charCodeAt(at + offset) | (name.charCodeAt(at + offset + 1) << 16);
    record(Event.Name, g, pair(0), pair(2), pair(4), pair(6));
  }
}

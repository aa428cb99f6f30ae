/** The global and the expired queue: unbounded FIFOs under a lock. */
import { words } from "../memory/arena.ts";
import { G, Queue, type Root } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";

export type SharedQueue = Root.GlobalQueue | Root.ExpiredQueue;

/** Appends `length` records, already linked from `first` to `last`. */
export function appendChain(queue: SharedQueue, first: number, last: number, length: number): void {
  words[last + G.Link] = 0;
  lock(queue + Queue.Lock);
  const tail = words[queue + Queue.Tail];
  words[tail === 0 ? queue + Queue.Head : tail + G.Link] = first;
  words[queue + Queue.Tail] = last;
  words[queue + Queue.Length] += length;
  unlock(queue + Queue.Lock);
}

export function append(queue: SharedQueue, g: number): void {
  appendChain(queue, g, g, 1);
}

/** A hint: it may be stale by the time it is used. */
export function lengthOf(queue: SharedQueue): number {
  return words[queue + Queue.Length];
}

/**
 * Moves the oldest `min(length / sharers + 1, limit)` records into `batch`.
 * @returns How many.
 */
export function takeShare(queue: SharedQueue, sharers: number, limit: number, batch: Int32Array): number {
  lock(queue + Queue.Lock);
  const length = words[queue + Queue.Length];
  const taken = Math.min(length, ((length / sharers) | 0) + 1, limit);
  let g = words[queue + Queue.Head];
  for (let i = 0; i < taken; i++) {
    batch[i] = g;
    g = words[g + G.Link];
  }
  words[queue + Queue.Head] = g;
  if (g === 0) words[queue + Queue.Tail] = 0;
  words[queue + Queue.Length] = length - taken;
  unlock(queue + Queue.Lock);
  return taken;
}

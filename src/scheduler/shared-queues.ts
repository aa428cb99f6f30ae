/**
 * The queues that belong to no P: unbounded FIFOs under a lock. They are chains of arrays, not linked lists, since
 * following links through a long queue costs a cache miss per goroutine, with the lock held.
 */
import { allocateFromReserve, free } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { Queue, Root } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";

export type SharedQueue = Root.GlobalQueue | Root.ExpiredQueue | Root.BlockingQueue | Root.SlowQueue;
export const SHARED_QUEUES: SharedQueue[] = [Root.GlobalQueue, Root.ExpiredQueue, Root.BlockingQueue, Root.SlowQueue];

/** A chunk is aligned to its size, and its last word is the address of the next. */
const CHUNK = 512;

function isLink(address: number): boolean {
  return (address & (CHUNK - 1)) === CHUNK - 1;
}

export function openQueue(queue: SharedQueue): void {
  words[queue + Queue.Head] = words[queue + Queue.Tail] = allocateFromReserve(CHUNK);
}

function push(queue: SharedQueue, g: number): void {
  const tail = words[queue + Queue.Tail];
  words[tail] = g;
  if (isLink(tail + 1)) words[tail + 1] = allocateFromReserve(CHUNK);
  words[queue + Queue.Tail] = isLink(tail + 1) ? words[tail + 1] : tail + 1;
  words[queue + Queue.Length]++;
}

function shift(queue: SharedQueue): number {
  const head = words[queue + Queue.Head];
  const g = words[head];
  words[queue + Queue.Head] = isLink(head + 1) ? words[head + 1] : head + 1;
  if (isLink(head + 1)) free(head + 2 - CHUNK, CHUNK);
  words[queue + Queue.Length]--;
  return g;
}

export function append(queue: SharedQueue, g: number): void {
  lock(queue + Queue.Lock);
  push(queue, g);
  unlock(queue + Queue.Lock);
}

export function appendBatch(queue: SharedQueue, batch: Int32Array, from: number, to: number): void {
  lock(queue + Queue.Lock);
  for (let i = from; i < to; i++) push(queue, batch[i]);
  unlock(queue + Queue.Lock);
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
  for (let i = 0; i < taken; i++) batch[i] = shift(queue);
  unlock(queue + Queue.Lock);
  return taken;
}

/** Takes out the records that match. The others keep their order. */
export function takeWhere(queue: SharedQueue, matches: (g: number) => boolean): number[] {
  const taken: number[] = [];
  lock(queue + Queue.Lock);
  for (let left = words[queue + Queue.Length]; left > 0; left--) {
    const g = shift(queue);
    if (matches(g)) taken.push(g);
    else push(queue, g);
  }
  unlock(queue + Queue.Lock);
  return taken;
}

/** Takes the oldest records for as long as they match, up to `limit`. */
export function takeWhile(queue: SharedQueue, matches: (g: number) => boolean, limit: number): number[] {
  const taken: number[] = [];
  lock(queue + Queue.Lock);
  while (taken.length < limit && lengthOf(queue) !== 0 && matches(words[words[queue + Queue.Head]]))
    taken.push(shift(queue));
  unlock(queue + Queue.Lock);
  return taken;
}

/** A hint, like `lengthOf`. */
export function oldestMatches(queue: SharedQueue, matches: (g: number) => boolean): boolean {
  if (lengthOf(queue) === 0) return false;
  lock(queue + Queue.Lock);
  const isMatch = lengthOf(queue) !== 0 && matches(words[words[queue + Queue.Head]]);
  unlock(queue + Queue.Lock);
  return isMatch;
}

const single = new Int32Array(1);

/** @returns The oldest record, or 0. */
export function takeOne(queue: SharedQueue): number {
  return lengthOf(queue) !== 0 && takeShare(queue, 1, 1, single) !== 0 ? single[0] : 0;
}

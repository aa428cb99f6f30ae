/**
 * A P's lock-free run queue, and who owns it.
 *
 * Only the owner writes slots and the tail, and only while it has claimed the control word. A P changes hands by
 * compare-and-set on that word too, so a thread that has lost its P fails the claim and uses the global queue.
 * Everyone consumes by reading slots and then advancing the head by compare-and-set: a slot that was overwritten
 * meanwhile implies that the head moved, so the stale read is discarded.
 *
 * The head has 32 bits, so that a stalled thief cannot meet its old value again. The tail has 16, and only its
 * distance from the head matters.
 */
import { thisThread, words } from "../memory/arena.ts";
import { compareAndSet, load, store } from "../memory/atomics.ts";
import { P, RING_SIZE, Root } from "../memory/layout.ts";
import { Event, isTracing, record } from "./events.ts";
import { append, appendBatch } from "./shared-queues.ts";

const TAIL_MASK = 0xffff;
const CLAIMED = 1 << 16;
const OWNER_SHIFT = 17;
const MINE = thisThread << OWNER_SHIFT;
export const HALF_RING: number = RING_SIZE / 2;

const overflowing = new Int32Array(HALF_RING + 1);

function slot(p: number, position: number): number {
  return p + P.Ring + (position & (RING_SIZE - 1));
}

export function ownerOf(p: number): number {
  return load(p + P.Control) >>> OWNER_SHIFT;
}

/** Fails if `from` is not the owner, or is in the middle of a push. */
export function changeOwner(p: number, from: number, to: number): boolean {
  const tail = load(p + P.Control) & TAIL_MASK;
  return compareAndSet(p + P.Control, (from << OWNER_SHIFT) | tail, (to << OWNER_SHIFT) | tail);
}

/** @returns The tail, or -1 if this thread does not own `p`. Storing a new tail ends the claim. */
function claim(p: number): number {
  const tail = words[p + P.Control] & TAIL_MASK;
  return compareAndSet(p + P.Control, MINE | tail, MINE | CLAIMED | tail) ? tail : -1;
}

function publish(p: number, tail: number): void {
  store(p + P.Control, MINE | (tail & TAIL_MASK));
}

export function pushRing(p: number, g: number): void {
  const tail = claim(p);
  if (tail < 0) {
    append(Root.GlobalQueue, g);
    return;
  }
  // A stale head only makes the ring look fuller, and `overflow` looks again.
  if (((tail - words[p + P.Head]) & TAIL_MASK) >= RING_SIZE && overflow(p, tail, g)) {
    publish(p, tail);
    return;
  }
  words[slot(p, tail)] = g;
  publish(p, tail + 1);
}

/** Moves the older half and then `g` to the global queue. @returns False if a thief has made room. */
function overflow(p: number, tail: number, g: number): boolean {
  const head = load(p + P.Head);
  if (((tail - head) & TAIL_MASK) < RING_SIZE) return false;
  if (!compareAndSet(p + P.Head, head, (head + HALF_RING) | 0)) return false;
  for (let i = 0; i < HALF_RING; i++) overflowing[i] = words[slot(p, head + i)];
  overflowing[HALF_RING] = g;
  if (isTracing()) record(Event.Overflow, p);
  appendBatch(Root.GlobalQueue, overflowing, 0, HALF_RING + 1);
  return true;
}

/** Pushes `batch[from..to)` onto an empty ring. */
export function fillRing(p: number, batch: Int32Array, from: number, to: number): void {
  if (from === to) return;
  let tail = claim(p);
  if (tail < 0) {
    appendBatch(Root.GlobalQueue, batch, from, to);
    return;
  }
  for (let i = from; i < to; i++) words[slot(p, tail++)] = batch[i];
  publish(p, tail);
}

/** For the owner. Plain reads suffice: a tail that bears our name covers only slots that we can see. */
export function popRing(p: number): number {
  for (let head = words[p + P.Head]; ; head = load(p + P.Head)) {
    const control = words[p + P.Control];
    if (control >>> OWNER_SHIFT !== thisThread || ((control - head) & TAIL_MASK) === 0) return 0;
    const g = words[slot(p, head)];
    if (compareAndSet(p + P.Head, head, (head + 1) | 0)) return g;
  }
}

/** Moves the older half, rounded up, into `batch`. Any thread may call this. @returns How many. */
export function grabHalf(p: number, batch: Int32Array): number {
  for (;;) {
    const head = load(p + P.Head);
    const length = (load(p + P.Control) - head) & TAIL_MASK;
    if (length === 0) return 0;
    if (length > RING_SIZE) continue;
    const taken = length - (length >> 1);
    for (let i = 0; i < taken; i++) batch[i] = words[slot(p, head + i)];
    if (compareAndSet(p + P.Head, head, (head + taken) | 0)) return taken;
  }
}

export function ringLength(p: number): number {
  const head = load(p + P.Head);
  return Math.min((load(p + P.Control) - head) & TAIL_MASK, RING_SIZE);
}

/** Reads the tail twice, or a goroutine on its way from `runnext` to the ring could be missed. */
export function hasQueuedWork(p: number): boolean {
  for (;;) {
    const head = load(p + P.Head);
    const control = load(p + P.Control);
    if (((control - head) & TAIL_MASK) !== 0 || load(p + P.RunNext) !== 0) return true;
    if (load(p + P.Control) === control) return false;
  }
}

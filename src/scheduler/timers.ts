/** One binary heap of wait nodes for the process. The monitor watches its earliest deadline; Ms fire it. */
import { allocate, free } from "../memory/allocator.ts";
import { floats, MONITOR_THREAD, words } from "../memory/arena.ts";
import { store } from "../memory/atomics.ts";
import { G, NOT_A_CASE, Outcome, Root, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { now } from "./clock.ts";
import { ready } from "./ready.ts";
import { beginActivity, endActivity, wakeThread } from "./threads.ts";
import { claimOwner, freeWait } from "./wait-list.ts";

const FIRST_CAPACITY = 64;

function deadlineOf(node: number): number {
  return floats[(node + Wait.Value) >> 1];
}

function nodeAt(index: number): number {
  return words[words[Root.TimerHeap] + index];
}

function put(node: number, index: number): void {
  words[words[Root.TimerHeap] + index] = node;
  words[node + Wait.Previous] = index;
}

/** Moves `node` from the hole at `start` to its place. */
function settle(node: number, start: number): void {
  const deadline = deadlineOf(node);
  const count = words[Root.TimerCount];
  let index = start;
  while (index > 0 && deadlineOf(nodeAt((index - 1) >> 1)) > deadline) {
    put(nodeAt((index - 1) >> 1), index);
    index = (index - 1) >> 1;
  }
  for (let child = 2 * index + 1; child < count; child = 2 * index + 1) {
    if (child + 1 < count && deadlineOf(nodeAt(child + 1)) < deadlineOf(nodeAt(child))) child++;
    if (deadlineOf(nodeAt(child)) >= deadline) break;
    put(nodeAt(child), index);
    index = child;
  }
  put(node, index);
}

function grow(): void {
  const old = words[Root.TimerHeap];
  const capacity = words[Root.TimerCapacity];
  const larger = capacity === 0 ? FIRST_CAPACITY : 2 * capacity;
  const heap = allocate(larger);
  words.copyWithin(heap, old, old + capacity);
  if (old !== 0) free(old, capacity);
  words[Root.TimerHeap] = heap;
  words[Root.TimerCapacity] = larger;
}

function remove(node: number): void {
  const last = nodeAt(--words[Root.TimerCount]);
  if (last !== node) settle(last, words[node + Wait.Previous]);
  words[node + Wait.List] = 0;
  if (words[Root.TimerCount] === 0) endActivity();
}

export function startTimer(node: number, deadline: number): void {
  floats[(node + Wait.Value) >> 1] = deadline;
  let isEarliest: boolean;
  lock(Root.TimerLock);
  try {
    if (words[Root.TimerCount] === words[Root.TimerCapacity]) grow();
    if (words[Root.TimerCount] === 0) beginActivity();
    words[node + Wait.List] = Root.TimerHeap;
    settle(node, words[Root.TimerCount]++);
    isEarliest = nodeAt(0) === node;
  } finally {
    unlock(Root.TimerLock);
  }
  if (isEarliest) wakeThread(MONITOR_THREAD);
}

/** @returns False if `node` is no longer a timer of `g`. */
export function stopTimer(node: number, g: number): boolean {
  lock(Root.TimerLock);
  const isPending = words[node + Wait.List] === Root.TimerHeap && words[node + Wait.Owner] === g;
  if (isPending) remove(node);
  unlock(Root.TimerLock);
  return isPending;
}

export function earliestDeadline(): number {
  lock(Root.TimerLock);
  const deadline = words[Root.TimerCount] === 0 ? Number.POSITIVE_INFINITY : deadlineOf(nodeAt(0));
  unlock(Root.TimerLock);
  return deadline;
}

/** The earliest goroutine runs next, and the others follow in deadline order. */
export function fireTimers(): void {
  const due: number[] = [];
  lock(Root.TimerLock);
  const time = now();
  while (words[Root.TimerCount] > 0 && deadlineOf(nodeAt(0)) <= time) {
    const node = nodeAt(0);
    remove(node);
    if (claimOwner(node)) due.push(words[node + Wait.Owner]);
    if (words[node + Wait.Case] === NOT_A_CASE) freeWait(node);
  }
  store(Root.TimersDue, 0);
  const hasMore = words[Root.TimerCount] > 0;
  unlock(Root.TimerLock);
  if (hasMore) wakeThread(MONITOR_THREAD);
  for (const g of due) {
    words[g + G.Outcome] = Outcome.Value;
    ready(g, g === due[0]);
  }
}

/** Doubly linked FIFOs of wait nodes. A list is two words, head and tail; the caller holds its lock. */
import { allocateIn, freeIn } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { exchange } from "../memory/atomics.ts";
import { G, NOT_A_CASE, Pool, Wait } from "../memory/layout.ts";

/** In `G.Claim`, during a select. */
export const enum Claim {
  Taken = 1,
  /** It is inside a `finally`, so it cannot be cancelled. */
  OpenToWakers = 2,
  /** Unlike any word that a record which is not in a select is likely to hold there. */
  Open = 0x2a5e1ec7,
}

/** A record's wait lists are in its first 16 words, and it is aligned to them. */
export function recordOf(list: number): number {
  return list & ~15;
}

/** The waker frees a plain node. A select frees all of its own, after it has taken them off their lists. */
export function newWait(g: number, selectCase: number): number {
  const node = allocateIn(Pool.Waits);
  if (selectCase === NOT_A_CASE) words[g + G.Link] = -node;
  words[node + Wait.Owner] = g;
  words[node + Wait.Case] = selectCase;
  words[node + Wait.List] = 0;
  return node;
}

export function freeWait(node: number): void {
  freeIn(node, Pool.Waits);
}

export function enlist(list: number, node: number): void {
  const tail = words[list + 1];
  words[node + Wait.List] = list;
  words[node + Wait.Next] = 0;
  words[node + Wait.Previous] = tail;
  words[tail === 0 ? list : tail + Wait.Next] = node;
  words[list + 1] = node;
}

export function enlistFirst(list: number, node: number): void {
  const head = words[list];
  words[node + Wait.List] = list;
  words[node + Wait.Next] = head;
  words[node + Wait.Previous] = 0;
  words[head === 0 ? list + 1 : head + Wait.Previous] = node;
  words[list] = node;
}

export function delist(node: number): void {
  const list = words[node + Wait.List];
  const next = words[node + Wait.Next];
  const previous = words[node + Wait.Previous];
  words[previous === 0 ? list : previous + Wait.Next] = next;
  words[next === 0 ? list + 1 : next + Wait.Previous] = previous;
  words[node + Wait.List] = 0;
}

/** Wins the right to wake a node's owner. Only a select has other wakers to race. */
export function claimOwner(node: number): boolean {
  const selectCase = words[node + Wait.Case];
  if (selectCase === NOT_A_CASE) return true;
  const g = words[node + Wait.Owner];
  if (exchange(g + G.Claim, Claim.Taken) === Claim.Taken) return false;
  words[g + G.Case] = selectCase;
  return true;
}

/** @returns The oldest node whose owner the caller must now wake, or 0. */
export function takeWaiter(list: number): number {
  for (let node = words[list]; node !== 0; node = words[list]) {
    delist(node);
    if (claimOwner(node)) return node;
  }
  return 0;
}

/**
 * Records that goroutines park on: channels, tasks, signals and locks. Each begins with a channel's lock and its two
 * wait lists, so they are all woken, selected on and left in the same way.
 */
import { free } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import { Channel, G, type HandleKind, NOT_A_CASE, Outcome, Root, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { ready } from "../scheduler/ready.ts";
import { enlist, freeWait, newWait, recordOf, takeWaiter } from "../scheduler/wait-list.ts";
import { newRecord } from "../values/handles.ts";
import { emptySlot } from "../values/slots.ts";
import { freePayload } from "../values/wire.ts";

/** Words from `Channel.Own` on are each kind's own. */
const SMALLEST = 16;

export function newWaitable(kind: HandleKind, size: number = SMALLEST): number {
  const record = newRecord(kind, size);
  for (let field = Channel.Lock; field < SMALLEST; field++) words[record + field] = 0;
  return record;
}

/** In `Wait.List`: the record is gone, so only a cancellation can end the wait. */
const ORPHANED = -1;

function orphanWaiters(record: number): void {
  lock(Root.ChannelLifeLock);
  for (const list of [record + Channel.Receivers, record + Channel.Senders]) {
    for (let node = words[list]; node !== 0; node = words[node + Wait.Next]) words[node + Wait.List] = ORPHANED;
  }
  unlock(Root.ChannelLifeLock);
}

export function destroyWaitable(record: number, size: number = SMALLEST): void {
  orphanWaiters(record);
  if (words[record + Channel.Failure] !== 0) freePayload(words[record + Channel.Failure]);
  free(record, size);
}

export function isClosed(record: number): boolean {
  return load(record + Channel.Closed) !== 0;
}

/** A node with an empty slot. Get it before taking a lock, since allocating can throw. */
export function newPlainWait(g: number): number {
  const node = newWait(g, NOT_A_CASE);
  emptySlot(node + Wait.Value);
  return node;
}

/** For a node that was taken off its list. @returns Its owner, whom the caller must make ready. */
export function complete(node: number, outcome: Outcome): number {
  const g = words[node + Wait.Owner];
  words[g + G.Outcome] = outcome;
  if (words[node + Wait.Case] === NOT_A_CASE) freeWait(node);
  return g;
}

/** Needs the record's lock. Pass the nodes to `wakeAll` after releasing it. */
export function takeAllWaiters(list: number): number[] {
  const nodes: number[] = [];
  for (let node = takeWaiter(list); node !== 0; node = takeWaiter(list)) nodes.push(node);
  return nodes;
}

export function wakeAll(nodes: number[], outcome: Outcome = Outcome.Value): void {
  for (const node of nodes) ready(complete(node, outcome), false);
}

/** Takes over the payload `failure`, if any. Only the first call counts. @returns The receivers and the senders. */
export function markClosed(record: number, failure: number): [number[], number[]] {
  lock(record + Channel.Lock);
  const isFirst = words[record + Channel.Closed] === 0;
  if (isFirst) words[record + Channel.Failure] = failure;
  words[record + Channel.Closed] = 1;
  const receivers = takeAllWaiters(record + Channel.Receivers);
  const senders = takeAllWaiters(record + Channel.Senders);
  unlock(record + Channel.Lock);
  if (!isFirst && failure !== 0) freePayload(failure);
  return [receivers, senders];
}

/** A latch is a record on which all wait until it closes, once and for all. */
export function closeLatch(record: number, failure = 0): void {
  wakeAll(markClosed(record, failure)[0], Outcome.Closed);
}

/** @returns False if it has closed already. */
export function parkOnLatch(g: number, record: number): boolean {
  return parkUnless(g, record + Channel.Receivers, isClosed);
}

/** `mayPass` runs under the record's lock. A waker finds `amount` in the node. @returns Whether `g` now waits. */
export function parkUnless(
  g: number,
  list: number,
  mayPass: (record: number, amount: number) => boolean,
  amount = 0,
): boolean {
  const record = recordOf(list);
  const node = newPlainWait(g);
  words[node + Wait.Value] = amount;
  lock(record + Channel.Lock);
  const mustWait = !mayPass(record, amount);
  if (mustWait) enlist(list, node);
  unlock(record + Channel.Lock);
  if (!mustWait) freeWait(node);
  return mustWait;
}

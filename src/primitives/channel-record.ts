/**
 * A channel in shared memory. Waiters are first in, first out, and the waker completes the transfer, so nobody
 * retries. Waiting receivers imply an empty buffer, and waiting senders a full one.
 *
 * `offer` and `take` need the channel's lock. Call `wakePartner` after releasing it.
 */

import { orphanWaiters } from "../execution/unpark.ts";
import { free, MAX_BLOCK_WORDS } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { Channel, G, HandleKind, NOT_A_CASE, Outcome, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { ready } from "../scheduler/ready.ts";
import { freeWait, takeWaiter } from "../scheduler/wait-list.ts";
import { newRecord } from "../values/handles.ts";
import { clearSlot, emptySlot, moveSlot, SLOT_SIZE } from "../values/slots.ts";

export const MAX_CAPACITY = 100_000_000;
/** Besides an Outcome, what `offer` and `take` can return. */
export const BLOCKED = -1;

let partner = 0;

function sizeFor(capacity: number): number {
  return Math.min(Channel.Buffer + capacity * SLOT_SIZE, MAX_BLOCK_WORDS);
}

export function newChannel(capacity: number): number {
  const channel = newRecord(HandleKind.Channel, sizeFor(capacity));
  for (let field = Channel.Lock; field < Channel.Buffer; field++) words[channel + field] = 0;
  words[channel + Channel.Capacity] = capacity;
  return channel;
}

function bufferSlot(channel: number, position: number): number {
  const index = words[channel + Channel.Oldest] + position;
  const capacity = words[channel + Channel.Capacity];
  return channel + Channel.Buffer + (index < capacity ? index : index - capacity) * SLOT_SIZE;
}

export function destroyChannel(channel: number): void {
  orphanWaiters(channel);
  for (let position = 0; position < words[channel + Channel.Length]; position++)
    clearSlot(bufferSlot(channel, position));
  free(channel, sizeFor(words[channel + Channel.Capacity]));
}

/** @returns The node's owner. */
function complete(node: number, outcome: Outcome): number {
  const g = words[node + Wait.Owner];
  words[g + G.Outcome] = outcome;
  if (words[node + Wait.Case] === NOT_A_CASE) freeWait(node);
  return g;
}

export function wakePartner(): void {
  if (partner === 0) return;
  const g = partner;
  partner = 0;
  ready(g, true);
}

/** Unlocked hints, which save taking the lock twice for an operation that will park. */
export function looksSendable(channel: number): boolean {
  return (
    words[channel + Channel.Length] < words[channel + Channel.Capacity] || words[channel + Channel.Receivers] !== 0
  );
}

export function looksReceivable(channel: number): boolean {
  return words[channel + Channel.Length] !== 0 || words[channel + Channel.Senders] !== 0;
}

/** On Outcome.Value, the value has left `slot`. */
export function offer(channel: number, slot: number): Outcome | typeof BLOCKED {
  if (words[channel + Channel.Closed] !== 0) return Outcome.Closed;
  const receiver = words[channel + Channel.Receivers] === 0 ? 0 : takeWaiter(channel + Channel.Receivers);
  if (receiver !== 0) {
    partner = complete(receiver, Outcome.Value);
    moveSlot(slot, partner + G.Value);
  } else {
    const length = words[channel + Channel.Length];
    if (length === words[channel + Channel.Capacity]) return BLOCKED;
    moveSlot(slot, bufferSlot(channel, length));
    words[channel + Channel.Length] = length + 1;
  }
  emptySlot(slot);
  return Outcome.Value;
}

/** On Outcome.Value, the value is in `slot`. */
export function take(channel: number, slot: number): Outcome | typeof BLOCKED {
  const sender = words[channel + Channel.Senders] === 0 ? 0 : takeWaiter(channel + Channel.Senders);
  let vacated = slot;
  if (words[channel + Channel.Length] !== 0) {
    vacated = bufferSlot(channel, 0);
    moveSlot(vacated, slot);
    const oldest = words[channel + Channel.Oldest] + 1;
    words[channel + Channel.Oldest] = oldest === words[channel + Channel.Capacity] ? 0 : oldest;
    if (sender === 0) words[channel + Channel.Length]--;
  } else if (sender === 0) {
    return words[channel + Channel.Closed] === 0 ? BLOCKED : Outcome.Closed;
  }
  if (sender !== 0) {
    // A sender waits only on a full buffer, whose oldest slot has just become its newest.
    moveSlot(sender + Wait.Value, vacated);
    emptySlot(sender + Wait.Value);
    partner = complete(sender, Outcome.Value);
  }
  return Outcome.Value;
}

export function closeChannel(channel: number): void {
  const nodes: number[] = [];
  lock(channel + Channel.Lock);
  words[channel + Channel.Closed] = 1;
  for (const list of [channel + Channel.Receivers, channel + Channel.Senders]) {
    for (let node = takeWaiter(list); node !== 0; node = takeWaiter(list)) nodes.push(node);
  }
  unlock(channel + Channel.Lock);
  for (const node of nodes) {
    clearSlot(node + Wait.Value);
    ready(complete(node, Outcome.Closed), false);
  }
}

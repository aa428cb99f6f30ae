/**
 * A channel in shared memory. Waiters are first in, first out, and the waker completes the transfer, so nobody
 * retries. Waiting receivers imply an empty buffer, and waiting senders a full one.
 *
 * `offer` and `take` need the channel's lock. Call `wakePartner` after releasing it.
 */

import { complete, destroyWaitable, markClosed, newWaitable, wakeAll } from "../execution/waitable.ts";
import { words } from "../memory/arena.ts";
import { enter, leave } from "../memory/biased-lock.ts";
import { Channel, G, HandleKind, NOT_A_CASE, Outcome, Wait } from "../memory/layout.ts";
import { ready, readyUnhurried } from "../scheduler/ready.ts";
import { takeWaiter } from "../scheduler/wait-list.ts";
import { decode } from "../values/decode.ts";
import type { Handle } from "../values/handles.ts";
import { clearSlot, emptySlot, moveSlot, SLOT_SIZE, writeSlot } from "../values/slots.ts";

/** Its buffer fits in the largest block. */
export const MAX_CAPACITY = 100_000_000;
/** Besides an Outcome, what `offer` and `take` can return. */
export const BLOCKED = -1;

let partner = 0;
/** Not a sender whose value has only joined a full buffer: with its receiver, it would keep other senders waiting. */
let partnerRunsNext = true;

function sizeFor(capacity: number): number {
  return Channel.Buffer + capacity * SLOT_SIZE;
}

export function newChannel(capacity: number): number {
  const channel = newWaitable(HandleKind.Channel, sizeFor(capacity));
  words[channel + Channel.Capacity] = capacity;
  return channel;
}

export function lockChannel(channel: number): void {
  enter(channel + Channel.Lock);
}

export function unlockChannel(channel: number): void {
  leave(channel + Channel.Lock, channel + Channel.Streak);
}

function bufferSlot(channel: number, position: number): number {
  const index = words[channel + Channel.Oldest] + position;
  const capacity = words[channel + Channel.Capacity];
  return channel + Channel.Buffer + (index < capacity ? index : index - capacity) * SLOT_SIZE;
}

export function destroyChannel(channel: number): void {
  for (let position = 0; position < words[channel + Channel.Length]; position++)
    clearSlot(bufferSlot(channel, position));
  destroyWaitable(channel, sizeFor(words[channel + Channel.Capacity]));
}

export function wakePartner(): void {
  if (partner === 0) return;
  const g = partner;
  partner = 0;
  if (partnerRunsNext) {
    ready(g, true);
  } else {
    partnerRunsNext = true;
    readyUnhurried(g);
  }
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

function addNewest(channel: number, slot: number): void {
  const length = words[channel + Channel.Length];
  moveSlot(slot, bufferSlot(channel, length));
  words[channel + Channel.Length] = length + 1;
}

function removeOldest(channel: number, slot: number): void {
  const oldest = words[channel + Channel.Oldest];
  moveSlot(channel + Channel.Buffer + oldest * SLOT_SIZE, slot);
  words[channel + Channel.Oldest] = oldest + 1 === words[channel + Channel.Capacity] ? 0 : oldest + 1;
  words[channel + Channel.Length]--;
}

/** The commonest send and receive, which meet nobody. They are apart so that V8 inlines them whole. */
export function offerToBuffer(channel: number, slot: number): boolean {
  const hasRoom = words[channel + Channel.Length] < words[channel + Channel.Capacity];
  if (!hasRoom || (words[channel + Channel.Receivers] | words[channel + Channel.Closed]) !== 0) return false;
  addNewest(channel, slot);
  return true;
}

export function takeFromBuffer(channel: number, slot: number): boolean {
  if (words[channel + Channel.Length] === 0 || words[channel + Channel.Senders] !== 0) return false;
  removeOldest(channel, slot);
  return true;
}

/** On Outcome.Value, the value has left `slot`. */
export function offer(channel: number, slot: number): Outcome | typeof BLOCKED {
  if (words[channel + Channel.Closed] !== 0) return Outcome.Closed;
  const receiver = words[channel + Channel.Receivers] === 0 ? 0 : takeWaiter(channel + Channel.Receivers);
  if (receiver !== 0) {
    partner = complete(receiver, Outcome.Value);
    moveSlot(slot, partner + G.Value);
  } else if (!offerToBuffer(channel, slot)) {
    return BLOCKED;
  }
  emptySlot(slot);
  return Outcome.Value;
}

/** On Outcome.Value, the value is in `slot`. */
export function take(channel: number, slot: number): Outcome | typeof BLOCKED {
  const sender = words[channel + Channel.Senders] === 0 ? 0 : takeWaiter(channel + Channel.Senders);
  if (sender === 0) {
    if (takeFromBuffer(channel, slot)) return Outcome.Value;
    return words[channel + Channel.Closed] === 0 ? BLOCKED : Outcome.Closed;
  }
  partnerRunsNext = words[channel + Channel.Length] === 0;
  if (partnerRunsNext) {
    moveSlot(sender + Wait.Value, slot);
  } else {
    removeOldest(channel, slot);
    addNewest(channel, sender + Wait.Value);
  }
  emptySlot(sender + Wait.Value);
  partner = complete(sender, Outcome.Value);
  return Outcome.Value;
}

/** For a channel that is closed and drained. Each receiver gets a copy of the error. */
export function throwIfFailed(channel: number): void {
  if (words[channel + Channel.Failure] !== 0) throw decode(words[channel + Channel.Failure]);
}

/** The outcome of a plain receive from a closed channel. If it has failed, `g` gets the channel, to ask it why. */
export function closedOutcome(g: number, channel: Handle): Outcome {
  if (words[channel.address + Channel.Failure] === 0) return Outcome.Closed;
  writeSlot(g + G.Value, channel, "a channel");
  return Outcome.Threw;
}

/** `failure` is a payload, or 0. */
export function closeChannel(channel: Handle, failure: number): void {
  const [receivers, senders] = markClosed(channel.address, failure);
  for (const node of receivers) {
    const isPlain = words[node + Wait.Case] === NOT_A_CASE;
    ready(complete(node, isPlain ? closedOutcome(words[node + Wait.Owner], channel) : Outcome.Closed), false);
  }
  for (const node of senders) clearSlot(node + Wait.Value);
  wakeAll(senders, Outcome.Closed);
}

/**
 * Taking a goroutine off whatever it is parked on, from any thread, at no cost to goroutines that are never cancelled.
 *
 * `G.Link` may be stale by the time it is read, but G records and wait nodes never change their type, and each guess
 * is checked under the lock of the list that it points to. No channel is destroyed meanwhile.
 */
import { words } from "../memory/arena.ts";
import { compareAndSet, load } from "../memory/atomics.ts";
import { Channel, G, MASK_SHIFT, NOT_A_CASE, Root, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { stopTimer } from "../scheduler/timers.ts";
import { delist, freeWait } from "../scheduler/wait-list.ts";
import { clearSlot } from "../values/slots.ts";

/** In `Wait.List`: the channel is gone, so only a cancellation can end the wait. */
const ORPHANED = -1;
/** A channel's wait lists are in its first 16 words, and it is aligned to them. */
const CHANNEL_START = ~15;

export function orphanWaiters(channel: number): void {
  lock(Root.ChannelLifeLock);
  for (const list of [channel + Channel.Receivers, channel + Channel.Senders]) {
    for (let node = words[list]; node !== 0; node = words[node + Wait.Next]) words[node + Wait.List] = ORPHANED;
  }
  unlock(Root.ChannelLifeLock);
}

function isMasked(g: number): boolean {
  return load(g + G.Operation) >> MASK_SHIFT !== 0;
}

function leaveList(g: number, node: number): boolean {
  lock(Root.ChannelLifeLock);
  const list = load(node + Wait.List);
  const isChannel = list > Root.TimerHeap;
  if (isChannel) lock((list & CHANNEL_START) + Channel.Lock);
  const isOurs =
    words[node + Wait.List] === list && words[node + Wait.Owner] === g && words[node + Wait.Case] === NOT_A_CASE;
  const mayLeave = list !== 0 && isOurs && !isMasked(g);
  const hasLeft = mayLeave && (list !== Root.TimerHeap || stopTimer(node, g));
  if (hasLeft && isChannel) delist(node);
  if (hasLeft) words[node + Wait.List] = 0;
  if (isChannel) unlock((list & CHANNEL_START) + Channel.Lock);
  unlock(Root.ChannelLifeLock);
  if (hasLeft && list !== Root.TimerHeap) clearSlot(node + Wait.Value);
  if (hasLeft) freeWait(node);
  return hasLeft;
}

/**
 * For a goroutine that waits on one channel, a timer or a child, outside any `finally`.
 * @returns Whether the caller now owns it. Its operation has then had no effect, and a child runs on by itself.
 */
export function unpark(g: number): boolean {
  const link = load(g + G.Link);
  if (link >= 0) return false;
  return link & 1 ? !isMasked(g) && compareAndSet(~link + G.ReportTo, -g, 0) : leaveList(g, -link);
}

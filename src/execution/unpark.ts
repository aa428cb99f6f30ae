/**
 * Taking a goroutine off whatever it is parked on, from any thread, at no cost to goroutines that are never cancelled.
 *
 * `G.Link` may be stale by the time it is read, but G records and wait nodes never change their type, and each guess
 * is checked under the lock of the list that it points to. No record is destroyed meanwhile.
 */
import { words } from "../memory/arena.ts";
import { compareAndSet, load } from "../memory/atomics.ts";
import { Channel, Counted, G, type HandleKind, MASK_SHIFT, NOT_A_CASE, Root, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { stopTimer } from "../scheduler/timers.ts";
import { delist, freeWait, recordOf } from "../scheduler/wait-list.ts";
import { clearSlot } from "../values/slots.ts";
import { callOffSelection, IN_SELECT } from "./selection.ts";
import { destroyWaitable, isClosed, wakeAll } from "./waitable.ts";

/** Takes the waiters that may now go on off a record's lists, under its lock. @returns Their nodes. */
type Admitter = (record: number) => number[];

const admitters: (Admitter | undefined)[] = [];

/** For a kind of record on which one waiter can hold up others, who must be let in when it leaves. */
export function admitAfterLeaving(kind: HandleKind, admitter: Admitter): void {
  admitters[kind] = admitter;
}

function hasWaiters(record: number): boolean {
  return (words[record + Channel.Receivers] | words[record + Channel.Senders]) !== 0;
}

/** For such a record, once nothing refers to it. Its waiters can still let each other in, so the last destroys it. */
export function destroyAfterWaiters(record: number): void {
  lock(Root.ChannelLifeLock);
  words[record + Channel.Closed] = 1;
  const isEmpty = !hasWaiters(record);
  unlock(Root.ChannelLifeLock);
  if (isEmpty) destroyWaitable(record);
}

function isMasked(g: number): boolean {
  return load(g + G.Operation) >> MASK_SHIFT !== 0;
}

function leaveList(g: number, node: number): boolean {
  lock(Root.ChannelLifeLock);
  const list = load(node + Wait.List);
  const isChannel = list > Root.TimerHeap;
  if (isChannel) lock(recordOf(list) + Channel.Lock);
  const isOurs =
    words[node + Wait.List] === list && words[node + Wait.Owner] === g && words[node + Wait.Case] === NOT_A_CASE;
  const mayLeave = list !== 0 && isOurs && !isMasked(g);
  const hasLeft = mayLeave && (list !== Root.TimerHeap || stopTimer(node, g));
  if (hasLeft && isChannel) delist(node);
  if (hasLeft) words[node + Wait.List] = 0;
  const admitted = hasLeft && isChannel ? admitters[words[recordOf(list) + Counted.Kind]]?.(recordOf(list)) : undefined;
  const wasLast = admitted !== undefined && isClosed(recordOf(list)) && !hasWaiters(recordOf(list));
  if (isChannel) unlock(recordOf(list) + Channel.Lock);
  unlock(Root.ChannelLifeLock);
  if (wasLast) destroyWaitable(recordOf(list));
  if (hasLeft && list !== Root.TimerHeap) clearSlot(node + Wait.Value);
  if (hasLeft) freeWait(node);
  if (admitted !== undefined) wakeAll(admitted);
  return hasLeft;
}

/**
 * For a goroutine that waits on a record, a timer, a select or a child, outside any `finally`.
 * @returns Whether the caller now owns it. Its operation has then had no effect, and a child runs on by itself.
 */
export function unpark(g: number): boolean {
  const link = load(g + G.Link);
  if (link >= 0) return false;
  if (link === IN_SELECT) return callOffSelection(g);
  return link & 1 ? !isMasked(g) && compareAndSet(~link + G.ReportTo, -g, 0) : leaveList(g, -link);
}

/**
 * Go's select. It locks its records in address order, takes a ready case at random, or else waits on all of them.
 * Wakers race on the waiter's claim word; the waiter then removes its other nodes.
 */
import { badArgument } from "../arguments.ts";
import { waitAgain } from "../execution/promises.ts";
import { defineOperation, type Operation, running } from "../execution/running.ts";
import { Arm, freeSelection, Header, newSelection, openClaim, withdrawArms } from "../execution/selection.ts";
import { unpark } from "../execution/unpark.ts";
import { catchUpWithMain } from "../linker/unit.ts";
import { words } from "../memory/arena.ts";
import { LastingCopies, readLasting } from "../memory/lasting.ts";
import { Channel, G, Outcome, Thread, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { now } from "../scheduler/clock.ts";
import { ready } from "../scheduler/ready.ts";
import { startTimer } from "../scheduler/timers.ts";
import { claimOwner, enlist, freeWait, newWait, recordOf } from "../scheduler/wait-list.ts";
import { retain } from "../values/handles.ts";
import { SENT_VALUE } from "../values/refusal.ts";
import { emptySlot, takeSlot, writeSlot } from "../values/slots.ts";
import { postponeTransfers, type Transfers } from "../values/transfer.ts";
import { Chan, closedError, SendCase } from "./channel.ts";
import { BLOCKED, offer, take, throwIfFailed, wakePartner } from "./channel-record.ts";
import { type EventCase, eventOf } from "./select-events.ts";
import { callAt, TimeCase } from "./time.ts";

export type Cases = Record<string, unknown>;
export type Selected = { key: string; ok: boolean; value: unknown };
type Source = Chan | SendCase | TimeCase | EventCase;

/** Keys in shared memory are never freed, so a select with very many, which must be computed, is pinned. */
const MAX_SHARED_KEY_LENGTH = 64;
const lastingKeys = new LastingCopies(Thread.LastingKeys);
const addressesByKey = new Map<string, number>();
const keysByAddress = new Map<number, string>();

/** @returns 0 if it cannot be shared. */
function shareKey(key: string): number {
  let address = addressesByKey.get(key);
  if (address !== undefined || key.length > MAX_SHARED_KEY_LENGTH) return address ?? 0;
  address = lastingKeys.addressOf(key.split("").map((unit) => unit.charCodeAt(0)));
  if (address === 0) return 0;
  addressesByKey.set(key, address);
  keysByAddress.set(address, key);
  return address;
}

function keyAt(address: number): string {
  let key = keysByAddress.get(address);
  if (key === undefined) {
    key = String.fromCharCode(...readLasting(address));
    keysByAddress.set(address, key);
  }
  return key;
}

function isEvent(source: unknown): source is EventCase {
  return !(source instanceof Chan || source instanceof SendCase || source instanceof TimeCase);
}

export function checkedEvent(key: string, source: unknown): EventCase {
  const event = eventOf(source);
  if (event !== undefined) return event;
  throw badArgument(
    `The select case \`${key}\` must be a channel, channel.sending(value), after(ms), a Task, an AbortSignal or undefined`,
    source,
    "A promise cannot be a case, because its operation has already begun: write `ch`, not `ch.recv()`. " +
      "For a timeout use after(ms), and for a default, trySelect().",
  );
}

function listOf(source: Source): number {
  if (source instanceof Chan) return source.address + Channel.Receivers;
  if (source instanceof SendCase) return source.channel.address + Channel.Senders;
  return source instanceof TimeCase ? 0 : source.record + Channel.Receivers;
}

/** For the arm of a channel or a deadline that has won. Frees the block. */
function conclude(g: number, key: string): Selected {
  const arm = words[g + G.Case];
  const list = words[arm + Arm.List];
  const isReceive = list - recordOf(list) === Channel.Receivers;
  const ok = words[g + G.Outcome] !== Outcome.Closed;
  try {
    if (!ok && !isReceive) throw closedError();
    if (!ok) throwIfFailed(recordOf(list));
    catchUpWithMain();
    return { key, ok, value: ok && isReceive ? takeSlot(g + G.Value) : undefined };
  } finally {
    freeSelection(words[arm + Arm.Block]);
  }
}

/** `G.Claim` of a select that found a case ready, and so never waited. */
const NEVER_WAITED = -1;

function stopWaiting(g: number): void {
  const arm = words[g + G.Case];
  if (words[g + G.Claim] !== NEVER_WAITED) withdrawArms(words[arm + Arm.Block], arm);
}

export class Selection {
  private readonly keys: string[] = [];
  private readonly sources: Source[] = [];
  /** Distinct, in the order of locking. */
  private readonly records: number[] = [];
  readonly block: number;
  /** Whether the block alone is enough to finish it. */
  isMobile = true;
  /** By arm: the buffers that its value has marked, which the sender loses if it wins. */
  private transfers: Map<number, Transfers> | undefined;
  private stopNativeTimer: (() => void) | undefined;

  constructor(cases: Cases) {
    const { keys, sources } = this;
    for (const key in cases) {
      const source = cases[key];
      if (source == null) continue;
      keys.push(key);
      sources.push(isEvent(source) ? checkedEvent(key, source) : (source as Source));
    }
    this.block = newSelection(keys.length);
    for (let i = 0; i < keys.length; i++) words[this.armAt(i) + Arm.List] = 0;
    try {
      for (let i = 0; i < keys.length; i++) this.fill(this.armAt(i), keys[i], sources[i]);
    } catch (error) {
      freeSelection(this.block);
      throw error;
    }
  }

  private armAt(index: number): number {
    return this.block + (index + 1) * Arm.Size;
  }

  private fill(arm: number, key: string, source: Source): void {
    words[arm + Arm.Block] = this.block;
    words[arm + Arm.Key] = isEvent(source) ? 0 : shareKey(key);
    if (words[arm + Arm.Key] === 0) this.isMobile = false;
    const list = listOf(source);
    if (list === 0) return;
    const node = newWait(0, arm);
    emptySlot(node + Wait.Value);
    retain(recordOf(list));
    words[arm + Arm.Node] = node;
    words[arm + Arm.List] = list;
    this.records.push(recordOf(list));
    if (!(source instanceof SendCase)) return;
    const transfers = postponeTransfers(true);
    writeSlot(node + Wait.Value, source.value, SENT_VALUE, transfers);
    if (transfers === undefined || transfers.isEmpty) return;
    this.transfers ??= new Map();
    this.transfers.set(arm, transfers);
    this.isMobile = false;
  }

  private attempt(index: number, g: number): Outcome | typeof BLOCKED {
    const source = this.sources[index];
    if (source instanceof Chan) return take(source.address, g + G.Value);
    if (source instanceof SendCase)
      return offer(source.channel.address, words[this.armAt(index) + Arm.Node] + Wait.Value);
    return (source instanceof TimeCase ? source.deadline <= now() : source.claim()) ? Outcome.Value : BLOCKED;
  }

  /** Tries the arms in a uniformly random order, shuffling as it goes. */
  private poll(g: number): boolean {
    const untried = this.sources.map(indexOfElement);
    for (let left = untried.length; left > 0; left--) {
      const pick = (Math.random() * left) | 0;
      const index = untried[pick];
      untried[pick] = untried[left - 1];
      const outcome = this.attempt(index, g);
      if (outcome === BLOCKED) continue;
      words[g + G.Outcome] = outcome;
      words[g + G.Case] = this.armAt(index);
      words[g + G.Claim] = NEVER_WAITED;
      return true;
    }
    return false;
  }

  /** @returns Whether a case was ready. If not, and with `wait`, `g` waits on all, and may be running elsewhere. */
  begin(g: number, wait: boolean): boolean {
    const { block } = this;
    const records = sortDistinct(this.records);
    // No memory may be allocated under a lock.
    const timer = wait && this.sources.some(hasDeadline) ? newWait(g, block) : 0;
    for (let i = 0; i < records.length; i++) lock(records[i] + Channel.Lock);
    const isDone = this.poll(g);
    const deadline = isDone || !wait ? Number.POSITIVE_INFINITY : this.enlistAll(g, timer);
    for (let i = 0; i < records.length; i++) unlock(records[i] + Channel.Lock);
    wakePartner();
    if (deadline !== Number.POSITIVE_INFINITY) this.startTimer(g, timer, deadline);
    else if (timer !== 0) freeWait(timer);
    return isDone;
  }

  /** @returns The earliest deadline. If there is one, the block is left locked. */
  private enlistAll(g: number, timer: number): number {
    const { block, sources } = this;
    let earliest = Number.POSITIVE_INFINITY;
    for (let i = 0; i < sources.length; i++) {
      const arm = this.armAt(i);
      if (words[arm + Arm.List] !== 0) {
        words[words[arm + Arm.Node] + Wait.Owner] = g;
        enlist(words[arm + Arm.List], words[arm + Arm.Node]);
      }
      const deadline = timer === 0 ? earliest : deadlineOf(sources[i]);
      if (deadline >= earliest) continue;
      earliest = deadline;
      words[timer + Wait.Case] = arm;
      words[block + Header.Timer] = timer;
      words[block + Header.Lock] = 1;
    }
    openClaim(g, block);
    return earliest;
  }

  /** Callers outside a goroutine use Node's timers, which need no threads. */
  private startTimer(g: number, node: number, deadline: number): void {
    if (g === running.g) {
      startTimer(node, deadline);
    } else {
      this.stopNativeTimer = callAt(deadline, () => {
        if (!claimOwner(node)) return;
        words[g + G.Outcome] = Outcome.Value;
        ready(g, true);
      });
    }
    unlock(this.block + Header.Lock);
  }

  callOff(g: number): boolean {
    if (!unpark(g)) return false;
    this.stopNativeTimer?.();
    return true;
  }

  /** @returns Undefined if it was woken for an event that it did not get, and must begin again. */
  finish(g: number): Selected | undefined {
    this.stopNativeTimer?.();
    stopWaiting(g);
    const index = (words[g + G.Case] - this.block) / Arm.Size - 1;
    const key = this.keys[index];
    const source = this.sources[index];
    if (words[g + G.Outcome] === Outcome.Value) this.transfers?.get(words[g + G.Case])?.complete();
    if (!isEvent(source)) return conclude(g, key);
    if (words[g + G.Claim] !== NEVER_WAITED && !claimAlone(source)) return undefined;
    try {
      return { key, ok: true, value: source.value() };
    } finally {
      freeSelection(this.block);
    }
  }
}

function indexOfElement(_element: unknown, index: number): number {
  return index;
}

function ascending(a: number, b: number): number {
  return a - b;
}

/** In place. Most selects have two records, for which `sort` would cost as much as all the rest. */
function sortDistinct(records: number[]): number[] {
  if (records.length > 2) records.sort(ascending);
  else if (records[0] > records[records.length - 1]) records.reverse();
  let distinct = Math.min(records.length, 1);
  for (let i = 1; i < records.length; i++) if (records[i] !== records[i - 1]) records[distinct++] = records[i];
  if (distinct < records.length) records.length = distinct;
  return records;
}

function deadlineOf(source: Source): number {
  if (source instanceof TimeCase) return source.deadline;
  return isEvent(source) ? source.deadline() : Number.POSITIVE_INFINITY;
}

function hasDeadline(source: Source): boolean {
  return deadlineOf(source) !== Number.POSITIVE_INFINITY;
}

function claimAlone(event: EventCase): boolean {
  lock(event.record + Channel.Lock);
  const hasHappened = event.claim();
  unlock(event.record + Channel.Lock);
  return hasHappened;
}

function commit(g: number, selection: Selection): boolean {
  return !selection.begin(g, true);
}

/** For a Selection that is mobile. */
export const selectingAnywhere: Operation<Selection> = defineOperation(
  false,
  commit,
  (g) => {
    stopWaiting(g);
    return conclude(g, keyAt(words[words[g + G.Case] + Arm.Key]));
  },
  { name: "select" },
);

/** A select that stays on its thread, and gives what `convert` makes of the case that won. */
export function defineSelecting(name: string, convert: (selected: Selected) => unknown): Operation<Selection> {
  const operation: Operation<Selection> = defineOperation<Selection>(
    true,
    commit,
    (g, selection) => {
      const selected = selection.finish(g);
      return selected === undefined ? waitAgain(g, operation, selection) : convert(selected);
    },
    { name, listens: true, withdraw: (g, selection) => selection.callOff(g) },
  );
  return operation;
}

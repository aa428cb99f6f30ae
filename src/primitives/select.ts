/**
 * Go's select. It locks its channels in address order, takes a ready case at random, or else waits on all of them.
 * Wakers race on the waiter's claim word; the waiter then removes its other nodes.
 */
import { Use } from "../abi.ts";
import { badArgument } from "../arguments.ts";
import { perform } from "../execution/promises.ts";
import { freeRecord, newRecord } from "../execution/records.ts";
import { defineOperation, running, suspendFor } from "../execution/running.ts";
import { giveTwin } from "../execution/twins.ts";
import { words } from "../memory/arena.ts";
import { compareAndSet } from "../memory/atomics.ts";
import { Channel, G, Kind, Outcome, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { now } from "../scheduler/clock.ts";
import { ready } from "../scheduler/ready.ts";
import { startTimer, stopTimer } from "../scheduler/timers.ts";
import { claimOwner, delist, enlist, freeWait, newWait } from "../scheduler/wait-list.ts";
import { clearSlot, emptySlot, takeSlot, writeSlot } from "../values/slots.ts";
import { Chan, closedError, SENT_VALUE, SendCase } from "./channel.ts";
import { BLOCKED, offer, take, wakePartner } from "./channel-record.ts";
import { callAt, TimeCase } from "./time.ts";

type Cases = Record<string, unknown>;
type Selected = { key: string; ok: boolean; value: unknown };

interface Arm {
  key: string;
  source: Chan | SendCase | TimeCase;
  /** 0 for a TimeCase. */
  channel: number;
  node: number;
}

function channelOf(key: string, source: unknown): number {
  if (source instanceof Chan) return source.address;
  if (source instanceof SendCase) return source.channel.address;
  if (source instanceof TimeCase) return 0;
  throw badArgument(
    `The select case \`${key}\` must be a channel, channel.sending(value), after(ms) or undefined`,
    source,
    "A promise cannot be a case, because its operation has already begun: write `ch`, not `ch.recv()`.",
  );
}

class Selection {
  private readonly arms: Arm[] = [];
  /** Distinct, in the order of locking. */
  private readonly channels: number[] = [];
  private isWaiting = false;
  private timer: Arm | undefined;
  private stopNativeTimer: (() => void) | undefined;

  constructor(cases: Cases) {
    if (typeof cases !== "object" || cases === null) throw badArgument("select() takes an object of cases", cases);
    try {
      for (const key of Object.keys(cases)) if (cases[key] != null) this.add(key, cases[key]);
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  private add(key: string, source: unknown): void {
    const { arms, channels } = this;
    const channel = channelOf(key, source);
    const node = newWait(0, arms.length);
    emptySlot(node + Wait.Value);
    arms.push({ key, source: source as Arm["source"], channel, node });
    if (source instanceof SendCase) writeSlot(node + Wait.Value, source.value, SENT_VALUE);
    if (channel === 0 || channels.includes(channel)) return;
    let at = channels.length;
    for (; at > 0 && channels[at - 1] > channel; at--) channels[at] = channels[at - 1];
    channels[at] = channel;
  }

  private attempt({ source, channel, node }: Arm, g: number): Outcome | typeof BLOCKED {
    if (source instanceof TimeCase) return source.deadline <= now() ? Outcome.Value : BLOCKED;
    return source instanceof SendCase ? offer(channel, node + Wait.Value) : take(channel, g + G.Value);
  }

  /** Tries the arms in a uniformly random order, shuffling as it goes. */
  private poll(g: number): boolean {
    const untried = this.arms.slice();
    for (let left = untried.length; left > 0; left--) {
      const pick = (Math.random() * left) | 0;
      const arm = untried[pick];
      untried[pick] = untried[left - 1];
      const outcome = this.attempt(arm, g);
      if (outcome === BLOCKED) continue;
      words[g + G.Outcome] = outcome;
      words[g + G.Case] = words[arm.node + Wait.Case];
      return true;
    }
    return false;
  }

  /** @returns Whether a case was ready. If not, and with `wait`, `g` is now waiting on all of them. */
  begin(g: number, wait: boolean): boolean {
    for (const channel of this.channels) lock(channel + Channel.Lock);
    const isDone = this.poll(g);
    if (!isDone && wait) this.enlistAll(g);
    for (const channel of this.channels) unlock(channel + Channel.Lock);
    wakePartner();
    if (this.timer !== undefined) this.startTimer(g, this.timer);
    return isDone;
  }

  private enlistAll(g: number): void {
    this.isWaiting = true;
    words[g + G.Claim] = 0;
    let earliest = Number.POSITIVE_INFINITY;
    for (const arm of this.arms) {
      const { source, channel, node } = arm;
      words[node + Wait.Owner] = g;
      if (!(source instanceof TimeCase)) {
        enlist(channel + (source instanceof SendCase ? Channel.Senders : Channel.Receivers), node);
      } else if (source.deadline < earliest) {
        earliest = source.deadline;
        this.timer = arm;
      }
    }
  }

  /** Safe outside the locks: a select is pinned, so it cannot resume before this thread is done here. */
  private startTimer(g: number, { source, node }: Arm): void {
    const { deadline } = source as TimeCase;
    if (g === running.g) {
      startTimer(node, deadline);
      return;
    }
    this.stopNativeTimer = callAt(deadline, () => {
      if (!claimOwner(node)) return;
      words[g + G.Outcome] = Outcome.Value;
      ready(g, true);
    });
  }

  /** Taking each lock also waits out any waker that is still looking at our node. */
  private withdraw(): void {
    for (const { channel, node } of this.arms) {
      if (channel === 0) continue;
      lock(channel + Channel.Lock);
      if (words[node + Wait.List] !== 0) delist(node);
      unlock(channel + Channel.Lock);
    }
    if (this.stopNativeTimer !== undefined) this.stopNativeTimer();
    else if (this.timer !== undefined) stopTimer(this.timer.node, words[this.timer.node + Wait.Owner]);
  }

  discard(): void {
    for (const { source, node } of this.arms) {
      if (source instanceof SendCase) clearSlot(node + Wait.Value);
      freeWait(node);
    }
  }

  /** Races the wakers like one of them. */
  callOff(g: number): boolean {
    if (!this.isWaiting || !compareAndSet(g + G.Claim, 0, 1)) return false;
    this.withdraw();
    this.discard();
    return true;
  }

  finish(g: number): Selected {
    if (this.isWaiting) this.withdraw();
    this.discard();
    const { key, source } = this.arms[words[g + G.Case]];
    const ok = words[g + G.Outcome] !== Outcome.Closed;
    if (!ok && source instanceof SendCase) throw closedError();
    return { key, ok, value: ok && source instanceof Chan ? takeSlot(g + G.Value) : undefined };
  }
}

const selecting = defineOperation<Selection>(
  true,
  (g, selection) => !selection.begin(g, true),
  (g, selection) => selection.finish(g),
  { withdraw: (g, selection) => selection.callOff(g) },
);

export function select(cases: Cases): Promise<Selected> {
  return perform(selecting, () => new Selection(cases));
}

giveTwin(select, (use: Use, _self: unknown, cases: Cases): unknown =>
  use === Use.Awaited ? suspendFor(selecting, new Selection(cases)) : select(cases),
);

export function trySelect(cases: Cases): Selected | undefined {
  const selection = new Selection(cases);
  const g = newRecord(Kind.Started);
  try {
    if (selection.begin(g, false)) return selection.finish(g);
    selection.discard();
    return undefined;
  } finally {
    freeRecord(g);
  }
}

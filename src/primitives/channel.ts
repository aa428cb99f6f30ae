/** The channel that users hold. An awaited call in a goroutine runs a twin; any other gets a promise. */

import { Use } from "../abi.ts";
import { checkCount } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { END, STEP } from "../execution/iteration.ts";
import { perform, type WaitOptions } from "../execution/promises.ts";
import { defineOperation, type Operation, suspendFor } from "../execution/running.ts";
import { giveTwin } from "../execution/twins.ts";
import { Contact, contact } from "../linker/contact.ts";
import { beforeSignal } from "../linker/holds.ts";
import { catchUpWithMain } from "../linker/unit.ts";
import { allocate } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Channel, G, HandleKind, NOT_A_CASE, Outcome, Thread, Wait } from "../memory/layout.ts";
import { beginMethod, checkReceiver } from "../receivers.ts";
import { enlist, freeWait, newWait } from "../scheduler/wait-list.ts";
import { reserveStack } from "../stack.ts";
import { encode } from "../values/encode.ts";
import { defineHandleType, Handle, track } from "../values/handles.ts";
import { SENT_VALUE } from "../values/refusal.ts";
import { clearSlot, declareMobile, emptySlot, moveSlot, SLOT_SIZE, takeSlot, writeSlot } from "../values/slots.ts";
import { afterSending, postponeTransfers, type Transfers } from "../values/transfer.ts";
import {
  BLOCKED,
  closeChannel,
  closedOutcome,
  destroyChannel,
  lockChannel,
  looksReceivable,
  looksSendable,
  MAX_CAPACITY,
  newChannel,
  offer,
  offerToBuffer,
  take,
  takeFromBuffer,
  throwIfFailed,
  unlockChannel,
  wakePartner,
} from "./channel-record.ts";
import { refuseAwait } from "./not-awaitable.ts";

words[self + Thread.Scratch] ||= allocate(SLOT_SIZE);
/** Holds a value between the call and the channel. No user code runs while it does. */
const scratch = words[self + Thread.Scratch];

export function closedError(): GoError {
  return new GoError(
    "ERR_GO_CLOSED",
    "Send on a closed channel. Close a channel only after its last sender has finished.",
  );
}

/** Sends what is in `scratch`, or leaves it there. */
function offerScratch(channel: number): boolean {
  words[self + Thread.Transfers]++;
  lockChannel(channel);
  if (!offerToBuffer(channel, scratch)) return offerAndUnlock(channel, undefined);
  unlockChannel(channel);
  return true;
}

/** The same, for a value whose buffers move only if it is sent. A receiver that is quicker waits for the keeper. */
function offerWithTransfers(channel: number, transfers: Transfers): boolean {
  words[self + Thread.Transfers]++;
  try {
    lockChannel(channel);
    return offerAndUnlock(channel, transfers);
  } finally {
    transfers.abandon();
  }
}

function offerAndUnlock(channel: number, transfers: Transfers | undefined): boolean {
  const outcome = offer(channel, scratch);
  unlockChannel(channel);
  // A receiver on this thread reads the value as it is woken.
  if (outcome !== Outcome.Closed && outcome !== BLOCKED) transfers?.complete();
  wakePartner();
  if (outcome !== Outcome.Closed) return outcome !== BLOCKED;
  clearSlot(scratch);
  throw closedError();
}

/** Transfers through `slot` now, or else queues `node`. The caller's lock is released. */
function finishOrWait(
  g: number,
  channel: number,
  outcome: Outcome | typeof BLOCKED,
  list: Channel,
  node: number,
): boolean {
  if (outcome === BLOCKED) enlist(channel + list, node);
  unlockChannel(channel);
  if (outcome === BLOCKED) return true;
  wakePartner();
  words[g + G.Outcome] = outcome;
  clearSlot(node + Wait.Value);
  freeWait(node);
  return false;
}

const sending = defineOperation<Chan>(
  false,
  (g, { address }) => {
    const node = newWait(g, NOT_A_CASE);
    moveSlot(scratch, node + Wait.Value);
    emptySlot(g + G.Value);
    lockChannel(address);
    return finishOrWait(g, address, offer(address, node + Wait.Value), Channel.Senders, node);
  },
  (g) => {
    if (words[g + G.Outcome] === Outcome.Closed) throw closedError();
  },
  { givesValue: true, name: "chan send" },
);

function commitReceive(g: number, channel: Chan): boolean {
  const { address } = channel;
  const node = newWait(g, NOT_A_CASE);
  emptySlot(node + Wait.Value);
  lockChannel(address);
  if (finishOrWait(g, address, take(address, g + G.Value), Channel.Receivers, node)) return true;
  if (words[g + G.Outcome] === Outcome.Closed) words[g + G.Outcome] = closedOutcome(g, channel);
  return false;
}

function received(g: number, ifClosed: unknown): unknown {
  catchUpWithMain();
  const outcome: Outcome = words[g + G.Outcome];
  if (outcome === Outcome.Closed) return ifClosed;
  const value = takeSlot(g + G.Value);
  if (outcome === Outcome.Threw) throwIfFailed((value as Chan).address);
  return value;
}

function asResult(value: unknown): IteratorResult<unknown, undefined> {
  return value === END ? { value: undefined, done: true } : { value, done: false };
}

const asReceive = { name: "chan receive", listens: true };
const receiving = defineOperation(false, commitReceive, (g) => received(g, undefined), {
  ...asReceive,
  givesValue: true,
});
const stepping = defineOperation(false, commitReceive, (g) => received(g, END), { ...asReceive, givesValue: true });
const iterating = defineOperation(false, commitReceive, (g) => asResult(received(g, END)), asReceive);

/** @returns Whether there was a value, which the caller must then get with `takenValue`. */
export function takeNow(channel: number): boolean {
  words[self + Thread.Transfers]++;
  lockChannel(channel);
  if (!takeFromBuffer(channel, scratch)) return takeAndUnlock(channel);
  unlockChannel(channel);
  return true;
}

function takeAndUnlock(channel: number): boolean {
  const outcome = take(channel, scratch);
  unlockChannel(channel);
  wakePartner();
  return outcome === Outcome.Value;
}

export function takenValue(): unknown {
  // A receive that does not wait gets no dispatch, and must still see what main did before it sent.
  catchUpWithMain();
  return takeSlot(scratch);
}

/** A goroutine that has contact with its thread always suspends, so that its callbacks get their turn. */
function takeAtOnce(channel: number): boolean {
  return contact.level === Contact.None && looksReceivable(channel) && takeNow(channel);
}

function receive(channel: Chan, operation: Operation<Chan>): unknown {
  return takeAtOnce(channel.address) ? takenValue() : suspendFor(operation, channel);
}

/** A select case that sends. */
export class SendCase {
  readonly channel: Chan;
  readonly value: unknown;

  constructor(channel: Chan, value: unknown) {
    this.channel = channel;
    this.value = value;
  }
}

refuseAwait(SendCase, "sending() is a case for select(), and cannot be awaited. To send, use send().");

export class Chan extends Handle {
  get length(): number {
    return load(this.address + Channel.Length);
  }

  get capacity(): number {
    return words[this.address + Channel.Capacity];
  }

  send(value: unknown, options?: WaitOptions): Promise<void> {
    beginMethod(this instanceof Chan, "channel");
    beforeSignal();
    const transfers = options?.signal === undefined ? undefined : postponeTransfers(true);
    const prepare = (): Chan => {
      writeSlot(scratch, value, SENT_VALUE, transfers);
      return this;
    };
    return afterSending(perform(sending, prepare, options), transfers);
  }

  trySend(value: unknown): boolean {
    beginMethod(this instanceof Chan, "channel");
    beforeSignal();
    const transfers = postponeTransfers(false);
    writeSlot(scratch, value, SENT_VALUE, transfers);
    const sent =
      transfers === undefined || transfers.isEmpty
        ? offerScratch(this.address)
        : offerWithTransfers(this.address, transfers);
    if (!sent) clearSlot(scratch);
    return sent;
  }

  sending(value: unknown): SendCase {
    beginMethod(this instanceof Chan, "channel");
    beforeSignal();
    return new SendCase(this, value);
  }

  recv(options?: WaitOptions): Promise<unknown> {
    beginMethod(this instanceof Chan, "channel");
    return perform(receiving, () => this, options);
  }

  next(options?: WaitOptions): Promise<IteratorResult<unknown, undefined>> {
    beginMethod(this instanceof Chan, "channel");
    return perform(iterating, () => this, options);
  }

  close(error?: unknown): void {
    beginMethod(this instanceof Chan, "channel");
    beforeSignal();
    closeChannel(this, error === undefined ? 0 : encode(error, "the error that a channel is closed with"));
  }

  /** There is no `return` method, so leaving a loop leaves the channel open. */
  [Symbol.asyncIterator](): this {
    return this;
  }

  [STEP](): unknown {
    return receive(this, stepping);
  }
}

giveTwin(Chan.prototype.send, (use: Use, channel: Chan, value: unknown, options?: WaitOptions): unknown => {
  checkReceiver(channel instanceof Chan, "channel");
  if (use !== Use.Awaited || options !== undefined) return channel.send(value, options);
  const { address } = channel;
  writeSlot(scratch, value, SENT_VALUE);
  if (contact.level === Contact.None && looksSendable(address) && offerScratch(address)) return undefined;
  return suspendFor(sending, channel);
});

giveTwin(Chan.prototype.recv, (use: Use, channel: Chan, options?: WaitOptions): unknown => {
  checkReceiver(channel instanceof Chan, "channel");
  return use === Use.Awaited && options === undefined ? receive(channel, receiving) : channel.recv(options);
});

giveTwin(Chan.prototype.next, (use: Use, channel: Chan, options?: WaitOptions): unknown => {
  checkReceiver(channel instanceof Chan, "channel");
  if (use !== Use.Awaited || options !== undefined) return channel.next(options);
  return takeAtOnce(channel.address) ? asResult(takenValue()) : suspendFor(iterating, channel);
});

declareMobile(Chan.prototype.send, Chan.prototype.trySend);

defineHandleType(HandleKind.Channel, {
  open: (address: number): Chan => new Chan(address),
  destroy: destroyChannel,
});

export function chan(capacity = 0): Chan {
  reserveStack();
  checkCount("A channel's capacity", capacity);
  if (capacity > MAX_CAPACITY) {
    throw new GoError("ERR_GO_LIMIT", `A channel can buffer at most ${MAX_CAPACITY} values, not ${capacity}.`);
  }
  const address = newChannel(capacity);
  return track(address, new Chan(address));
}

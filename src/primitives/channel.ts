/** The channel that users hold. An awaited call in a goroutine runs a twin; any other gets a promise. */
import { Use } from "../abi.ts";
import { checkCount } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { END, STEP } from "../execution/iteration.ts";
import { perform, type WaitOptions } from "../execution/promises.ts";
import { defineOperation, type Operation, suspendFor } from "../execution/running.ts";
import { giveTwin } from "../execution/twins.ts";
import { Contact, contact } from "../linker/contact.ts";
import { allocate } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import { Channel, G, HandleKind, NOT_A_CASE, Outcome, Wait } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { enlist, freeWait, newWait } from "../scheduler/wait-list.ts";
import { defineHandleType, Handle, track } from "../values/handles.ts";
import { clearSlot, emptySlot, moveSlot, SLOT_SIZE, takeSlot, writeSlot } from "../values/slots.ts";
import {
  BLOCKED,
  closeChannel,
  destroyChannel,
  looksReceivable,
  looksSendable,
  MAX_CAPACITY,
  newChannel,
  offer,
  take,
  wakePartner,
} from "./channel-record.ts";

export const SENT_VALUE = "the value sent on a channel";

/** Holds a value between the call and the channel. No user code runs while it does. */
const scratch = allocate(SLOT_SIZE);

export function closedError(): GoError {
  return new GoError(
    "ERR_GO_CLOSED",
    "Send on a closed channel. Close a channel only after its last sender has finished.",
  );
}

/** Sends what is in `scratch`, or leaves it there. */
function offerScratch(channel: number): boolean {
  lock(channel + Channel.Lock);
  const outcome = offer(channel, scratch);
  unlock(channel + Channel.Lock);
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
  unlock(channel + Channel.Lock);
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
    lock(address + Channel.Lock);
    return finishOrWait(g, address, offer(address, node + Wait.Value), Channel.Senders, node);
  },
  (g) => {
    if (words[g + G.Outcome] === Outcome.Closed) throw closedError();
  },
);

function commitReceive(g: number, { address }: Chan): boolean {
  const node = newWait(g, NOT_A_CASE);
  emptySlot(node + Wait.Value);
  lock(address + Channel.Lock);
  return finishOrWait(g, address, take(address, g + G.Value), Channel.Receivers, node);
}

function received(g: number, ifClosed: unknown): unknown {
  return words[g + G.Outcome] === Outcome.Closed ? ifClosed : takeSlot(g + G.Value);
}

function asResult(value: unknown): IteratorResult<unknown, undefined> {
  return value === END ? { value: undefined, done: true } : { value, done: false };
}

const receiving = defineOperation(false, commitReceive, (g) => received(g, undefined), { givesValue: true });
const stepping = defineOperation(false, commitReceive, (g) => received(g, END), { givesValue: true });
const iterating = defineOperation(false, commitReceive, (g) => asResult(received(g, END)));

/** A goroutine that has contact with its thread always suspends, so that its callbacks get their turn. */
function takeAtOnce(channel: number): boolean {
  if (contact.level !== Contact.None || !looksReceivable(channel)) return false;
  lock(channel + Channel.Lock);
  const outcome = take(channel, scratch);
  unlock(channel + Channel.Lock);
  wakePartner();
  return outcome === Outcome.Value;
}

function receive(channel: Chan, operation: Operation<Chan>): unknown {
  return takeAtOnce(channel.address) ? takeSlot(scratch) : suspendFor(operation, channel);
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

export class Chan extends Handle {
  get length(): number {
    return load(this.address + Channel.Length);
  }

  get capacity(): number {
    return words[this.address + Channel.Capacity];
  }

  send(value: unknown, options?: WaitOptions): Promise<void> {
    return perform(
      sending,
      () => {
        writeSlot(scratch, value, SENT_VALUE);
        return this;
      },
      options,
    );
  }

  trySend(value: unknown): boolean {
    writeSlot(scratch, value, SENT_VALUE);
    const sent = offerScratch(this.address);
    if (!sent) clearSlot(scratch);
    return sent;
  }

  sending(value: unknown): SendCase {
    return new SendCase(this, value);
  }

  recv(options?: WaitOptions): Promise<unknown> {
    return perform(receiving, () => this, options);
  }

  next(): Promise<IteratorResult<unknown, undefined>> {
    return perform(iterating, () => this);
  }

  close(): void {
    closeChannel(this.address);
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
  if (use !== Use.Awaited || options !== undefined) return channel.send(value, options);
  const { address } = channel;
  writeSlot(scratch, value, SENT_VALUE);
  if (contact.level === Contact.None && looksSendable(address) && offerScratch(address)) return undefined;
  return suspendFor(sending, channel);
});

giveTwin(Chan.prototype.recv, (use: Use, channel: Chan, options?: WaitOptions): unknown =>
  use === Use.Awaited && options === undefined ? receive(channel, receiving) : channel.recv(options),
);

giveTwin(Chan.prototype.next, (use: Use, channel: Chan): unknown => {
  if (use !== Use.Awaited) return channel.next();
  return takeAtOnce(channel.address) ? asResult(takeSlot(scratch)) : suspendFor(iterating, channel);
});

defineHandleType(HandleKind.Channel, {
  open: (address: number): Chan => new Chan(address),
  destroy: destroyChannel,
});

export function chan(capacity = 0): Chan {
  checkCount("A channel's capacity", capacity);
  if (capacity > MAX_CAPACITY) {
    throw new GoError("ERR_GO_LIMIT", `A channel can buffer at most ${MAX_CAPACITY} values, not ${capacity}.`);
  }
  const address = newChannel(capacity);
  return track(address, new Chan(address));
}

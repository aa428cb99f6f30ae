/** Permits are granted strictly in order, so a large request is never starved by small ones. */

import { Use } from "../../abi.ts";
import { badArgument } from "../../arguments.ts";
import type { WaitOptions } from "../../execution/promises.ts";
import { giveTwin } from "../../execution/twins.ts";
import { admitAfterLeaving, destroyAfterWaiters } from "../../execution/unpark.ts";
import { wakeAll } from "../../execution/waitable.ts";
import { beforeSignal } from "../../linker/holds.ts";
import { words } from "../../memory/arena.ts";
import { Channel, HandleKind, Wait } from "../../memory/layout.ts";
import { lock, unlock } from "../../memory/lock.ts";
import { beginMethod, checkReceiver } from "../../receivers.ts";
import { takeWaiter } from "../../scheduler/wait-list.ts";
import { Gate } from "./gate.ts";
import { defineSync, misuse, SyncHandle } from "./sync-handle.ts";

export const MAX_PERMITS: number = 2 ** 31 - 1;

/** Guarded by the record's lock. The number of permits is in `Channel.Capacity`. */
const FREE = Channel.Own;

function takePermits(record: number, amount: number): boolean {
  if (words[record + FREE] < amount) return false;
  words[record + FREE] -= amount;
  return true;
}

export const acquiring: Gate = new Gate(
  "sync.Semaphore.acquire",
  (record, amount) => words[record + Channel.Receivers] === 0 && takePermits(record, amount),
);

function admit(record: number): number[] {
  const list = record + Channel.Receivers;
  const admitted: number[] = [];
  while (words[list] !== 0 && takePermits(record, words[words[list] + Wait.Value])) admitted.push(takeWaiter(list));
  return admitted;
}

function checkAmount(caller: string, amount: number, least: number, most: number): number {
  if (Number.isInteger(amount) && amount >= least && amount <= most) return amount;
  throw badArgument(`${caller} takes a whole number of permits from ${least} to ${most}`, amount);
}

function checkRequest({ address }: Semaphore, amount: number): number {
  return checkAmount("This semaphore's acquire()", amount, 0, words[address + Channel.Capacity]);
}

export class Semaphore extends SyncHandle {
  constructor(permits: number) {
    checkAmount("new Semaphore()", permits, 1, MAX_PERMITS);
    super();
    words[this.address + Channel.Capacity] = permits;
    words[this.address + FREE] = permits;
  }

  acquire(amount = 1, options?: WaitOptions): Promise<void> {
    beginMethod(this instanceof Semaphore, "semaphore");
    try {
      return acquiring.promise(this, options, checkRequest(this, amount));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  release(amount = 1): void {
    beginMethod(this instanceof Semaphore, "semaphore");
    beforeSignal();
    const { address } = this;
    checkAmount("release()", amount, 0, MAX_PERMITS);
    lock(address + Channel.Lock);
    const held = words[address + Channel.Capacity] - words[address + FREE];
    if (amount <= held) words[address + FREE] += amount;
    const admitted = admit(address);
    unlock(address + Channel.Lock);
    wakeAll(admitted);
    if (amount > held)
      throw misuse(`Release of ${amount} permits, when ${held} are held. Release only what was acquired.`);
  }
}

giveTwin(Semaphore.prototype.acquire, (use: Use, semaphore: Semaphore, amount = 1, options?: WaitOptions) => {
  checkReceiver(semaphore instanceof Semaphore, "semaphore");
  return use === Use.Awaited
    ? acquiring.wait(use, semaphore, options, checkRequest(semaphore, amount))
    : semaphore.acquire(amount, options);
});

admitAfterLeaving(HandleKind.Semaphore, admit);
defineSync(HandleKind.Semaphore, Semaphore, destroyAfterWaiters);

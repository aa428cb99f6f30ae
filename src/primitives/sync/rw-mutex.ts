/**
 * Readers wait among the record's receivers, and writers among its senders. As in Go, a waiting writer holds up new
 * readers, and a writer's unlock lets in every waiting reader before the next writer. So neither side starves.
 * Among themselves, writers compete as they do for a Mutex.
 */

import type { Use } from "../../abi.ts";
import type { WaitOptions } from "../../execution/promises.ts";
import { running } from "../../execution/running.ts";
import { giveTwin } from "../../execution/twins.ts";
import { admitAfterLeaving, destroyAfterWaiters } from "../../execution/unpark.ts";
import { takeAllWaiters, wakeAll } from "../../execution/waitable.ts";
import { words } from "../../memory/arena.ts";
import { Channel, HandleKind } from "../../memory/layout.ts";
import { lock, unlock } from "../../memory/lock.ts";
import { beginMethod, checkReceiver } from "../../receivers.ts";
import { now } from "../../scheduler/clock.ts";
import { enlist, enlistFirst, freeWait, takeWaiter } from "../../scheduler/wait-list.ts";
import { Gate } from "./gate.ts";
import { IS_LOCKED, Mutex, PARK, RELEASE } from "./mutex.ts";
import { isStarving, newLockWait, noteHolder, wakeLocker } from "./mutex-record.ts";
import { defineSync, misuse } from "./sync-handle.ts";

/** How many readers hold it, or WRITER. Guarded by the record's lock. */
const HOLDERS = Channel.Own;
const WRITER = -1;
/** Set while a writer is on its way to try again. Guarded likewise. */
const IS_WRITER_WOKEN = Channel.Own + 1;

function isOpenToReaders(record: number): boolean {
  return words[record + HOLDERS] !== WRITER && words[record + Channel.Senders] + words[record + IS_WRITER_WOKEN] === 0;
}

const reading = new Gate("sync.RWMutex.readLock", (record) => {
  if (!isOpenToReaders(record)) return false;
  words[record + HOLDERS]++;
  return true;
});

function enterAsWriter(record: number): boolean {
  if (words[record + HOLDERS] !== 0) return false;
  words[record + HOLDERS] = WRITER;
  return true;
}

function admitReaders(record: number): number[] {
  const readers = takeAllWaiters(record + Channel.Receivers);
  words[record + HOLDERS] += readers.length;
  return readers;
}

/** Gives up one hold. @returns False if there is none of that kind. */
function leave(mutex: RWMutex, isWriter: boolean): boolean {
  const record = mutex.address;
  lock(record + Channel.Lock);
  const isHeld = isWriter ? words[record + HOLDERS] === WRITER : words[record + HOLDERS] > 0;
  if (isHeld) words[record + HOLDERS] += isWriter ? 1 : -1;
  const readers = isHeld && isWriter && words[record + Channel.Receivers] !== 0 ? admitReaders(record) : undefined;
  const isFree = words[record + HOLDERS] === 0 && words[record + IS_WRITER_WOKEN] === 0;
  const writer = isFree ? takeWaiter(record + Channel.Senders) : 0;
  const isGiven = writer !== 0 && isStarving(record, writer, now()) && enterAsWriter(record);
  if (writer !== 0 && !isGiven) words[record + IS_WRITER_WOKEN] = 1;
  unlock(record + Channel.Lock);
  if (readers !== undefined) wakeAll(readers);
  if (writer !== 0) wakeLocker(mutex, writer, isGiven);
  return isHeld;
}

export class RWMutex extends Mutex {
  readLock(options?: WaitOptions): Promise<void> {
    beginMethod(this instanceof RWMutex, "mutex");
    return reading.promise(this, options);
  }

  readUnlock(): void {
    beginMethod(this instanceof RWMutex, "mutex");
    if (leave(this, false)) return;
    throw misuse("readUnlock() of an RWMutex that has no reader. Call it once per `await readLock()`.");
  }

  override tryLock(): boolean {
    beginMethod(this instanceof RWMutex, "mutex");
    lock(this.address + Channel.Lock);
    const hasEntered = enterAsWriter(this.address);
    unlock(this.address + Channel.Lock);
    if (hasEntered) noteHolder(this.address, running.g);
    return hasEntered;
  }

  override [PARK](g: number, isRetry: boolean): boolean {
    const { address } = this;
    const node = newLockWait(g, address, isRetry);
    lock(address + Channel.Lock);
    if (isRetry) words[address + IS_WRITER_WOKEN] = 0;
    const mustWait = !enterAsWriter(address);
    if (mustWait) (isRetry ? enlistFirst : enlist)(address + Channel.Senders, node);
    unlock(address + Channel.Lock);
    if (mustWait) return true;
    freeWait(node);
    noteHolder(address, g);
    return false;
  }

  override [RELEASE](): boolean {
    return leave(this, true);
  }

  override [IS_LOCKED](): boolean {
    return words[this.address + HOLDERS] === WRITER;
  }
}

giveTwin(RWMutex.prototype.readLock, (use: Use, mutex: RWMutex, options?: WaitOptions) => {
  checkReceiver(mutex instanceof RWMutex, "mutex");
  return reading.wait(use, mutex, options);
});

admitAfterLeaving(HandleKind.RWMutex, (record) => (isOpenToReaders(record) ? admitReaders(record) : []));
defineSync(HandleKind.RWMutex, RWMutex, destroyAfterWaiters);

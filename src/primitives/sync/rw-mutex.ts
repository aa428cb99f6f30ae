/**
 * Readers wait among the record's receivers, and writers among its senders. As in Go, a waiting writer holds up new
 * readers, and a writer's unlock lets in every waiting reader before the next writer. So neither side starves.
 */
import type { Use } from "../../abi.ts";
import type { WaitOptions } from "../../execution/promises.ts";
import { running } from "../../execution/running.ts";
import { giveTwin } from "../../execution/twins.ts";
import { admitAfterLeaving } from "../../execution/unpark.ts";
import { parkUnless, takeAllWaiters, wakeAll } from "../../execution/waitable.ts";
import { words } from "../../memory/arena.ts";
import { Channel, HandleKind, Wait } from "../../memory/layout.ts";
import { lock, unlock } from "../../memory/lock.ts";
import { takeWaiter } from "../../scheduler/wait-list.ts";
import { Gate } from "./gate.ts";
import { IS_LOCKED, Mutex, PARK, RELEASE } from "./mutex.ts";
import { noteHolder } from "./mutex-record.ts";
import { defineSync, misuse } from "./sync-handle.ts";

/** How many readers hold it, or WRITER. Guarded by the record's lock. */
const HOLDERS = Channel.Buffer;
const WRITER = -1;

function isOpenToReaders(record: number): boolean {
  return words[record + HOLDERS] !== WRITER && words[record + Channel.Senders] === 0;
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

function admitWriter(record: number): number {
  const node = takeWaiter(record + Channel.Senders);
  noteHolder(record, words[node + Wait.Owner]);
  return node;
}

/** Gives up one hold. @returns False if there is none of that kind. */
function leave(record: number, isWriter: boolean): boolean {
  let admitted: number[] | undefined;
  lock(record + Channel.Lock);
  const isHeld = isWriter ? words[record + HOLDERS] === WRITER : words[record + HOLDERS] > 0;
  if (isHeld) {
    words[record + HOLDERS] += isWriter ? 1 : -1;
    if (isWriter && words[record + Channel.Receivers] !== 0) admitted = admitReaders(record);
    else if (words[record + Channel.Senders] !== 0 && enterAsWriter(record)) admitted = [admitWriter(record)];
  }
  unlock(record + Channel.Lock);
  if (admitted !== undefined) wakeAll(admitted);
  return isHeld;
}

export class RWMutex extends Mutex {
  readLock(options?: WaitOptions): Promise<void> {
    return reading.promise(this, options);
  }

  readUnlock(): void {
    if (leave(this.address, false)) return;
    throw misuse("readUnlock() of an RWMutex that has no reader. Call it once per `await readLock()`.");
  }

  override tryLock(): boolean {
    lock(this.address + Channel.Lock);
    const hasEntered = enterAsWriter(this.address);
    unlock(this.address + Channel.Lock);
    if (hasEntered) noteHolder(this.address, running.g);
    return hasEntered;
  }

  override [PARK](g: number): boolean {
    if (parkUnless(g, this.address + Channel.Senders, enterAsWriter)) return true;
    noteHolder(this.address, g);
    return false;
  }

  override [RELEASE](): boolean {
    return leave(this.address, true);
  }

  override [IS_LOCKED](): boolean {
    return words[this.address + HOLDERS] === WRITER;
  }
}

giveTwin(RWMutex.prototype.readLock, (use: Use, mutex: RWMutex, options?: WaitOptions) =>
  reading.wait(use, mutex, options),
);

admitAfterLeaving(HandleKind.RWMutex, (record) => (isOpenToReaders(record) ? admitReaders(record) : []));
defineSync(HandleKind.RWMutex, RWMutex);

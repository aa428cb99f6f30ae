/** Moving an ArrayBuffer to another thread. Nothing is detached until the whole message has been written. */
import { types } from "node:util";
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { noteRelief } from "../memory/pressure.ts";
import { release } from "./handles.ts";
import { deposit, keeper, newKeptRecord } from "./kept.ts";
import { checkWritable } from "./snapshots.ts";

/** A smaller buffer is copied and then detached, which is quicker than a trip through the keeper. */
const MIN_MOVED_BYTES = 64 * 1024;

const marked = new WeakSet<object>();
let hasMarked = false;

export function transfer<T extends ArrayBuffer | ArrayBufferView>(value: T): T {
  const buffer = ArrayBuffer.isView(value) ? value.buffer : value;
  if (!types.isAnyArrayBuffer(buffer))
    throw badArgument("transfer() takes an ArrayBuffer, a typed array, a Buffer or a DataView", value);
  if (types.isSharedArrayBuffer(buffer) || value.byteLength !== buffer.byteLength) return value;
  checkWritable(value);
  marked.add(checkWritable(buffer));
  hasMarked = true;
  return value;
}

export function isMarked(buffer: ArrayBuffer): boolean {
  return marked.has(buffer);
}

/** Node's pool of small Buffers and WebAssembly's memory cannot be detached. They give a copy. */
function takeBytes(buffer: ArrayBuffer): ArrayBuffer {
  marked.delete(buffer);
  try {
    return structuredClone(buffer, { transfer: [buffer] });
  } catch {
    return buffer.slice(0);
  }
}

/** The marked buffers of one message. */
export class Transfers {
  /** Whether a receiver may get the message long before `complete`. Then all its buffers are copied. */
  private readonly mayWait: boolean;
  /** Each with the record that it moves by, or 0 if it was copied. */
  private readonly buffers: [ArrayBuffer, number][] = [];

  constructor(mayWait: boolean) {
    this.mayWait = mayWait;
  }

  /** @returns The record that will stand for it, or 0 if it is to be copied. */
  add(buffer: ArrayBuffer): number {
    const record = this.mayWait || buffer.byteLength < MIN_MOVED_BYTES ? 0 : newKeptRecord();
    this.buffers.push([buffer, record]);
    return record;
  }

  get isEmpty(): boolean {
    return this.buffers.length === 0;
  }

  /** The message has gone: the sender loses its buffers. */
  complete(): void {
    for (const [buffer, record] of this.buffers) {
      const bytes = takeBytes(buffer);
      if (record !== 0) deposit(record, bytes);
    }
    this.abandon();
  }

  abandon(): void {
    for (const [, record] of this.buffers.splice(0)) if (record !== 0) release(record);
  }
}

/** What becomes of marked buffers: they move with the message, are copied like any other, or wait for the caller. */
export type Moves = "now" | "never" | Transfers;

/** For a send that may not happen. Pass the result to `writeSlot`, and complete it if the send does. */
export function postponeTransfers(mayWait: boolean): Transfers | undefined {
  return hasMarked ? new Transfers(mayWait) : undefined;
}

export function afterSending(sent: Promise<void>, transfers: Transfers | undefined): Promise<void> {
  return transfers === undefined || transfers.isEmpty ? sent : sent.then(() => transfers.complete());
}

/** How many moved buffers this thread has taken. A payload that held one cannot be read again. */
export const moved = { taken: 0 };

export function receiveMoved(record: number): ArrayBuffer {
  const buffer = keeper.fetch(record) as ArrayBuffer | undefined;
  if (buffer === undefined) {
    throw new GoError(
      "ERR_GO_UNSENDABLE",
      "This value holds a transferred buffer, which another receiver has already taken. " +
        "Leave out transfer(), or use a shared() array.",
    );
  }
  moved.taken++;
  noteRelief(buffer.byteLength);
  return buffer;
}

/**
 * SharedArrayBuffers as handles. Only a message port can carry one, and a channel's receiver is unknown at the
 * send, so a buffer goes to the keepers at its first crossing and is fetched from them on demand.
 */
import { free } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { add, load, store } from "../memory/atomics.ts";
import { HandleKind } from "../memory/layout.ts";
import { notePressure } from "../memory/pressure.ts";
import { defineHandleType, newRecord, track } from "./handles.ts";

/** 0 while the buffer is in use; then how many keepers still hold it. */
const KEEPERS_LEFT = 2;
const RECORD_SIZE = 4;
const KEEPERS = 2;

export interface BufferTransport {
  deposit(address: number, buffer: SharedArrayBuffer): void;
  /** @returns A new wrapper, which nothing else on this thread refers to. */
  fetch(address: number): SharedArrayBuffer;
  retire(address: number): void;
}

const addresses = new WeakMap<SharedArrayBuffer, number>();
let transport: BufferTransport;

export function useBufferTransport(chosen: BufferTransport): void {
  transport = chosen;
  defineHandleType(HandleKind.SharedBuffer, {
    open(address: number): SharedArrayBuffer {
      const buffer = transport.fetch(address);
      addresses.set(buffer, address);
      return buffer;
    },
    destroy(address: number): void {
      store(address + KEEPERS_LEFT, KEEPERS);
      transport.retire(address);
    },
  });
}

export function addressOfBuffer(buffer: SharedArrayBuffer): number {
  let address = addresses.get(buffer);
  if (address === undefined) {
    address = newRecord(HandleKind.SharedBuffer, RECORD_SIZE);
    words[address + KEEPERS_LEFT] = 0;
    addresses.set(track(address, buffer), address);
    transport.deposit(address, buffer);
    notePressure(buffer.byteLength);
  }
  return address;
}

/** For a keeper that holds the buffer. The address is reused only after both keepers have let go. */
export function letGoIfRetired(address: number): boolean {
  if (load(address + KEEPERS_LEFT) === 0) return false;
  if (add(address + KEEPERS_LEFT, -1) === 1) free(address, RECORD_SIZE);
  return true;
}

/**
 * What only a message port can carry: SharedArrayBuffers, Node's cloneable objects and transferred buffers. A channel's
 * receiver is unknown at the send, so each goes to the keeper, and a payload holds a counted record to fetch it by.
 */
import { free } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { HandleKind } from "../memory/layout.ts";
import { notePressure } from "../memory/pressure.ts";
import { defineHandleType, newRecord, track } from "./handles.ts";

export const enum KeptField {
  /** Whether the keeper has been sent the object. It is then the keeper that frees the record. The sender. */
  IsDeposited = 2,
  /** Advances with each reply about it. The keeper. */
  Replies = 3,
  Size = 4,
}

export interface Keeper {
  /** An ArrayBuffer is moved, and so can be fetched only once. Anything else is cloned. */
  deposit(address: number, object: object): void;
  /** @returns An object that nothing else on this thread refers to. */
  fetch(address: number): object | undefined;
  retire(address: number): void;
}

/** Their state never changes, or is shared by all clones. Others, such as a Hash, clone into something hollow. */
const CLONEABLE =
  /^(Blob|File|(Secret|Public|Private)KeyObject|CryptoKey|X509Certificate|BlockList|SocketAddress|RecordableHistogram|Module|Memory)$/;
/** A guess at the memory behind one of those. */
const NATIVE_BYTES = 1024;

const addresses = new WeakMap<object, number>();
export let keeper: Keeper;

export function useKeeper(chosen: Keeper): void {
  keeper = chosen;
}

defineHandleType(HandleKind.SharedBuffer, {
  open(address: number): object {
    const object = keeper.fetch(address) as object;
    addresses.set(object, address);
    return object;
  },
  destroy(address: number): void {
    if (words[address + KeptField.IsDeposited] === 0) free(address, KeptField.Size);
    else keeper.retire(address);
  },
  addressOf: (value) => addresses.get(value) ?? (clonesWhole(value) ? addressOfKept(value) : undefined),
});

function clonesWhole(value: object): boolean {
  if (!CLONEABLE.test(value.constructor?.name)) return false;
  try {
    const clone = structuredClone(value);
    return clone.constructor === value.constructor && Object.keys(value).every((key) => key in clone);
  } catch {
    // Such as a Blob that reads from a file, or WebAssembly memory that is not shared.
    return false;
  }
}

/** The caller owns the one reference. */
export function newKeptRecord(): number {
  const address = newRecord(HandleKind.SharedBuffer, KeptField.Size);
  words[address + KeptField.IsDeposited] = 0;
  return address;
}

export function deposit(address: number, object: { byteLength?: number; size?: number }): void {
  notePressure(object.byteLength ?? object.size ?? NATIVE_BYTES);
  keeper.deposit(address, object);
  words[address + KeptField.IsDeposited] = 1;
}

export function addressOfKept(object: object): number {
  let address = addresses.get(object);
  if (address === undefined) {
    address = newKeptRecord();
    addresses.set(track(address, object), address);
    deposit(address, object);
  }
  return address;
}

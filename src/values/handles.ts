/**
 * Records that several threads share, and that nobody frees by hand. One reference is held by each slot or payload
 * that names the record, and one by each thread's wrapper until it is collected. A thread has at most one live
 * wrapper per record, so `===` works.
 */
import { allocate } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { add } from "../memory/atomics.ts";
import { Counted, type HandleKind } from "../memory/layout.ts";

export class Handle {
  declare readonly address: number;

  constructor(address: number) {
    this.address = address;
  }
}

interface HandleType {
  /** Makes this thread's wrapper. */
  open(address: number): object;
  destroy(address: number): void;
}

const types: HandleType[] = [];

/** Wrappers by address. Records of one size are allocated side by side, so pages beat a hash table. */
const PAGE_BITS = 11;
/** The smallest block has four words. */
const RECORD_BITS = 2;
const pages = new Map<number, (WeakRef<object> | undefined)[]>();

function pageOf(address: number): (WeakRef<object> | undefined)[] {
  let page = pages.get(address >> PAGE_BITS);
  if (page === undefined) {
    page = new Array(1 << (PAGE_BITS - RECORD_BITS));
    pages.set(address >> PAGE_BITS, page);
  }
  return page;
}

function entryOf(address: number): number {
  return (address & ((1 << PAGE_BITS) - 1)) >> RECORD_BITS;
}

/** A WeakRef is slow to read, so recent wrappers are also held strongly. */
const CACHE_BITS = 8;
const cachedAddresses = new Int32Array(1 << CACHE_BITS);
const cachedWrappers: (object | undefined)[] = Array.from(cachedAddresses, () => undefined);

const finalizer = new FinalizationRegistry<number>((address) => {
  // A newer wrapper, with a reference of its own, may have taken the entry.
  if (pageOf(address)[entryOf(address)]?.deref() === undefined) pageOf(address)[entryOf(address)] = undefined;
  release(address);
});

export function defineHandleType(kind: HandleKind, type: HandleType): void {
  types[kind] = type;
}

/** The caller owns the one reference, and passes it to `track`. */
export function newRecord(kind: HandleKind, size: number): number {
  const address = allocate(size);
  words[address + Counted.References] = 1;
  words[address + Counted.Kind] = kind;
  return address;
}

export function retain(address: number): void {
  add(address + Counted.References, 1);
}

/** Destroying one record can release others, in a chain of any length, so this must not recurse. */
const dying: number[] = [];

export function release(address: number): void {
  if (add(address + Counted.References, -1) !== 1 || dying.push(address) > 1) return;
  for (const record of dying) types[words[record + Counted.Kind]].destroy(record);
  dying.length = 0;
}

function cacheIndex(address: number): number {
  return Math.imul(address, 0x9e3779b1) >>> (32 - CACHE_BITS);
}

function cache(address: number, wrapper: object): void {
  const index = cacheIndex(address);
  cachedAddresses[index] = address;
  cachedWrappers[index] = wrapper;
}

/** Ties one reference to the life of `wrapper`. */
export function track<T extends object>(address: number, wrapper: T): T {
  pageOf(address)[entryOf(address)] = new WeakRef(wrapper);
  finalizer.register(wrapper, address);
  cache(address, wrapper);
  return wrapper;
}

/** The caller holds a reference, and keeps it. */
export function wrapperOf(address: number): object {
  const index = cacheIndex(address);
  return cachedAddresses[index] === address ? (cachedWrappers[index] as object) : findWrapper(address);
}

export function isCachedWrapper(address: number, value: unknown): boolean {
  const index = cacheIndex(address);
  return typeof value === "object" && cachedWrappers[index] === value && cachedAddresses[index] === address;
}

function findWrapper(address: number): object {
  const known = pageOf(address)[entryOf(address)]?.deref();
  if (known !== undefined) {
    cache(address, known);
    return known;
  }
  const wrapper = types[words[address + Counted.Kind]].open(address);
  retain(address);
  return track(address, wrapper);
}

export function dropCachedWrappers(): void {
  cachedAddresses.fill(0);
  cachedWrappers.fill(undefined);
}

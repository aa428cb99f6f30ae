/**
 * Power-of-two blocks. Each thread keeps up to two batches of free small blocks per size, so most calls touch
 * no shared word. Any thread may free any block. Blocks are not zeroed. Small ones are aligned to their size.
 *
 * A free block's first word links it within its batch; the second word of a batch's first block links batches.
 */
import { GoError } from "../errors.ts";
import { arena, words } from "./arena.ts";
import { self } from "./counters.ts";
import { G, GOROUTINE_PAGES, HEAP_START, Pool, Root, Thread, Wait } from "./layout.ts";
import { lock, unlock } from "./lock.ts";
import { notePressure } from "./pressure.ts";

const BATCH_CLASS = 11;
export const MAX_BLOCK_WORDS = 2 ** 28;

const ORDINARY_LIMIT = words.length - (words.length >> 4);
let limit = ORDINARY_LIMIT;

const CLASSES = 32;

function cacheRow(row: number): Int32Array {
  return new Int32Array(arena, 4 * (self + Thread.FreeBlocks + row * CLASSES), CLASSES);
}

const current = cacheRow(0);
const currentLength = cacheRow(1);
const spare = cacheRow(2);

/** The two classes that are too small to use stand for the pools. */
const SIZES = Int32Array.from(current, (_, sizeClass) => [G.Size, Wait.Size][sizeClass] ?? 1 << sizeClass);
const BATCH_LENGTHS = SIZES.map((size) => Math.max((1 << BATCH_CLASS) / size, 1));

function classOf(size: number): number {
  return 32 - Math.clz32((size - 1) | 3);
}

/** How many words a request for `size` really gets. */
export function blockSize(size: number): number {
  return 1 << classOf(size);
}

/** `size` is at most MAX_BLOCK_WORDS. Never call this under a channel's lock: it can throw. */
export function allocate(size: number): number {
  return allocateIn(classOf(size));
}

export function allocateIn(sizeClass: Pool | number): number {
  const block = current[sizeClass] || refill(sizeClass);
  current[sizeClass] = words[block];
  currentLength[sizeClass]--;
  return block;
}

/** Every G record there has been, free ones too. */
export function* goroutineRecords(): Generator<number> {
  for (let page = HEAP_START; page < HEAP_START + words[Root.HeapTop]; page += 1 << BATCH_CLASS) {
    if (words[GOROUTINE_PAGES + (page >> BATCH_CLASS)] === 0) continue;
    for (let i = 0; i < BATCH_LENGTHS[Pool.Goroutines]; i++) yield page + i * G.Size;
  }
}

/** For run queues, which cannot refuse a goroutine. Each takes a sixteenth of what its record does. */
export function allocateFromReserve(size: number): number {
  limit = words.length;
  const block = allocate(size);
  limit = ORDINARY_LIMIT;
  return block;
}

export function free(block: number, size: number): void {
  freeIn(block, classOf(size));
}

export function freeIn(block: number, sizeClass: Pool | number): void {
  if (sizeClass >= BATCH_CLASS || currentLength[sizeClass] === BATCH_LENGTHS[sizeClass]) {
    freeSlowly(block, sizeClass);
    return;
  }
  words[block] = current[sizeClass];
  current[sizeClass] = block;
  currentLength[sizeClass]++;
}

function freeSlowly(block: number, sizeClass: number): void {
  words[block] = 0;
  if (sizeClass >= BATCH_CLASS) {
    returnBatch(block, sizeClass);
    return;
  }
  if (spare[sizeClass] !== 0) returnBatch(spare[sizeClass], sizeClass);
  spare[sizeClass] = current[sizeClass];
  current[sizeClass] = block;
  currentLength[sizeClass] = 1;
}

function returnBatch(batch: number, sizeClass: number): void {
  lock(Root.HeapLock);
  words[batch + 1] = words[Root.FreeLists + sizeClass];
  words[Root.FreeLists + sizeClass] = batch;
  unlock(Root.HeapLock);
}

function refill(sizeClass: number): number {
  const batch = spare[sizeClass] || takeBatch(sizeClass) || carveBatch(sizeClass);
  spare[sizeClass] = 0;
  currentLength[sizeClass] = BATCH_LENGTHS[sizeClass];
  return batch;
}

function takeBatch(sizeClass: number): number {
  if (words[Root.FreeLists + sizeClass] === 0) return 0;
  lock(Root.HeapLock);
  const batch = words[Root.FreeLists + sizeClass];
  if (batch !== 0) words[Root.FreeLists + sizeClass] = words[batch + 1];
  unlock(Root.HeapLock);
  return batch;
}

function carveBatch(sizeClass: number): number {
  const size = SIZES[sizeClass];
  const total = size * BATCH_LENGTHS[sizeClass];
  lock(Root.HeapLock);
  const batch = HEAP_START + words[Root.HeapTop];
  const fits = batch + total <= limit;
  if (fits) words[Root.HeapTop] += total;
  unlock(Root.HeapLock);
  notePressure(total * 4);
  if (!fits) {
    throw new GoError(
      "ERR_GO_LIMIT",
      `The ${limit / 2 ** 18} MiB of memory for goroutines, channels and messages in flight are used up. ` +
        "Start fewer goroutines at once, use smaller channel buffers, or keep large data in shared() arrays.",
    );
  }
  if (sizeClass === Pool.Goroutines) words[GOROUTINE_PAGES + (batch >> BATCH_CLASS)] = 1;
  const last = batch + total - size;
  for (let block = batch; block < last; block += size) words[block] = block + size;
  words[last] = 0;
  return batch;
}

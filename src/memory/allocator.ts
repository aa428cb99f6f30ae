/**
 * Small blocks are powers of two, cut from a page at a time: a batch. Each thread keeps up to two batches of free
 * blocks per size, so most calls touch no shared word. Larger blocks are runs of pages. Any thread may free any block.
 * Blocks are not zeroed. They are aligned to their size, or to a page.
 *
 * A free block's first word links it within its batch; the second word of a batch's first block links batches.
 */
import { GoError } from "../errors.ts";
import { arena, words } from "./arena.ts";
import { self } from "./counters.ts";
import { G, HEAP_START, Pool, Root, Thread, Wait } from "./layout.ts";
import { lock, unlock } from "./lock.ts";
import { entryOf, extendHeap, freeRun, heapTop, PAGE, PAGE_BITS, takeRun, unusedWords } from "./pages.ts";
import { notePressure, noteRelief, pressureHooks } from "./pressure.ts";

const MAX_SMALL = PAGE / 2;
export const MAX_BLOCK_WORDS = 2 ** 28;

/** How many 256ths of the arena an allocation must leave unused, so that more important ones still succeed. */
export const enum Headroom {
  /** Run queues cannot refuse a goroutine. Each takes a sixteenth of what its record does. */
  Queue = 0,
  /** An error may have to report that the rest is full. */
  Error = 15,
  Ordinary = 16,
  /** Channels and what is sent on them leave room for the goroutines that will drain them. */
  Traffic = 20,
}

let headroom = Headroom.Ordinary;

const CLASSES = 32;
const FIRST_SIZE_CLASS = 2;
/** Before the heap grows past a multiple of this, free small blocks are merged into pages. */
const MERGE_STEP = 2 ** 24;
const RUNS_TRIED = 8;

function cacheRow(row: number): Int32Array {
  return new Int32Array(arena, 4 * (self + Thread.FreeBlocks + row * CLASSES), CLASSES);
}

const current = cacheRow(0);
const currentLength = cacheRow(1);
const spare = cacheRow(2);

/** The two classes that are too small to use stand for the pools. */
const SIZES = Int32Array.from(current, (_, sizeClass) => [G.Size, Wait.Size][sizeClass] ?? 1 << sizeClass);
const BATCH_LENGTHS = SIZES.map((size) => PAGE / size);

function classOf(size: number): number {
  return 32 - Math.clz32((size - 1) | 3);
}

/** How many words a request for `size` really gets. */
export function blockSize(size: number): number {
  return size > MAX_SMALL ? (size + PAGE - 1) & -PAGE : 1 << classOf(size);
}

/** `size` is at most MAX_BLOCK_WORDS. Never call this under a channel's lock: it can throw. */
export function allocate(size: number): number {
  return size > MAX_SMALL ? takePages(blockSize(size)) : allocateIn(classOf(size));
}

/** For a caller that holds no lock. Before it refuses, it has every thread let go of the handles that it dropped. */
export function allocateOrCollect(size: number, leaving: Headroom): number {
  const sizeClass = classOf(size);
  // The cache is always empty for large sizes.
  return current[sizeClass] !== 0 ? allocateIn(sizeClass) : allocateTwice(size, leaving);
}

function allocateTwice(size: number, leaving: Headroom): number {
  try {
    return allocateLeaving(size, leaving);
  } catch {
    pressureHooks.collectEverywhere();
    return allocateLeaving(size, leaving);
  }
}

function allocateLeaving(size: number, leaving: Headroom): number {
  headroom = leaving;
  try {
    return allocate(size);
  } finally {
    headroom = Headroom.Ordinary;
  }
}

export function allocateIn(sizeClass: Pool | number): number {
  const block = current[sizeClass] || refill(sizeClass);
  current[sizeClass] = words[block];
  currentLength[sizeClass]--;
  return block;
}

/** Every G record there has been, free ones too. */
export function* goroutineRecords(): Generator<number> {
  for (let page = HEAP_START; page < heapTop(); page += PAGE) {
    if (words[entryOf(page)] !== 1) continue;
    for (let i = 0; i < BATCH_LENGTHS[Pool.Goroutines]; i++) yield page + i * G.Size;
  }
}

/** For run queues. */
export function allocateFromReserve(size: number): number {
  return allocateLeaving(size, Headroom.Queue);
}

export function free(block: number, size: number): void {
  if (size > MAX_SMALL) returnPages(block, blockSize(size));
  else freeIn(block, classOf(size));
}

export function freeIn(block: number, sizeClass: Pool | number): void {
  if (currentLength[sizeClass] === BATCH_LENGTHS[sizeClass]) {
    freeSlowly(block, sizeClass);
    return;
  }
  words[block] = current[sizeClass];
  current[sizeClass] = block;
  currentLength[sizeClass]++;
}

function freeSlowly(block: number, sizeClass: number): void {
  words[block] = 0;
  if (spare[sizeClass] !== 0) {
    returnBatch(spare[sizeClass], sizeClass);
    noteRelief(4 * PAGE);
  }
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
  if (batch !== 0) notePressure(4 * PAGE);
  return batch;
}

function carveBatch(sizeClass: number): number {
  const size = SIZES[sizeClass];
  const batch = takePages(PAGE);
  if (sizeClass === Pool.Goroutines) {
    // The page may have held anything, and a dump reads records that were never used.
    words.fill(0, batch, batch + PAGE);
    words[entryOf(batch)] = 1;
  }
  const last = batch + PAGE - size;
  for (let block = batch; block < last; block += size) words[block] = block + size;
  words[last] = 0;
  return batch;
}

/** @returns 0 if there is no room below `limit`. */
function findPages(size: number, patience: number, limit: number): number {
  lock(Root.HeapLock);
  const hasRoom = unusedWords() - size >= headroom * (words.length >> 8);
  const run = hasRoom ? takeRun(size, patience) || extendHeap(size, Math.min(limit, words.length)) : 0;
  unlock(Root.HeapLock);
  return run;
}

function takePages(size: number): number {
  let run = findPages(size, RUNS_TRIED, (heapTop() + MERGE_STEP - 1) & -MERGE_STEP);
  if (run === 0) {
    for (let sizeClass = FIRST_SIZE_CLASS; sizeClass < PAGE_BITS; sizeClass++) mergeIntoPages(sizeClass);
    run = findPages(size, Number.POSITIVE_INFINITY, words.length);
  }
  if (run === 0) {
    throw new GoError(
      "ERR_GO_LIMIT",
      `The ${words.length / 2 ** 18} MiB of memory for goroutines, channels and messages in flight are used up. ` +
        "Start fewer goroutines at once, use smaller channel buffers, or keep large data in shared() arrays.",
    );
  }
  notePressure(4 * size);
  return run;
}

function returnPages(run: number, size: number): void {
  lock(Root.HeapLock);
  freeRun(run, size);
  unlock(Root.HeapLock);
  noteRelief(4 * size);
}

/** `visit` may overwrite the block. */
function forEachBlock(firstBatch: number, visit: (block: number) => void): void {
  for (let batch = firstBatch, nextBatch = 0; batch !== 0; batch = nextBatch) {
    nextBatch = words[batch + 1];
    for (let block = batch, next = 0; block !== 0; block = next) {
      next = words[block];
      visit(block);
    }
  }
}

/** Frees each page whose blocks are all in the shared list. Those are whole batches, so the rest are too. */
function mergeIntoPages(sizeClass: number): void {
  lock(Root.HeapLock);
  const batches = words[Root.FreeLists + sizeClass];
  words[Root.FreeLists + sizeClass] = 0;
  unlock(Root.HeapLock);
  if (batches === 0) return;
  const freeBlocks = new Uint16Array(heapTop() >> PAGE_BITS);
  forEachBlock(batches, (block) => freeBlocks[block >> PAGE_BITS]++);
  let batch = 0;
  let length = 0;
  forEachBlock(batches, (block) => {
    if (freeBlocks[block >> PAGE_BITS] === BATCH_LENGTHS[sizeClass]) return;
    words[block] = batch;
    batch = block;
    if (++length % BATCH_LENGTHS[sizeClass] !== 0) return;
    returnBatch(batch, sizeClass);
    batch = 0;
  });
  lock(Root.HeapLock);
  for (let page = 0; page < freeBlocks.length; page++) {
    if (freeBlocks[page] === BATCH_LENGTHS[sizeClass]) freeRun(page << PAGE_BITS, PAGE);
  }
  unlock(Root.HeapLock);
}

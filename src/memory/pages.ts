/**
 * The heap, as runs of 8 KiB pages. A freed run merges with its free neighbours, so what one size gave back serves
 * any other. Free runs are listed by the power of two below their length, and linked through their first two words.
 *
 * The page table has minus its length at both ends of a free run, and nothing negative at the ends of one in use.
 * Everything here needs the heap's lock.
 */
import { words } from "./arena.ts";
import { HEAP_START, PAGE_TABLE, Root } from "./layout.ts";

export const PAGE_BITS = 11;
export const PAGE: number = 1 << PAGE_BITS;

const NEXT = 0;
const PREVIOUS = 1;
const LAST_LIST = Root.FreeLists + 30;
/** The words in all free runs. No run is long enough to need this head. */
const FREE_WORDS = Root.FreeLists + 31;

/** The address of the page table's entry for the page that holds `address`. */
export function entryOf(address: number): number {
  return PAGE_TABLE + (address >> PAGE_BITS);
}

export function heapTop(): number {
  return HEAP_START + words[Root.HeapTop];
}

/** In free runs and above the top. */
export function unusedWords(): number {
  return words.length - heapTop() + words[FREE_WORDS];
}

function listOf(size: number): number {
  return Root.FreeLists + 31 - Math.clz32(size);
}

/** Of the free run that begins or ends in the page of `address`; otherwise 0. */
function freeSizeAt(address: number): number {
  return Math.max(-words[entryOf(address)], 0);
}

function markEnds(run: number, size: number, mark: number): void {
  words[entryOf(run)] = mark;
  words[entryOf(run + size - 1)] = mark;
}

function list(run: number, size: number): void {
  const next = words[listOf(size)];
  words[run + NEXT] = next;
  words[run + PREVIOUS] = 0;
  if (next !== 0) words[next + PREVIOUS] = run;
  words[listOf(size)] = run;
  words[FREE_WORDS] += size;
  markEnds(run, size, -size);
}

function unlist(run: number, size: number): void {
  const next = words[run + NEXT];
  const previous = words[run + PREVIOUS];
  words[previous === 0 ? listOf(size) : previous + NEXT] = next;
  if (next !== 0) words[next + PREVIOUS] = previous;
  words[FREE_WORDS] -= size;
  markEnds(run, size, 0);
}

/** Looks at up to `patience` runs that may be too short, and then at the lists whose runs cannot be. */
function findRun(size: number, patience: number): number {
  let run = words[listOf(size)];
  for (let left = patience; run !== 0 && left > 0; left--, run = words[run + NEXT]) {
    if (freeSizeAt(run) >= size) return run;
  }
  for (let longer = listOf(size) + 1; longer <= LAST_LIST; longer++) if (words[longer] !== 0) return words[longer];
  return 0;
}

/** `size` is a whole number of pages. @returns 0 if no free run has room. */
export function takeRun(size: number, patience: number): number {
  const run = findRun(size, patience);
  if (run === 0) return 0;
  const found = freeSizeAt(run);
  unlist(run, found);
  if (found > size) list(run + size, found - size);
  markEnds(run, size, 0);
  return run;
}

/** Takes new pages, after any free run that ends at the top. @returns 0 if they would pass `limit`. */
export function extendHeap(size: number, limit: number): number {
  const spare = freeSizeAt(heapTop() - 1);
  const run = heapTop() - spare;
  if (run + size > limit) return 0;
  if (spare !== 0) unlist(run, spare);
  if (spare > size) list(run + size, spare - size);
  else words[Root.HeapTop] += size - spare;
  markEnds(run, size, 0);
  return run;
}

export function freeRun(run: number, size: number): void {
  const before = freeSizeAt(run - 1);
  const after = run + size < heapTop() ? freeSizeAt(run + size) : 0;
  if (before !== 0) unlist(run - before, before);
  if (after !== 0) unlist(run + size, after);
  list(run - before, before + size + after);
}

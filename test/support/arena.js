// The arena of the runtime in this process, for tests that must see or set what no API shows. Needs the hook.
import { setTimeout as nodeSleep } from "node:timers/promises";
import { stats } from "gosched";
import { G, Root, Thread, threadRecord, Wait } from "../../src/memory/layout.ts";

/** The runtime exports no view of its arena, but passes one to `Atomics`. */
function captureWords() {
  const { load } = Atomics;
  let captured;
  Atomics.load = (view, index) => {
    captured = view;
    return load(view, index);
  };
  stats();
  Atomics.load = load;
  return captured;
}

export const words = captureWords();

/** Of every thread there has been. */
export function threadRecords() {
  return Array.from({ length: words[Root.MachinesEnd] - 1 }, (_, index) => threadRecord(index + 1));
}

/** These follow the allocator and `ThreadState`. */
const PAGE = 2048;
const CLASSES = 32;
const SMALL_SIZES = [G.Size, Wait.Size, 4, 8, 16, 32, 64, 128, 256, 512, 1024];
const FREE_WORDS = Root.FreeLists + 31;
const RUNNING_STATES = [3, 4, 5, 6];

async function collectEverywhere() {
  const epoch = (Atomics.add(words, Root.CollectionEpoch, 1) + 1) | 0;
  const isBehind = (record) =>
    RUNNING_STATES.includes(words[record + Thread.State]) && ((words[record + Thread.CollectedEpoch] - epoch) | 0) < 0;
  do await nodeSleep(20);
  while (threadRecords().some(isBehind));
}

function freeWordsOf(size, sizeClass) {
  let free = 0;
  for (let batch = words[Root.FreeLists + sizeClass]; batch !== 0; batch = words[batch + 1]) free += PAGE;
  for (const record of threadRecords()) {
    const cache = record + Thread.FreeBlocks + sizeClass;
    free += size * words[cache + CLASSES] + PAGE * Math.sign(words[cache + 2 * CLASSES]);
  }
  return free;
}

/** For when no goroutine runs. What is still allocated once every thread has let go of the handles that it dropped. */
export async function arenaBytesInUse() {
  // The first breaks up cohorts of handles, and a freed record can hold others.
  for (let pass = 0; pass < 3; pass++) await collectEverywhere();
  const free = SMALL_SIZES.map(freeWordsOf).reduce((sum, each) => sum + each, words[FREE_WORDS]);
  return 4 * (words[Root.HeapTop] - free);
}

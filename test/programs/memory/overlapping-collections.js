// Usage: overlapping-collections.js <main|machine>. Shared memory grows enough for a second forced collection while
// that thread, whose heap is large, is still in the first. Nothing else wakes it afterwards.
import { setTimeout as nodeSleep } from "node:timers/promises";
import { go, shared, sleep } from "gosched";
import { Root, Thread, threadRecord } from "../../../src/memory/layout.ts";
import { words } from "../../support/arena.js";

const BYTES_PER_COLLECTION = 128 * 2 ** 20;
const [MAIN, MACHINE] = [1, 3];

function enlargeHeap() {
  globalThis.ballast = Array.from({ length: 2_000_000 }, (_, index) => ({ index }));
}

async function collectionsOf(thread, pause) {
  const collected = threadRecord(thread) + Thread.CollectedEpoch;
  do await pause(20);
  while (words[collected] !== words[Root.CollectionEpoch]);
  return words[collected];
}

async function askTwice(slowThread, pause) {
  const before = await collectionsOf(slowThread, pause);
  shared(Uint8Array, BYTES_PER_COLLECTION);
  await pause(10);
  shared(Uint8Array, BYTES_PER_COLLECTION);
  return (await collectionsOf(slowThread, pause)) - before;
}

if (process.argv[2] === "main") {
  enlargeHeap();
  console.log(await go(() => askTwice(MAIN, sleep)));
} else {
  await go(enlargeHeap);
  // By then it has stopped lingering, which would wake it once more.
  await nodeSleep(100);
  console.log(await askTwice(MACHINE, nodeSleep));
}

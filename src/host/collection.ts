/** Forced garbage collection, which lets go of handles when shared memory has grown. */
import { MAIN_THREAD, MONITOR_THREAD, words } from "../memory/arena.ts";
import { load, store, wait } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Root, Thread, threadRecord } from "../memory/layout.ts";
import { askForCollection, notePressure, pressureHooks } from "../memory/pressure.ts";
import { now } from "../scheduler/clock.ts";
import { machinesEnd } from "../scheduler/machines.ts";
import { ThreadState, wakeThread } from "../scheduler/threads.ts";
import { wrappers } from "../values/handles.ts";

/** A thread in a long native call cannot collect, and a refusal must not wait for it. */
const PATIENCE_MS = 500;

/** Wrappers outlive V8's minor collections, and it would let them pile up for a hundred megabytes per thread. */
const COHORTS_PER_COLLECTION = 2048;
/** A cohort takes about a third of this, so a large heap is not collected for the sake of a few. */
const HEAP_BYTES_PER_COHORT = 8192;

let gc: (() => void) | undefined;
let mostCohorts = COHORTS_PER_COLLECTION;

function collect(isMemoryShort: boolean): void {
  if (gc === undefined) {
    process.getBuiltinModule("node:v8").setFlagsFromString("--expose-gc");
    gc = process.getBuiltinModule("node:vm").runInNewContext("gc") as () => void;
  }
  wrappers.dropCache();
  gc();
  wrappers.sweep(isMemoryShort);
  mostCohorts = 2 * wrappers.count + COHORTS_PER_COLLECTION;
}

export function collectIfAsked(epoch: number = words[Root.CollectionEpoch]): void {
  if (epoch !== words[self + Thread.CollectedEpoch]) {
    collect(true);
    store(self + Thread.CollectedEpoch, epoch);
  } else if (wrappers.count > mostCohorts) {
    mostCohorts = process.getBuiltinModule("node:v8").getHeapStatistics().used_heap_size / HEAP_BYTES_PER_COHORT;
    if (wrappers.count > mostCohorts) collect(false);
  }
}

/** For a thread that has just started, and so has dropped no handles. */
export function skipPastCollections(): void {
  store(self + Thread.CollectedEpoch, load(Root.CollectionEpoch));
}

/** For a new SharedArrayBuffer. A loop that makes them may never reach the event loop. */
export function noteSharedMemory(bytes: number): void {
  notePressure(bytes);
  collectIfAsked();
}

function hasAllCollected(epoch: number): boolean {
  for (let thread = MAIN_THREAD; thread < machinesEnd(); thread++) {
    const state: ThreadState = load(threadRecord(thread) + Thread.State);
    const isRunning = state >= ThreadState.Awake && state !== ThreadState.Retired;
    if (isRunning && ((load(threadRecord(thread) + Thread.CollectedEpoch) - epoch) | 0) < 0) return false;
  }
  return true;
}

pressureHooks.announce = (): void => {
  wakeThread(MONITOR_THREAD);
};

function collectAndWait(deadline: number): void {
  // V8 keeps the targets of new WeakRefs until a microtask queue is drained. This context has an empty one of its own.
  process.getBuiltinModule("node:vm").runInNewContext("", {}, { microtaskMode: "afterEvaluate" });
  askForCollection();
  const epoch = load(Root.CollectionEpoch);
  for (collectIfAsked(); !hasAllCollected(epoch) && now() < deadline; collectIfAsked()) wait(Root.Still, 0, 1);
}

pressureHooks.collectEverywhere = (): void => {
  const deadline = now() + PATIENCE_MS;
  // The first breaks up the cohorts in which one live handle holds dead ones.
  collectAndWait(deadline);
  collectAndWait(deadline);
};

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

let collect: (() => void) | undefined;

export function collectIfAsked(): void {
  const epoch = words[Root.CollectionEpoch];
  if (epoch === words[self + Thread.CollectedEpoch]) return;
  if (collect === undefined) {
    process.getBuiltinModule("node:v8").setFlagsFromString("--expose-gc");
    collect = process.getBuiltinModule("node:vm").runInNewContext("gc") as () => void;
  }
  wrappers.dropCache();
  collect();
  wrappers.sweep();
  store(self + Thread.CollectedEpoch, epoch);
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
    if (isRunning && load(threadRecord(thread) + Thread.CollectedEpoch) < epoch) return false;
  }
  return true;
}

pressureHooks.announce = (): void => {
  wakeThread(MONITOR_THREAD);
};

pressureHooks.collectEverywhere = (): void => {
  // V8 keeps the targets of new WeakRefs until a microtask queue is drained. This context has an empty one of its own.
  process.getBuiltinModule("node:vm").runInNewContext("", {}, { microtaskMode: "afterEvaluate" });
  askForCollection();
  const epoch = load(Root.CollectionEpoch);
  const deadline = now() + PATIENCE_MS;
  for (collectIfAsked(); !hasAllCollected(epoch) && now() < deadline; collectIfAsked()) wait(Root.Still, 0, 1);
};

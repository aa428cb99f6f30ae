/** Giving back threads that are no longer needed. */

import { shutdownReason } from "../execution/cancellation.ts";
import { hasHeldResults } from "../execution/loop-turns.ts";
import { disposeThreadValues } from "../execution/per-thread.ts";
import { rejectListening } from "../execution/promises.ts";
import { FIRST_MACHINE, isInline, thisThread, words } from "../memory/arena.ts";
import { compareAndSet, load } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Root, Thread } from "../memory/layout.ts";
import { hasQueuedDetours } from "../scheduler/detours.ts";
import { hasListeners } from "../scheduler/listeners.ts";
import { lockedMachines, vacate } from "../scheduler/machines.ts";
import { liveGoroutines } from "../scheduler/metrics.ts";
import { evictArrivals } from "../scheduler/placement.ts";
import { endActivity, ThreadState } from "../scheduler/threads.ts";
import { setTimeout } from "../timers.ts";
import { wrappers } from "../values/handles.ts";

const IDLE_MS = 2000;

const exitThread = process.exit;
let timer: NodeJS.Timeout | undefined;

/** Once its state has changed nobody can wake it, and with no listeners nobody has a reason to. */
function retireFrom(state: ThreadState): void {
  if (hasListeners() || load(self + Thread.State) !== state || !disposeThreadValues()) return;
  if (!compareAndSet(self + Thread.State, state, ThreadState.Retired)) return;
  evictArrivals(thisThread);
  wrappers.releaseAll();
  words[self + Thread.LoopBusy] = 0;
  words[self + Thread.LoopUsed] = 0;
  if (state === ThreadState.Asleep) endActivity();
  if (isInline) vacate(thisThread);
  else exitThread(0);
}

/** Each locked thread has a stand-in. */
function retireIfSpare(): void {
  if (thisThread > FIRST_MACHINE + words[Root.Procs] + lockedMachines()) retireFrom(ThreadState.Drained);
}

/** For an M whose event loop is empty. One M per P stays, and one warm spare. */
export function retireWhenIdle(): void {
  if (thisThread <= FIRST_MACHINE + words[Root.Procs]) return;
  timer = timer?.refresh() ?? setTimeout(retireIfSpare, IDLE_MS).unref();
}

/** A callback that has just been given a message or a lock runs in a microtask, and must not end with the thread. */
function retireOnceResumed(): void {
  const retire = (): unknown => load(Root.Closing) !== 0 && !hasHeldResults() && retireFrom(ThreadState.Asleep);
  if (isInline) retire();
  // A tick that a microtask asks for comes after all other microtasks.
  else queueMicrotask(() => process.nextTick(retire));
}

/** For an M that has just gone to sleep. A shutdown does not wait for its I/O. */
export function retireIfClosing(): void {
  // A detour needs two Ms at once.
  if (load(Root.Closing) === 0 || hasQueuedDetours()) return;
  if (!hasListeners()) retireOnceResumed();
  // What still waits is a callback's. A disposer may end that in good order.
  else if (liveGoroutines() === 0 && disposeThreadValues()) rejectListening(shutdownReason());
}

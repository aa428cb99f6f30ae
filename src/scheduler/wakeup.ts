/**
 * Go's spinning protocol. Invariant: whenever a goroutine is runnable and a P is idle, some M is spinning, is
 * being woken or started, or still has a recheck ahead of it.
 *
 * A producer publishes its work and then reads `Root.Idleness`. An M that stops looking goes to sleep, updates
 * that word and then rechecks every queue. Each writes before it reads, so at least one sees the other.
 */
import { words } from "../memory/arena.ts";
import { add, compareAndSet, load } from "../memory/atomics.ts";
import { processorAt, Queue, Root } from "../memory/layout.ts";
import { findSleepingMachine, requestMachine, wakeRestingMonitor } from "./machines.ts";
import { hasQueuedWork } from "./ring.ts";
import { ThreadState, wakeThread } from "./threads.ts";

export const SPINNER: number = 1 << 16;

export function idleProcessors(): number {
  return load(Root.Idleness) & (SPINNER - 1);
}

function needsSpinner(idleness: number): boolean {
  return idleness > 0 && idleness < SPINNER;
}

/** Go's `wakep`. Call it after publishing work. */
export function wakeIdleProcessor(): void {
  if (needsSpinner(load(Root.Idleness))) summonSpinner();
}

function summonSpinner(): void {
  wakeRestingMonitor();
  for (let idleness = load(Root.Idleness); needsSpinner(idleness); idleness = load(Root.Idleness)) {
    const sleeper = findSleepingMachine();
    if (sleeper === 0) {
      // A booting M takes no P and is no spinner, or work would wait for it while older Ms sleep.
      // Spares beyond one M per P are the monitor's to ask for.
      if (load(Root.MachinesBooting) < idleness) requestMachine(words[Root.Procs]);
      return;
    }
    if (!compareAndSet(Root.Idleness, idleness, idleness + SPINNER)) continue;
    if (wakeThread(sleeper, ThreadState.Summoned)) return;
    add(Root.Idleness, -SPINNER);
  }
}

/** Whether any M that took a P could find something to run. */
export function hasSharedWork(): boolean {
  if (load(Root.GlobalQueue + Queue.Length) > 0 || load(Root.ExpiredQueue + Queue.Length) > 0) return true;
  if (load(Root.TimersDue) !== 0) return true;
  for (let index = 0; index < words[Root.MostProcs]; index++) {
    if (hasQueuedWork(processorAt(index))) return true;
  }
  return false;
}

/** For an M that stops spinning or gives up a P: producers may have stayed silent on its account. */
export function recheck(): void {
  if (needsSpinner(load(Root.Idleness)) && hasSharedWork()) summonSpinner();
}

/** The pool of Ms: how many there may be, asking for more, and finding one that sleeps. */
import { FIRST_MACHINE, MONITOR_THREAD, words } from "../memory/arena.ts";
import { add, compareAndSet, load, store } from "../memory/atomics.ts";
import { Root, Thread, threadRecord } from "../memory/layout.ts";
import { refreshClock } from "./clock.ts";
import { beginActivity, ThreadState, wakeThread } from "./threads.ts";

export function stateOf(thread: number): ThreadState {
  return load(threadRecord(thread) + Thread.State);
}

/** One past the highest M. Some below it may be vacant. */
export function machinesEnd(): number {
  return Math.max(load(Root.MachinesEnd), FIRST_MACHINE);
}

/** Under GOMAXPROCS=0 the only M shares the main thread, and there are no spares. */
export function isSingleThreaded(): boolean {
  return words[Root.MaxMachines] === 1;
}

/** How many are inside `lockThread`. */
export function lockedMachines(): number {
  let locked = 0;
  for (let thread = FIRST_MACHINE; thread < machinesEnd(); thread++) {
    locked += Math.sign(load(threadRecord(thread) + Thread.Locks));
  }
  return locked;
}

/** A blocked thread costs no CPU, so those may grow to the limit. Of the rest, only a few run beyond the Ps. */
export function roomToCompute(): number {
  return 2 * words[Root.Procs] + 3 - (load(Root.Machines) - words[Root.MachinesBlocked]);
}

export function isAtThreadLimit(): boolean {
  return load(Root.Machines) >= words[Root.MaxMachines];
}

export function mayGrow(room: number = roomToCompute()): boolean {
  return !isAtThreadLimit() && room > 0;
}

/** It counts as active from now on. @returns False if that number is in use. */
export function requestMachineAt(thread: number): boolean {
  if (!compareAndSet(threadRecord(thread) + Thread.State, ThreadState.Vacant, ThreadState.Requested)) return false;
  beginActivity();
  for (let end = load(Root.MachinesEnd); end <= thread; end = load(Root.MachinesEnd)) {
    compareAndSet(Root.MachinesEnd, end, thread + 1);
  }
  add(Root.Machines, 1);
  add(Root.MachinesBooting, 1);
  add(Root.MachinesToStart, 1);
  wakeThread(MONITOR_THREAD);
  return true;
}

export function requestMachine(among?: number): void {
  if (mayGrow()) addMachine(among);
}

/** Asks for one more M, at the lowest free number below `FIRST_MACHINE + among`. */
export function addMachine(among: number = words[Root.MaxMachines]): void {
  for (let thread = FIRST_MACHINE; thread < FIRST_MACHINE + among; thread++) {
    if (stateOf(thread) === ThreadState.Vacant && requestMachineAt(thread)) return;
  }
}

/** @returns A requested M that the caller must now start, or 0. */
export function claimMachineToStart(): number {
  if (words[Root.MachinesToStart] === 0) return 0;
  for (let thread = FIRST_MACHINE; thread < machinesEnd(); thread++) {
    if (!compareAndSet(threadRecord(thread) + Thread.State, ThreadState.Requested, ThreadState.Booting)) continue;
    add(Root.MachinesToStart, -1);
    return thread;
  }
  return 0;
}

/** For the parent of a thread that has exited. @returns False if it had not retired. */
export function vacate(thread: number): boolean {
  if (stateOf(thread) !== ThreadState.Retired) return false;
  add(Root.Machines, -1);
  store(threadRecord(thread) + Thread.State, ThreadState.Vacant);
  return true;
}

/** Prefers a drained M: one that is only asleep may be busy in a callback. */
export function findSleepingMachine(withoutPinned = false): number {
  let found = 0;
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) {
    const state = stateOf(thread);
    if (words[threadRecord(thread) + Thread.Locks] !== 0) continue;
    if (withoutPinned && words[threadRecord(thread) + Thread.Pinned] !== 0) continue;
    if (state === ThreadState.Drained) return thread;
    if (state === ThreadState.Asleep && found === 0) found = thread;
  }
  return found;
}

export function wakeRestingMonitor(): void {
  if (load(Root.MonitorResting) === 0) return;
  refreshClock();
  wakeThread(MONITOR_THREAD);
}

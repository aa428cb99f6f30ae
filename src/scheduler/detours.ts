/**
 * Goroutines that will get their thread stuck start on a spare one: with no pinned goroutines, and holding no P.
 * `go.blocking` says so. Otherwise it is learned, per function, from goroutines that got stuck before they first
 * suspended. Those that compute are let in only one per P, so that a backlog of them needs no more threads.
 */
import { MONITOR_THREAD, onMain, words } from "../memory/arena.ts";
import { add, load } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, Kind, Root, Thread, threadRecord, UNIT_HABITS } from "../memory/layout.ts";
import { findSleepingMachine, isSingleThreaded } from "./machines.ts";
import { ready } from "./ready.ts";
import { append, lengthOf, takeOne } from "./shared-queues.ts";
import { beginActivity, endActivity, hooks, wakeThread } from "./threads.ts";
import { wakeIdleProcessor } from "./wakeup.ts";

/** A habit is forgotten after this many quick starts in a row. */
export const enum Habit {
  Computes = 4,
  Blocks = -4,
}

function habitOf(g: number): number {
  return words[UNIT_HABITS + words[g + G.Code]];
}

/** For a thread that is stuck. Only what a goroutine does first says where it should start. */
export function learnHabit(thread: number, habit: Habit): void {
  const starting = words[threadRecord(thread) + Thread.Starting];
  if (starting !== 0 && !isSingleThreaded()) words[UNIT_HABITS + starting - 1] = habit;
}

/** For a function that is known to make a call that blocks. */
export function expectToBlock(code: number): void {
  if (!isSingleThreaded()) words[UNIT_HABITS + code] = Habit.Blocks;
}

/** For an M that has taken `g` and cannot start it yet. @returns What queues it again. */
export function putOff(g: number): () => void {
  const kind: Kind = words[g + G.Kind];
  if (kind === Kind.Fresh || kind === Kind.Started) return () => ready(g, false);
  endDetour(kind);
  return () => sendOnDetour(g, kind as Kind.Slow);
}

/** For a canceller. */
export function noteCancelled(g: number): void {
  if (words[g + G.Kind] !== Kind.Started) wakeThread(MONITOR_THREAD);
}

export function weakenHabit(code: number): void {
  words[UNIT_HABITS + code] -= Math.sign(words[UNIT_HABITS + code]);
}

/** A waiting goroutine counts as activity, since no M need be awake for it. */
export function sendOnDetour(g: number, kind: Kind.Slow | Kind.Blocker | Kind.Blocking): void {
  if (isSingleThreaded()) {
    append(Root.GlobalQueue, g);
    wakeIdleProcessor();
  } else {
    words[g + G.Kind] = kind;
    beginActivity();
    append(kind === Kind.Slow ? Root.SlowQueue : Root.BlockingQueue, g);
    if (hasDetourWork() && !wakeSpare()) wakeThread(MONITOR_THREAD);
  }
  if (onMain) hooks.workFromMain();
}

export function hasHabit(g: number): boolean {
  return words[g + G.Kind] === Kind.Fresh && habitOf(g) !== 0;
}

export function followHabit(g: number): void {
  sendOnDetour(g, habitOf(g) > 0 ? Kind.Slow : Kind.Blocker);
}

function slowLimit(): number {
  return words[Root.Procs] + words[Root.ExtraSlowDetours];
}

export function hasDetourWork(): boolean {
  return lengthOf(Root.BlockingQueue) > 0 || (lengthOf(Root.SlowQueue) > 0 && load(Root.SlowDetours) < slowLimit());
}

/** One M always stays behind for ordinary goroutines. */
function hasMachineToSpare(detours: number): boolean {
  return load(Root.Machines) - load(Root.MachinesBooting) - detours > 1;
}

/** @returns False if there is none, and the pool should grow. */
export function wakeSpare(): boolean {
  if (!hasMachineToSpare(load(Root.Detours))) return false;
  const spare = findSleepingMachine(words[Root.DetoursAnywhere] === 0);
  return spare !== 0 && wakeThread(spare);
}

export function mayTakeDetour(): boolean {
  if (words[self + Thread.Locks] !== 0) return false;
  const isSpare = words[self + Thread.Pinned] === 0 || words[Root.DetoursAnywhere] !== 0;
  return isSpare && hasDetourWork() && hasMachineToSpare(load(Root.Detours));
}

function takeSlow(): number {
  const g = add(Root.SlowDetours, 1) < slowLimit() ? takeOne(Root.SlowQueue) : 0;
  if (g === 0) add(Root.SlowDetours, -1);
  return g;
}

/** For an M with no P. It calls `endDetour` when the goroutine first suspends, or ends. */
export function takeDetour(): number {
  if (!mayTakeDetour()) return 0;
  const g = hasMachineToSpare(add(Root.Detours, 1)) ? takeSlow() || takeOne(Root.BlockingQueue) : 0;
  if (g === 0) {
    add(Root.Detours, -1);
    return 0;
  }
  endActivity();
  if (hasDetourWork()) wakeSpare();
  return g;
}

export function endDetour(kind: Kind): void {
  if (kind === Kind.Slow) add(Root.SlowDetours, -1);
  add(Root.Detours, -1);
}

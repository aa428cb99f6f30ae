/**
 * Goroutines that will get their thread stuck start on a spare one: with no pinned goroutines, and holding no P.
 * `go.blocking` says so. Otherwise it is learned, per function, from goroutines that got stuck before they first
 * suspended. Those that compute are let in only one per P, so that a backlog of them needs no more threads.
 * But the next call of such a function may be brief, so as many threads again are kept for calls that come singly.
 */
import { bytes, MONITOR_THREAD, onMain, words } from "../memory/arena.ts";
import { add, compareAndSet, exchange, load, store } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, GByte, hasStarted, Kind, Root, Thread, threadRecord, UNIT_HABITS, UNIT_RETURNS } from "../memory/layout.ts";
import { coarseNow, coarseSince } from "./clock.ts";
import { findSleepingMachine, isSingleThreaded } from "./machines.ts";
import { ready } from "./ready.ts";
import { append, lengthOf, oldestMatches, type SharedQueue, takeOne, takeWhere, takeWhile } from "./shared-queues.ts";
import { noteReady } from "./states.ts";
import { beginActivity, endActivity, hooks, wakeThread } from "./threads.ts";
import { wakeIdleProcessor } from "./wakeup.ts";

/** A habit is forgotten after this many quick starts in a row. */
export const enum Habit {
  Computes = 4,
  Blocks = -4,
}

/** Which detours an M with pinned goroutines must take too. */
export const enum Intrusion {
  None,
  LikelyToReturn,
  Any,
}

/** Calls that come closer together than this are a backlog. */
const BURST_GAP_MS = 3;

/** At each pass of the monitor. The habit may come back, and a long backlog must not go to and fro whole. */
const MAX_RELEASED = 1024;
const DETOUR_QUEUES: SharedQueue[] = [Root.BlockingQueue, Root.SlowQueue];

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
  const kind: Kind = bytes[4 * g + GByte.Kind];
  if (!isDetour(kind)) return () => ready(g, false);
  endDetour(kind);
  return () => sendOnDetour(g, kind === Kind.Express ? Kind.Slow : kind);
}

function isDetour(kind: Kind): boolean {
  return kind > Kind.Fresh && kind < Kind.Started;
}

export function weakenHabit(code: number): void {
  words[UNIT_HABITS + code] -= Math.sign(words[UNIT_HABITS + code]);
}

/** A waiting goroutine counts as activity, since no M need be awake for it. */
export function sendOnDetour(g: number, kind: Kind): void {
  noteReady(g);
  if (isSingleThreaded()) {
    append(Root.GlobalQueue, g);
    wakeIdleProcessor();
  } else {
    bytes[4 * g + GByte.Kind] = kind;
    beginActivity();
    append(kind === Kind.Slow ? Root.SlowQueue : Root.BlockingQueue, g);
    if (hasDetourWork() && !wakeSpare()) wakeThread(MONITOR_THREAD);
  }
  if (onMain) hooks.workFromMain();
}

export function hasHabit(g: number): boolean {
  return bytes[4 * g + GByte.Kind] === Kind.Fresh && habitOf(g) !== 0 && words[g + G.Cancel] === 0;
}

/** For a mobile goroutine that has started. A call that blocked here would hold up those that are pinned. */
export function mayBlockPinned(g: number): boolean {
  return words[self + Thread.Pinned] !== 0 && habitOf(g) < 0 && words[g + G.Cancel] === 0;
}

function claimExpress(): boolean {
  const isAlone = coarseSince(words[Root.SlowArrivedAt]) >= BURST_GAP_MS;
  words[Root.SlowArrivedAt] = coarseNow();
  if (!isAlone || load(Root.SlowDetours) + lengthOf(Root.SlowQueue) < slowLimit()) return false;
  if (add(Root.ExpressDetours, 1) <= words[Root.Procs]) return true;
  add(Root.ExpressDetours, -1);
  return false;
}

export function followHabit(g: number): void {
  if (habitOf(g) < 0) sendOnDetour(g, Kind.Blocker);
  else sendOnDetour(g, claimExpress() ? Kind.Express : Kind.Slow);
}

/** For a canceller. The goroutine needs no spare thread just to throw. */
export function noteCancelled(g: number): void {
  if (!isDetour(bytes[4 * g + GByte.Kind])) return;
  store(Root.DetourCancelled, 1);
  wakeThread(MONITOR_THREAD);
}

function callOffDetour(g: number): void {
  if (isExpress(g)) add(Root.ExpressDetours, -1);
  bytes[4 * g + GByte.Kind] = hasStarted(bytes[4 * g + GByte.Kind]) ? Kind.Started : Kind.Fresh;
  append(Root.GlobalQueue, g);
  wakeIdleProcessor();
  endActivity();
}

function hasLostHabit(g: number): boolean {
  return bytes[4 * g + GByte.Kind] !== Kind.Blocking && habitOf(g) === 0;
}

/** For the monitor. One slow call can send a whole backlog of quick ones here, which must not all take detours. */
export function releaseNeedlessDetours(): void {
  const hasCancelled = words[Root.DetourCancelled] !== 0 && exchange(Root.DetourCancelled, 0) !== 0;
  for (const queue of DETOUR_QUEUES) {
    if (lengthOf(queue) === 0) continue;
    if (hasCancelled) takeWhere(queue, (g) => words[g + G.Cancel] !== 0).forEach(callOffDetour);
    takeWhile(queue, hasLostHabit, MAX_RELEASED).forEach(callOffDetour);
  }
}

function slowLimit(): number {
  return words[Root.Procs] + words[Root.ExtraSlowDetours];
}

export function hasQueuedDetours(): boolean {
  return DETOUR_QUEUES.some((queue) => lengthOf(queue) > 0);
}

function hasSlowWork(): boolean {
  return lengthOf(Root.SlowQueue) > 0 && load(Root.SlowDetours) < slowLimit();
}

export function hasDetourWork(): boolean {
  return lengthOf(Root.BlockingQueue) > 0 || hasSlowWork();
}

function isExpress(g: number): boolean {
  return bytes[4 * g + GByte.Kind] === Kind.Express;
}

export function noteReturn(code: number): void {
  bytes[4 * UNIT_RETURNS + code] = 1;
}

/** A function that blocks, and has never come back, may be waiting for goroutines that are pinned. */
function isLikelyToReturn(g: number): boolean {
  return isExpress(g) || bytes[4 * UNIT_RETURNS + words[g + G.Code]] !== 0;
}

export function needsEmptyMachine(): boolean {
  return oldestMatches(Root.BlockingQueue, (g) => !isLikelyToReturn(g));
}

function needsPinnedMachine(): boolean {
  const intrusion: Intrusion = words[Root.Intrusion];
  if (intrusion !== Intrusion.LikelyToReturn) return intrusion === Intrusion.Any;
  return hasSlowWork() || oldestMatches(Root.BlockingQueue, isLikelyToReturn);
}

/** One M always stays behind for ordinary goroutines. */
function hasMachineToSpare(detours: number): boolean {
  return load(Root.Machines) - load(Root.MachinesBooting) - detours > 1;
}

/** @returns False if there is none, and the pool should grow. */
export function wakeSpare(): boolean {
  if (!hasMachineToSpare(load(Root.Detours))) return false;
  const spare = findSleepingMachine(!needsPinnedMachine());
  return spare !== 0 && wakeThread(spare);
}

export function mayTakeDetour(): boolean {
  if (words[self + Thread.Locks] !== 0) return false;
  const isSpare = words[self + Thread.Pinned] === 0 || needsPinnedMachine();
  return isSpare && hasDetourWork() && hasMachineToSpare(load(Root.Detours));
}

function takeSlow(): number {
  const g = add(Root.SlowDetours, 1) < slowLimit() ? takeOne(Root.SlowQueue) : 0;
  if (g === 0) add(Root.SlowDetours, -1);
  return g;
}

function takeUrgent(): number {
  const takesAny = words[self + Thread.Pinned] === 0 || words[Root.Intrusion] === Intrusion.Any;
  return takesAny ? takeOne(Root.BlockingQueue) : (takeWhile(Root.BlockingQueue, isLikelyToReturn, 1)[0] ?? 0);
}

/** For an M with no P. It calls `endDetour` when the goroutine first suspends, or ends. */
export function takeDetour(): number {
  if (!mayTakeDetour()) return 0;
  const g = hasMachineToSpare(add(Root.Detours, 1)) ? takeSlow() || takeUrgent() : 0;
  if (g === 0) {
    add(Root.Detours, -1);
    return 0;
  }
  endActivity();
  words[Root.DetoursBegun]++;
  if (hasDetourWork()) wakeSpare();
  return g;
}

/** For a goroutine that turns out to wait rather than compute. It makes way for the next of those that do. */
export function becomeBlocker(thread: number): void {
  learnHabit(thread, Habit.Blocks);
  const onDetour = threadRecord(thread) + Thread.OnDetour;
  const kind: Kind = words[onDetour];
  // The monitor and the thread may both get here, and the detour may be ending.
  if ((kind !== Kind.Slow && kind !== Kind.Express) || !compareAndSet(onDetour, kind, Kind.Blocker)) return;
  add(Root.Detours, 1);
  endDetour(kind);
}

export function endDetour(kind: Kind): void {
  if (kind === Kind.Slow) add(Root.SlowDetours, -1);
  if (kind === Kind.Express) add(Root.ExpressDetours, -1);
  add(Root.Detours, -1);
}

/** Sysmon: ends long slices, takes Ps from stuck threads, grows the pool, and says when timers are due. */
import { FIRST_MACHINE, NO_THREAD, words } from "../memory/arena.ts";
import { add, compareAndSet, load, store } from "../memory/atomics.ts";
import { count } from "../memory/counters.ts";
import { Kind, MAX_PROCS, P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { SLICE_MS } from "./clock.ts";
import { hasDetourWork, wakeSpare } from "./detours.ts";
import { yieldsToFreshWork } from "./expiry.ts";
import { expiryFlag, Flag, forceFlag, raiseFlag } from "./flag.ts";
import { dismissLingerers } from "./lingering.ts";
import { findSleepingMachine, machinesEnd, mayGrow, requestMachine, stateOf } from "./machines.ts";
import { IN_TRANSIT, idleProcessor, WANTED } from "./processor.ts";
import { hasQueuedWork, ownerOf, ringLength } from "./ring.ts";
import { lengthOf } from "./shared-queues.ts";
import { observeMachines, type Probe, stallOf } from "./stalls.ts";
import { ThreadState } from "./threads.ts";
import { earliestDeadline } from "./timers.ts";
import { hasSharedWork, idleProcessors, recheck, SPINNER, wakeIdleProcessor } from "./wakeup.ts";

/** An M that is woken answers well within this, unless a callback of its own has it stuck. */
const SUMMONS_MS = 2;
/** Goroutines on slow detours may be waiting for one that is still queued. After this long, one more is let in. */
const SLOW_STANDSTILL_MS = 500;

/** A thread costs tens of milliseconds to start, so a burst of brief blocking calls gets this long to take turns. */
const BURST_MS = 150;

const seenTick = new Int32Array(MAX_PROCS);
const seenTenure = new Int32Array(MAX_PROCS);
const seenSince = new Float64Array(MAX_PROCS);
let lackedThread = false;
let backlogSince: number | undefined;
let slowQueueLength = 0;
let slowQueueMovedAt = 0;

/** An M that spins takes a `runnext` that really waits, so a pair that wake each other can be left alone. */
function hasFreshWork(p: number, owner: number): boolean {
  return (
    lengthOf(Root.GlobalQueue) !== 0 ||
    words[Root.TimersDue] !== 0 ||
    words[owner + Thread.Inbox] !== 0 ||
    words[owner + Thread.Arrivals] !== 0 ||
    words[owner + Thread.OwnFresh] !== 0 ||
    (load(Root.Idleness) < SPINNER ? hasQueuedWork(p) : ringLength(p) !== 0)
  );
}

/** Leaving optimised code has a cost, so a slice runs on until something waits for its P or its thread. */
function hasOtherDemands(owner: number): boolean {
  return (
    lengthOf(Root.ExpiredQueue) !== 0 ||
    words[owner + Thread.OwnExpired] !== 0 ||
    words[owner + Thread.LoopBusy] !== 0 ||
    words[owner + Thread.Flag] === Flag.Cancelled ||
    words[owner + Thread.CollectedEpoch] !== words[Root.CollectionEpoch]
  );
}

function hasFreeMachine(): boolean {
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) {
    if (words[threadRecord(thread) + Thread.Want] === WANTED) return true;
  }
  return findSleepingMachine() !== 0;
}

function retake(p: number, owner: number): void {
  if (!idleProcessor(p, owner)) return;
  if (owner !== IN_TRANSIT) forceFlag(owner, Flag.NoProcessor);
  count(Thread.Handoffs, 1);
  recheck();
}

/** @returns Whether it would have taken the P, had there been a thread to give it to. */
function watchProcessor(index: number, time: number): boolean {
  const p = processorAt(index);
  const tick = load(p + P.Tick);
  const tenure = words[p + P.Tenures];
  const owner = ownerOf(p);
  if (owner === NO_THREAD || tick !== seenTick[index] || tenure !== seenTenure[index]) {
    seenTick[index] = tick;
    seenTenure[index] = tenure;
    seenSince[index] = time;
  }
  const isOver = time - seenSince[index] >= SLICE_MS;
  if (owner === IN_TRANSIT && isOver) retake(p, owner);
  if (owner < FIRST_MACHINE) return false;

  const record = threadRecord(owner);
  const mustYield = (isOver || yieldsToFreshWork(p)) && hasFreshWork(p, record);
  if (mustYield || (isOver && hasOtherDemands(record))) raiseFlag(owner, expiryFlag(p));

  const { isBlocked, isOpaque, isSevere } = stallOf(owner);
  const isWanted = (isBlocked || isOpaque) && idleProcessors() === 0 && hasSharedWork();
  const shouldRetake = (isWanted && hasFreeMachine()) || (isBlocked && isSevere);
  if (shouldRetake) retake(p, owner);
  return !shouldRetake && isWanted && isSevere;
}

/** A summoned M counts as spinning, which keeps everyone else from waking another. */
function revokeIgnoredSummonses(time: number): void {
  if (load(Root.Idleness) < SPINNER) return;
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) {
    if (stateOf(thread) !== ThreadState.Summoned || time - stallOf(thread).since < SUMMONS_MS) continue;
    if (compareAndSet(threadRecord(thread) + Thread.State, ThreadState.Summoned, ThreadState.Awake))
      add(Root.Idleness, -SPINNER);
  }
}

function admitSlowDetours(time: number): void {
  const length = lengthOf(Root.SlowQueue);
  if (length === 0) words[Root.ExtraSlowDetours] = 0;
  if (length === 0 || length < slowQueueLength) slowQueueMovedAt = time;
  slowQueueLength = length;
  if (time - slowQueueMovedAt < SLOW_STANDSTILL_MS) return;
  words[Root.ExtraSlowDetours]++;
  slowQueueMovedAt = time;
}

/** Whether enough threads have only just blocked that some will be free sooner than new ones could start. */
function isInBurst(cores: number, time: number): boolean {
  backlogSince = lengthOf(Root.BlockingQueue) === 0 ? undefined : (backlogSince ?? time);
  if (backlogSince === undefined || time - backlogSince >= BURST_MS) return false;
  let recent = 0;
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) {
    const isBlocking = words[threadRecord(thread) + Thread.OnDetour] >= Kind.Blocker;
    if (isBlocking && time - stallOf(thread).since < BURST_MS) recent++;
  }
  return recent >= 2 * cores;
}

/** @returns Whether anything still needs watching. */
export function watch(probe: Probe, cores: number, time: number): boolean {
  store(Root.Clock, time | 0);
  const tiedUp = observeMachines(probe, time);
  revokeIgnoredSummonses(time);
  admitSlowDetours(time);
  let lacksThread = false;
  for (let index = 0; index < words[Root.Procs]; index++) lacksThread = watchProcessor(index, time) || lacksThread;

  const idleness = load(Root.Idleness);
  const isWorkWaiting = idleness > 0 && idleness < SPINNER && hasSharedWork();
  if (isWorkWaiting) wakeIdleProcessor();
  lacksThread ||= isWorkWaiting && load(Root.Machines) - tiedUp < words[Root.Procs];
  const lacksSpare = hasDetourWork() && !wakeSpare();
  const needsThread = (!isInBurst(cores, time) && lacksSpare) || lacksThread;
  if (mayGrow() || !hasDetourWork()) words[Root.DetoursAnywhere] = 0;
  else if (lacksSpare && load(Root.MachinesBooting) === 0) words[Root.DetoursAnywhere] = 1;
  // An M on its way to sleep looks absent for a moment, so a lack must last for two passes.
  const wanted = Math.min(Math.max(lengthOf(Root.BlockingQueue), 1), cores);
  if (needsThread && lackedThread && load(Root.MachinesBooting) < wanted) requestMachine();
  lackedThread = needsThread;
  const isBusy = idleness !== words[Root.Procs] || isWorkWaiting || lengthOf(Root.BlockingQueue) + slowQueueLength > 0;
  return dismissLingerers(isBusy) || isBusy;
}

/** @returns Milliseconds until there is more to announce. */
export function announceTimers(time: number): number {
  const remaining = earliestDeadline() - time;
  if (remaining > 0) return remaining;
  store(Root.TimersDue, 1);
  wakeIdleProcessor();
  return Number.POSITIVE_INFINITY;
}

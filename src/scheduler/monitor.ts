/** Sysmon: ends long slices, takes Ps from stuck threads, grows the pool, and says when timers are due. */
import { FIRST_MACHINE, NO_THREAD, words } from "../memory/arena.ts";
import { add, compareAndSet, load, store } from "../memory/atomics.ts";
import { count } from "../memory/counters.ts";
import { MAX_PROCS, P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { isCollectionDue } from "../memory/pressure.ts";
import { coarseSince, refreshClock, SLICE_MS } from "./clock.ts";
import { releaseNeedlessDetours } from "./detours.ts";
import { Event, isTracing, record } from "./events.ts";
import { yieldsToFreshWork } from "./expiry.ts";
import { expiryFlag, Flag, forceFlag, raiseFlag } from "./flag.ts";
import { growIfNeeded } from "./growth.ts";
import { dismissLingerers } from "./lingering.ts";
import { sampleLoad } from "./load.ts";
import { findSleepingMachine, machinesEnd, stateOf } from "./machines.ts";
import { IN_TRANSIT, idleProcessor, WANTED } from "./processor.ts";
import { hasQueuedWork, ownerOf, ringLength } from "./ring.ts";
import { sampleForTrace } from "./samples.ts";
import { lengthOf } from "./shared-queues.ts";
import { observeMachines, type Probe, stallOf } from "./stalls.ts";
import { hasArrivals, nudgeMain, ThreadState } from "./threads.ts";
import { earliestDeadline } from "./timers.ts";
import { hasSharedWork, idleProcessors, recheck, SPINNER, wakeIdleProcessor } from "./wakeup.ts";

/** An M that is woken answers well within this, unless a callback of its own has it stuck. */
const SUMMONS_MS = 2;
/** Node does not tell of unreferenced handles, such as the timer of `AbortSignal.timeout`. So look this often. */
const DRAINED_TURN_MS = 10 * SLICE_MS;

const seenTick = new Int32Array(MAX_PROCS);
const seenTenure = new Int32Array(MAX_PROCS);
const seenSince = new Float64Array(MAX_PROCS);

/** An M that spins takes a `runnext` that really waits, so a pair that wake each other can be left alone. */
function hasFreshWork(p: number, owner: number): boolean {
  return (
    lengthOf(Root.GlobalQueue) !== 0 ||
    words[Root.TimersDue] !== 0 ||
    words[owner + Thread.Inbox] !== 0 ||
    hasArrivals(owner) ||
    words[owner + Thread.OwnFresh] !== 0 ||
    (load(Root.Idleness) < SPINNER ? hasQueuedWork(p) : ringLength(p) !== 0)
  );
}

/** A goroutine in contact with its thread would only wait in place, so it is not stopped for a drained loop. */
function isLoopTurnDue(owner: number): boolean {
  const sinceTurn = coarseSince(words[owner + Thread.TurnedAt]);
  if (words[owner + Thread.LoopBusy] !== 0) return sinceTurn >= SLICE_MS;
  return sinceTurn >= DRAINED_TURN_MS && words[owner + Thread.LoopUsed] !== 0 && words[owner + Thread.Contact] === 0;
}

/** Leaving optimised code has a cost, so a slice runs on until something waits for its P or its thread. */
function hasOtherDemands(owner: number): boolean {
  return (
    lengthOf(Root.ExpiredQueue) !== 0 ||
    words[owner + Thread.OwnExpired] !== 0 ||
    isLoopTurnDue(owner) ||
    words[owner + Thread.Flag] === Flag.Cancelled ||
    isCollectionDue(owner)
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
  if (isTracing()) record(Event.Retake, p, owner);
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

  const holder = threadRecord(owner);
  const stall = stallOf(owner);
  // A loop of brief calls that was always cut short at once would never be found blocked, and so never learn to doze.
  const yieldsEarly = yieldsToFreshWork(p) && !stall.isInDoubt(time);
  const mustYield = (isOver || yieldsEarly) && hasFreshWork(p, holder);
  if (mustYield || (isOver && hasOtherDemands(holder))) raiseFlag(owner, expiryFlag(p));

  const { isBlocked, isOpaque, isSevere } = stall;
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

/** @returns Whether anything still needs watching. */
export function watch(probe: Probe, cores: number, time: number): boolean {
  refreshClock();
  sampleLoad(time);
  const tiedUp = observeMachines(probe, time);
  if (isTracing()) sampleForTrace(time);
  revokeIgnoredSummonses(time);
  releaseNeedlessDetours();
  nudgeMain();
  let lacksThread = false;
  for (let index = 0; index < words[Root.Procs]; index++) lacksThread = watchProcessor(index, time) || lacksThread;

  const idleness = load(Root.Idleness);
  const isWorkWaiting = idleness > 0 && idleness < SPINNER && hasSharedWork();
  if (isWorkWaiting) wakeIdleProcessor();
  lacksThread ||= isWorkWaiting && load(Root.Machines) - tiedUp < words[Root.Procs];
  growIfNeeded(lacksThread, cores, time);
  const hasDetours = lengthOf(Root.BlockingQueue) + lengthOf(Root.SlowQueue) > 0;
  const isBusy = idleness !== words[Root.Procs] || isWorkWaiting || hasDetours;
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

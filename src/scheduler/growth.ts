/** The monitor's rules for adding Ms beyond one per P. */
import { words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import { Kind, Root, Thread } from "../memory/layout.ts";
import { coarseSince } from "./clock.ts";
import { hasDetourWork, Intrusion, needsEmptyMachine, wakeSpare } from "./detours.ts";
import { addMachine, findSleepingMachine, isAtThreadLimit, mayGrow, roomToCompute } from "./machines.ts";
import { sumOverThreads, totalOf } from "./metrics.ts";
import { WANTED } from "./processor.ts";
import { lengthOf } from "./shared-queues.ts";
import { hasSharedWork } from "./wakeup.ts";

/** A thread costs tens of milliseconds to start, so a burst of brief blocking calls gets this long to take turns. */
const BURST_MS = 150;
/** Goroutines that compute opaquely may be waiting for one that is still queued. After this long, one more is let in. */
const STANDSTILL_MS = 500;
/** The same when the threads are only held, and take turns on the Ps. One more of those costs no CPU. */
const HELD_STANDSTILL_MS = 30;

/** How long a condition has held without a break. */
class Spell {
  private since: number | undefined;

  lengthAt(time: number, holds: boolean): number {
    this.since = holds ? (this.since ?? time) : undefined;
    return time - (this.since ?? time);
  }
}

const lack = new Spell();
const backlog = new Spell();
const slowStandstill = new Spell();
const sharedStandstill = new Spell();
const detourStandstill = new Spell();
const blockersAtLimit = new Spell();
let slowQueueLength = 0;
let dispatches = 0;
let detoursBegun = 0;

function admitSlowDetours(time: number): void {
  const length = lengthOf(Root.SlowQueue);
  const hasMoved = length < slowQueueLength;
  slowQueueLength = length;
  if (length === 0) words[Root.ExtraSlowDetours] = 0;
  if (slowStandstill.lengthAt(time, length > 0 && !hasMoved && !hasDetourWork()) >= STANDSTILL_MS)
    words[Root.ExtraSlowDetours]++;
}

/** Whether enough threads have only just blocked that some will be free sooner than new ones could start. */
function isInBurst(cores: number, time: number): boolean {
  const isWaiting = lengthOf(Root.BlockingQueue) !== 0;
  if (backlog.lengthAt(time, isWaiting) >= BURST_MS || !isWaiting) return false;
  const isRecent = (record: number): boolean =>
    words[record + Thread.OnDetour] >= Kind.Blocker && coarseSince(words[record + Thread.DispatchedAt]) < BURST_MS;
  return sumOverThreads((record) => Number(isRecent(record))) >= 2 * cores;
}

/** Threads with pinned goroutines cannot take a call that may never return, so they must not keep a spare from starting. */
function roomToGrow(): number {
  if (!needsEmptyMachine()) return roomToCompute();
  const isTaken = (record: number): boolean =>
    words[record + Thread.Pinned] !== 0 && words[record + Thread.Locks] === 0 && words[record + Thread.OnDetour] === 0;
  return roomToCompute() + sumOverThreads((record) => Number(isTaken(record)));
}

function isEveryMachinePinned(): boolean {
  return sumOverThreads((record) => Number(words[record + Thread.Pinned] !== 0)) >= load(Root.Machines);
}

/** Such a call intrudes only at `maxThreads`, and first waits for a thread with no pinned goroutines, if any. */
function chooseIntrusion(isOutOfSpares: boolean, time: number): Intrusion {
  const waited = blockersAtLimit.lengthAt(time, isAtThreadLimit() && needsEmptyMachine());
  if (mayGrow() || !hasDetourWork()) return Intrusion.None;
  if (!isOutOfSpares && words[Root.Intrusion] === Intrusion.None) return Intrusion.None;
  const isCornered = isAtThreadLimit() && (waited >= STANDSTILL_MS || isEveryMachinePinned());
  return isCornered ? Intrusion.Any : Intrusion.LikelyToReturn;
}

/**
 * With every thread that may compute tied up, waiting work would wait for as long as they are. So the limit gives way
 * when nothing moves, and twice as reluctantly with each thread that really computes beyond it.
 */
function breakStandstill(lacksSpare: boolean, time: number): void {
  const isFull = !mayGrow(roomToGrow()) && load(Root.MachinesBooting) === 0;
  const before = dispatches;
  if (isFull) dispatches = totalOf(Thread.Dispatches);
  const isStill = isFull && dispatches === before && findSleepingMachine() === 0 && hasSharedWork();
  const length = Math.max(
    sharedStandstill.lengthAt(time, isStill),
    detourStandstill.lengthAt(time, isFull && lacksSpare),
  );
  if (length < HELD_STANDSTILL_MS) return;
  const room = roomToGrow() + sumOverThreads((record) => Number(words[record + Thread.Want] === WANTED));
  if (room > 0 || length >= STANDSTILL_MS * 2 ** -room) addMachine();
}

/** `lacksThread`: a P has work, and no M to run it. */
export function growIfNeeded(lacksThread: boolean, cores: number, time: number): void {
  admitSlowDetours(time);
  const hasMoved = detoursBegun !== words[Root.DetoursBegun];
  detoursBegun = words[Root.DetoursBegun];
  const lacksSpare = hasDetourWork() && !wakeSpare();
  words[Root.Intrusion] = chooseIntrusion(lacksSpare && load(Root.MachinesBooting) === 0, time);
  const wanted = Math.min(Math.max(lengthOf(Root.BlockingQueue), 1), cores);
  const isLacking = (!isInBurst(cores, time) && lacksSpare) || lacksThread;
  // An M that has just booted, or is on its way to sleep, looks absent for a moment. So a lack must last for two passes.
  if (lack.lengthAt(time, isLacking && load(Root.MachinesBooting) < wanted) > 0 && mayGrow(roomToGrow())) addMachine();
  breakStandstill(lacksSpare && !hasMoved, time);
}

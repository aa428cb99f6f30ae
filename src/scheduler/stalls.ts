/** The monitor's view of each M: whether it is getting anywhere, and if not, whether it computes or is blocked. */
import { FIRST_MACHINE, words } from "../memory/arena.ts";
import { store } from "../memory/atomics.ts";
import { Root, Thread, threadRecord } from "../memory/layout.ts";
import { SLICE_MS } from "./clock.ts";
import { becomeBlocker, Habit, learnHabit } from "./detours.ts";
import { Flag, flagOf } from "./flag.ts";
import { rescueHeir } from "./heir.ts";
import { machinesEnd, stateOf } from "./machines.ts";
import { evictArrivals } from "./placement.ts";
import { requeue } from "./ready.ts";
import { isSleeping, ThreadState } from "./threads.ts";
import { hasSharedWork } from "./wakeup.ts";

/** What the operating system says about a thread. Either answer is undefined where it does not say. */
export interface Probe {
  isWaiting(thread: number): boolean | undefined;
  cpuMs(thread: number): number | undefined;
}

export const enum Stuck {
  No,
  Blocked,
  Opaque,
}

/** For any thread to ask. What the monitor last found holds until the thread makes progress. */
export function howStuck(thread: number): Stuck {
  const record = threadRecord(thread);
  return words[record + Thread.StuckAt] === words[record + Thread.Progress] ? words[record + Thread.Stuck] : Stuck.No;
}

/** An allocating loop waits for the collector now and then, so one sample proves nothing. */
const WAITING_SAMPLES = 2;
const SEVERE_WAITING_SAMPLES = 5;
/** A thread that stays blocked is looked at this rarely, since there may be a thousand. */
const RESAMPLE_MS = 50;
/** Where the kernel cannot be asked, a thread that has been stuck this long is taken to be blocked. */
const PRESUMED_BLOCKED_MS = 100;
/** Safepoints are microseconds apart. Counting CPU time tells code without any from a thread that has lost its core. */
const OPAQUE_CPU_MS = 1;
/** Code that uses no package stalls mostly for garbage collection, which a spare thread would only compete with. */
const COLLECTION_MS = 25;

/** Between goroutines, only a callback can be. */
function mayBeInPackage(record: number): boolean {
  return words[record + (words[record + Thread.Current] === 0 ? Thread.LoopBusy : Thread.Contact)] !== 0;
}

class Stall {
  progress = 0;
  since = 0;
  isBlocked = false;
  /** It computes, and does not answer its flag. */
  isOpaque = false;
  /** It has been blocked or opaque for longer than the collector or the optimiser would explain. */
  isSevere = false;
  private waitingSamples = 0;
  private sampledAt = 0;
  private cpuAtFlag: number | undefined;
  private dozeCheckedAt = 0;

  reset(progress: number, time: number): void {
    this.progress = progress;
    this.since = time;
    this.isBlocked = this.isOpaque = this.isSevere = false;
    this.waitingSamples = 0;
    this.cpuAtFlag = undefined;
  }

  /** It was found waiting in this pass, and the next will tell whether it is blocked. */
  isInDoubt(time: number): boolean {
    return this.waitingSamples > 0 && !this.isBlocked && this.sampledAt === time;
  }

  private publish(thread: number): void {
    const stuck = this.isBlocked ? Stuck.Blocked : Stuck.Opaque;
    const record = threadRecord(thread);
    words[record + Thread.Stuck] = stuck;
    words[record + Thread.StuckAt] = this.progress;
    words[record + Thread.StuckSince] = this.since;
  }

  /** Takes the thread's word that its call blocks, but checks now and then. */
  isDozing(thread: number, probe: Probe, time: number): boolean {
    const dozing = threadRecord(thread) + Thread.Dozing;
    if (words[dozing] !== 0 && time - this.dozeCheckedAt >= RESAMPLE_MS) {
      this.dozeCheckedAt = time;
      if (probe.isWaiting(thread) === false) words[dozing] = 0;
    }
    return words[dozing] !== 0;
  }

  sample(thread: number, probe: Probe, time: number): void {
    evictArrivals(thread);
    const heir = rescueHeir(thread, this.progress);
    if (heir !== 0) requeue(heir, false);
    const record = threadRecord(thread);
    if (!mayBeInPackage(record) && words[record + Thread.OnDetour] === 0 && time - this.since < COLLECTION_MS) return;
    if (this.waitingSamples > SLICE_MS && time - this.sampledAt < RESAMPLE_MS) return;
    const isFlagged = flagOf(thread) > Flag.Lowered;
    const isWanted = isFlagged || words[record + Thread.OnDetour] !== 0;
    // Asking costs a core some time, so one that was running, and holds nothing up, is left alone for a while.
    const isContent = !isWanted && this.waitingSamples === 0 && this.sampledAt > this.since && !hasSharedWork();
    if (isContent && time - this.sampledAt < SLICE_MS) return;
    this.sampledAt = time;
    const isWaiting = probe.isWaiting(thread) ?? (isWanted && time - this.since >= PRESUMED_BLOCKED_MS);
    this.waitingSamples = isWaiting ? this.waitingSamples + 1 : 0;
    this.isBlocked = this.waitingSamples >= WAITING_SAMPLES;
    let opaqueMs = 0;
    if (isFlagged) {
      const cpu = probe.cpuMs(thread) ?? time;
      this.cpuAtFlag ??= cpu;
      opaqueMs = cpu - this.cpuAtFlag;
    }
    this.isOpaque = opaqueMs >= OPAQUE_CPU_MS;
    this.isSevere = this.waitingSamples >= SEVERE_WAITING_SAMPLES || opaqueMs >= SLICE_MS;
    if (this.isBlocked || this.isOpaque) this.publish(thread);
    // Code that uses no package can only be waiting for the collector, or for a lock of the runtime's.
    if (this.waitingSamples >= SLICE_MS && mayBeInPackage(record)) becomeBlocker(thread);
    else if (opaqueMs >= SLICE_MS) learnHabit(thread, Habit.Computes);
  }
}

const stalls: Stall[] = [];

export function stallOf(thread: number): Stall {
  stalls[thread] ??= new Stall();
  return stalls[thread];
}

/** @returns How many Ms have no P and cannot take one either. */
export function observeMachines(probe: Probe, time: number): number {
  let blocked = 0;
  let tiedUp = 0;
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) {
    const stall = stallOf(thread);
    const state = stateOf(thread);
    const record = threadRecord(thread);
    const progress = words[record + Thread.Progress];
    const shouldMove =
      (state === ThreadState.Awake || state === ThreadState.Summoned) && words[record + Thread.Want] === 0;
    if (shouldMove && progress === stall.progress) stall.sample(thread, probe, time);
    else stall.reset(progress, time);
    const isLocked = words[record + Thread.Locks] !== 0;
    const isDozing = stall.isDozing(thread, probe, time);
    if (stall.isBlocked || isDozing || (isLocked && isSleeping(state))) blocked++;
    const isHeld = isLocked || (state === ThreadState.Awake && words[record + Thread.Want] !== 0);
    const isStuckWithout = (stall.isBlocked || stall.isOpaque || isDozing) && flagOf(thread) === Flag.NoProcessor;
    if (isHeld || isStuckWithout || words[record + Thread.OnDetour] !== 0 || state === ThreadState.Retired) tiedUp++;
  }
  store(Root.MachinesBlocked, blocked);
  return tiedUp;
}

/** What shared memory says about each goroutine. Nothing is stopped or locked, and no value is decoded. */
import { outlineStack } from "../../execution/frames.ts";
import { operationOf } from "../../execution/running.ts";
import { Unit } from "../../linker/unit.ts";
import { goroutineRecords } from "../../memory/allocator.ts";
import { bytes, FIRST_MACHINE, halves, NO_THREAD, words } from "../../memory/arena.ts";
import { load } from "../../memory/atomics.ts";
import {
  G,
  GByte,
  GHalf,
  hasStarted,
  type Kind,
  MAX_UNITS,
  Thread,
  threadRecord,
  UNIT_DIRECTORY,
} from "../../memory/layout.ts";
import { coarseSince } from "../../scheduler/clock.ts";
import { machinesEnd } from "../../scheduler/machines.ts";
import { State, stateOfGoroutine, timeInState } from "../../scheduler/states.ts";
import { isPassive, readWait, type Waiting } from "./waits.ts";

export interface Goroutine {
  g: number;
  /** Its `G.Since`, which changes when it is woken. */
  stamp: number;
  /** None for a promise that main or a callback waits on. */
  state: State;
  /** The thread that is running it, which overrides `state`. */
  runsOn: number;
  home: number;
  ms: number;
  kind: Kind;
  code: number;
  site: number;
  operation: string;
  waiting: Waiting | undefined;
  /** A unit and a point for each frame, innermost first, as of its last suspension. */
  frames: number[];
  /** Why it is pinned, if its thread has said. */
  pin?: string;
  name?: string;
  isLeaked?: boolean;
}

/** A goroutine that keeps changing state is shown as it was last read. */
const ATTEMPTS = 3;

export function isUnit(id: number): boolean {
  return id > 0 && id < MAX_UNITS && words[UNIT_DIRECTORY + id] !== 0;
}

function isPoint(unit: number, point: number): boolean {
  return isUnit(unit) && point > 0 && 2 * point <= (Unit.at(unit).info.points?.length ?? 0);
}

/** @returns No frames for a block that was being rewritten, or that holds arguments. */
export function readMobileFrames(g: number): number[] {
  const { frames } = outlineStack(g);
  for (let i = 0; i < frames.length; i += 2) if (!isPoint(frames[i], frames[i + 1])) return [];
  return frames;
}

function readOnce(g: number, runsOn: number): Goroutine {
  const stamp = load(g + G.Since);
  const state = stateOfGoroutine(g);
  const kind: Kind = bytes[4 * g + GByte.Kind];
  const home = words[g + G.Home];
  const isSuspended = hasStarted(kind) && runsOn === NO_THREAD;
  const isParked = isSuspended && state !== State.Runnable;
  return {
    g,
    stamp,
    state,
    runsOn,
    home,
    ms: runsOn === NO_THREAD ? timeInState(g) : coarseSince(words[threadRecord(runsOn) + Thread.DispatchedAt]),
    kind,
    code: words[g + G.Code],
    site: halves[2 * g + GHalf.Site],
    operation: (isParked && operationOf(g)?.name) || "",
    waiting: isParked ? readWait(g) : undefined,
    frames: isSuspended && home === NO_THREAD ? readMobileFrames(g) : [],
  };
}

export function readGoroutine(g: number, runsOn: number): Goroutine {
  let goroutine = readOnce(g, runsOn);
  for (let left = ATTEMPTS; left > 1 && load(g + G.Since) !== goroutine.stamp; left--) goroutine = readOnce(g, runsOn);
  return goroutine;
}

/** The runtime's own watchers of signals and tasks are left out. */
function isPendingPromise(record: number): boolean {
  return readWait(record)?.records.some(isPassive) ?? false;
}

/** By record. */
export function takeSnapshot(): Map<number, Goroutine> {
  const threads = new Map<number, number>();
  for (let thread = FIRST_MACHINE; thread < machinesEnd(); thread++) {
    threads.set(load(threadRecord(thread) + Thread.Current), thread);
  }
  const snapshot = new Map<number, Goroutine>();
  for (const g of goroutineRecords()) {
    if (stateOfGoroutine(g) === State.None && !isPendingPromise(g)) continue;
    const goroutine = readGoroutine(g, threads.get(g) ?? NO_THREAD);
    if (goroutine.state !== State.None || goroutine.waiting !== undefined) snapshot.set(g, goroutine);
  }
  return snapshot;
}

/**
 * Only an event loop that runs dry proves that an M has no I/O left. But Node then waits for every background job of
 * the process, other threads' optimising compiles too, and the M cannot be woken meanwhile. So an M that goes to sleep
 * lingers, holding its loop open, until the monitor finds that nobody is likely to want it.
 */
import { FIRST_MACHINE, words } from "../memory/arena.ts";
import { compareAndSet, exchange, load } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Root, Thread, threadRecord } from "../memory/layout.ts";
import { coarseNow, coarseSince } from "./clock.ts";
import { machinesEnd, stateOf } from "./machines.ts";
import { ThreadState, wakeThread } from "./threads.ts";

const enum Lingering {
  No,
  Yes,
  Dismissed,
}

/** How long an M lingers while other Ms work, and while none does. */
const BESIDE_WORK_MS = 200;
const ALONE_MS = 2;

/** For an M that has gone to sleep. It writes and then reads, as the monitor does before it rests. */
export function shouldLinger(): boolean {
  words[self + Thread.SleptAt] = coarseNow();
  if (exchange(self + Thread.Lingering, Lingering.Yes) !== Lingering.Dismissed && load(Root.MonitorResting) === 0)
    return true;
  words[self + Thread.Lingering] = Lingering.No;
  return false;
}

/** @returns Whether any M still lingers. */
export function dismissLingerers(isAnyAtWork: boolean): boolean {
  let remains = false;
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) {
    const record = threadRecord(thread);
    if (load(record + Thread.Lingering) !== Lingering.Yes || stateOf(thread) !== ThreadState.Asleep) continue;
    if (coarseSince(words[record + Thread.SleptAt]) < (isAnyAtWork ? BESIDE_WORK_MS : ALONE_MS)) remains = true;
    else if (compareAndSet(record + Thread.Lingering, Lingering.Yes, Lingering.Dismissed)) wakeThread(thread);
  }
  return remains;
}

/** The monitor's loop. It ticks while any P is in use, and otherwise rests until a timer is due or it is woken. */

import { MAIN_THREAD, words } from "../memory/arena.ts";
import { load, store, wait } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Root, Thread } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { isSingleThreaded, machinesEnd } from "../scheduler/machines.ts";
import { announceTimers, watch } from "../scheduler/monitor.ts";
import { ThreadState, wakeThread } from "../scheduler/threads.ts";
import { setImmediate } from "../timers.ts";
import { keepBuffersOnMonitor } from "./buffer-keepers.ts";
import { collectIfAsked } from "./collection.ts";
import { cores } from "./procs.ts";
import { schedtracer } from "./schedtrace.ts";
import { kernelProbe } from "./thread-probe.ts";
import { startRequestedMachines } from "./workers.ts";

const TICK_MS = 1;
/** Resting at once would cost each burst of work a wake-up of this thread too. */
const LINGER_MS = 4;
/** Its own event loop reports dead Ms, so a rest ends after this long. */
const REST_MS = 1000;
/** That loop turns no more often than this, since a turn takes a core from the Ms. */
const TURN_MS = 20;

/** The first rests are shorter, so that its loop soon deals with whatever the last burst of work left there. */
function pauseAfter(idleMs: number): number {
  return idleMs > LINGER_MS ? Math.min(8 * idleMs, REST_MS) : TICK_MS;
}

/** The epoch is read once. One that comes after the threads were woken is spread by the next pass. */
function spreadCollection(): void {
  const epoch = load(Root.CollectionEpoch);
  if (epoch === words[self + Thread.CollectedEpoch]) return;
  for (let thread = MAIN_THREAD; thread < machinesEnd(); thread++) wakeThread(thread);
  collectIfAsked(epoch);
}

export function runMonitor(): void {
  const serveBuffers = keepBuffersOnMonitor();
  let busyAt = now();
  const printSchedtrace = schedtracer(busyAt);

  function pass(): void {
    // Asleep is stored before looking, so whoever changes something afterwards ends the wait.
    store(self + Thread.State, ThreadState.Asleep);
    serveBuffers();
    spreadCollection();
    const time = now();
    // Likewise: whoever takes a P after we have looked sees this, and wakes us.
    store(Root.MonitorResting, time - busyAt > LINGER_MS ? 1 : 0);
    const untilDue = Math.min(announceTimers(time), printSchedtrace(time));
    if (watch(kernelProbe, cores(), time)) busyAt = time;
    if (!isSingleThreaded()) startRequestedMachines();
    wait(self + Thread.State, ThreadState.Asleep, Math.min(untilDue, pauseAfter(time - busyAt)));
  }

  function passes(): void {
    const end = now() + TURN_MS;
    do pass();
    while (now() < end && words[Root.Closing] === 0 && words[Root.Exiting] === 0);
    setImmediate(passes);
  }
  passes();
}

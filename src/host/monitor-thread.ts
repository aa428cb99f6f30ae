/** The monitor's loop. It ticks while any P is in use, and otherwise rests until a timer is due or it is woken. */
import { setImmediate } from "node:timers";
import { workerData } from "node:worker_threads";
import { MAIN_THREAD, type ThreadData, words } from "../memory/arena.ts";
import { store, wait } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Root, Thread } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { announceTimers, preemptLongSlices } from "../scheduler/monitor.ts";
import { machinesEnd, ThreadState, wakeThread } from "../scheduler/threads.ts";
import { idleProcessors } from "../scheduler/wakeup.ts";
import { keepBuffersOnMonitor } from "./buffer-keepers.ts";
import { collectIfAsked } from "./collection.ts";
import { startRequestedMachines } from "./workers.ts";

const TICK_MS = 1;
/** Resting at once would cost each burst of work a wake-up of this thread too. */
const LINGER_MS = 20;
/** Its own event loop, which reports dead Ms, turns at least this often. */
const REST_MS = 1000;

function areAllIdle(): boolean {
  return idleProcessors() >= words[Root.Procs];
}

function spreadCollection(): void {
  if (words[Root.CollectionEpoch] === words[self + Thread.CollectedEpoch]) return;
  for (let thread = MAIN_THREAD; thread < machinesEnd(); thread++) wakeThread(thread);
  collectIfAsked();
}

export function runMonitor(): void {
  process.argv = (workerData as ThreadData).argv;
  const serveBuffers = keepBuffersOnMonitor();
  let busyAt = now();

  function pass(): void {
    // Asleep is stored before looking, so whoever changes something afterwards ends the wait.
    store(self + Thread.State, ThreadState.Asleep);
    startRequestedMachines();
    serveBuffers();
    spreadCollection();
    const time = now();
    preemptLongSlices(time);
    const untilTimer = announceTimers(time);
    store(Root.MonitorResting, time - busyAt > LINGER_MS ? 1 : 0);
    if (!areAllIdle()) busyAt = time;
    wait(self + Thread.State, ThreadState.Asleep, Math.min(untilTimer, time - busyAt > LINGER_MS ? REST_MS : TICK_MS));
    setImmediate(pass);
  }
  pass();
}

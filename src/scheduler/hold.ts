/** Preemption for code that must keep its thread: the P moves on, and the thread waits in place for another. */
import { FIRST_MACHINE, thisThread, words } from "../memory/arena.ts";
import { add, load, wait } from "../memory/atomics.ts";
import { count, self } from "../memory/counters.ts";
import { Root, Thread, threadRecord } from "../memory/layout.ts";
import { SLICE_MS } from "./clock.ts";
import { stopSpinning, wakeUp } from "./idle.ts";
import { evictArrivals } from "./placement.ts";
import {
  acquireProcessor,
  grantProcessor,
  processor,
  queueForProcessor,
  releaseProcessor,
  WANTED,
} from "./processor.ts";
import { endSlice } from "./search.ts";
import type { SharedQueue } from "./shared-queues.ts";
import { findSleepingMachine, machinesEnd, requestMachine } from "./threads.ts";
import { hasSharedWork } from "./wakeup.ts";

function blockForProcessor(queue: SharedQueue): void {
  add(Root.MachinesHeld, 1);
  do {
    queueForProcessor(queue);
    // The timeout covers a P that went idle while every other M was busy or held.
    wait(self + Thread.Want, WANTED, SLICE_MS);
  } while (!acquireProcessor());
  add(Root.MachinesHeld, -1);
}

/** For code that the event loop started, perhaps while this M slept. */
export function ensureProcessor(): void {
  wakeUp();
  const hasOne = processor !== 0 || acquireProcessor();
  stopSpinning();
  if (!hasOne) blockForProcessor(Root.GlobalQueue);
}

/** With no spare M to run the queues, held threads still take turns. */
function grantToAnyWaiter(): boolean {
  const machines = machinesEnd() - FIRST_MACHINE;
  for (let step = 1; step < machines; step++) {
    const thread = FIRST_MACHINE + ((thisThread - FIRST_MACHINE + step) % machines);
    if (load(threadRecord(thread) + Thread.Want) === WANTED && grantProcessor(thread)) return true;
  }
  return false;
}

/** Ends the slice without leaving the thread. Returns with a P. */
export function yieldInPlace(): void {
  stopSpinning();
  endSlice();
  evictArrivals();
  if (!hasSharedWork()) return;
  if (findSleepingMachine() !== 0) {
    releaseProcessor();
    count(Thread.Handoffs, 1);
  } else {
    // A thread takes longer than a slice to start, so keep working until the spare is there.
    requestMachine(words[Root.Procs] + load(Root.MachinesHeld) + 1);
    if (!grantToAnyWaiter()) return;
  }
  blockForProcessor(Root.ExpiredQueue);
}

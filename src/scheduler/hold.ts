/** Preemption for code that must keep its thread: the P moves on, and the thread waits in place for another. */
import { FIRST_MACHINE, floats, thisThread, words } from "../memory/arena.ts";
import { load, wait } from "../memory/atomics.ts";
import { count, self } from "../memory/counters.ts";
import { Root, Thread } from "../memory/layout.ts";
import { now, SLICE_MS } from "./clock.ts";
import { Habit, learnHabit } from "./detours.ts";
import { Event, isTracing, record } from "./events.ts";
import { beginExpiredSlice } from "./expiry.ts";
import { stopSpinning, wakeUp } from "./idle.ts";
import { findSleepingMachine, machinesEnd, requestMachine } from "./machines.ts";
import { evictArrivals } from "./placement.ts";
import {
  acquireProcessor,
  answerFlag,
  grantProcessor,
  processor,
  queueForProcessor,
  releaseProcessor,
  WANTED,
} from "./processor.ts";
import { endSlice } from "./search.ts";
import type { SharedQueue } from "./shared-queues.ts";
import { hasSharedWork, SPINNER } from "./wakeup.ts";

/** Milliseconds that this thread has waited in place for a P, in all. */
export let timeHeld = 0;

function blockForProcessor(queue: SharedQueue): void {
  const start = now();
  if (isTracing()) record(Event.Hold);
  do {
    evictArrivals(thisThread);
    queueForProcessor(queue);
    // The timeout covers a P that went idle while every other M was busy or held.
    wait(self + Thread.Want, WANTED, SLICE_MS);
  } while (!acquireProcessor());
  timeHeld += now() - start;
}

/** For code that has lost its P, or that the event loop started, perhaps while this M slept. */
export function ensureProcessor(): void {
  wakeUp();
  if (words[self + Thread.Flag] !== 0 && answerFlag()) endSlice();
  const hasOne = processor !== 0 || acquireProcessor();
  stopSpinning();
  if (!hasOne) blockForProcessor(Root.GlobalQueue);
  if (words[self + Thread.OnDetour] !== 0) beginExpiredSlice(processor);
}

/** With no spare M to run the queues, held threads still take turns. */
function grantToAnyWaiter(): void {
  const machines = machinesEnd() - FIRST_MACHINE;
  for (let step = 1; step < machines && processor !== 0; step++) {
    grantProcessor(FIRST_MACHINE + ((thisThread - FIRST_MACHINE + step) % machines));
  }
}

/** The dispatch during which this thread last yielded in place. */
let lastOverrun = -1;

/** Ends the slice without leaving the thread. Returns with a P. */
export function yieldInPlace(): void {
  stopSpinning();
  endSlice();
  // One slice can pass in a collection, or waiting for a core. It takes a second to show that the thread is tied up.
  const dispatch = floats[(self + Thread.Dispatches) >> 1];
  const isTiedUp = dispatch === lastOverrun;
  lastOverrun = dispatch;
  if (isTiedUp) learnHabit(thisThread, Habit.Computes);
  evictArrivals(thisThread);
  if (hasSharedWork()) {
    if (findSleepingMachine() !== 0) {
      releaseProcessor();
      count(Thread.Handoffs, 1);
    } else {
      // A thread takes longer than a slice to start, so keep working until the spare is there.
      if (isTiedUp && load(Root.MachinesBooting) === 0 && load(Root.Idleness) < SPINNER) requestMachine();
      grantToAnyWaiter();
    }
    if (processor === 0) {
      blockForProcessor(Root.ExpiredQueue);
      beginExpiredSlice(processor);
    }
  }
}

/**
 * Runs one goroutine until it waits, is preempted or ends. Frames resume one at a time, innermost first, so waking
 * costs the same however deep the stack is.
 */
import type { AsyncResource } from "node:async_hooks";
import { FrameField } from "../abi.ts";
import { Contact, contact } from "../linker/contact.ts";
import { catchUpWithMain, type Frame, type Resumer, type Unit } from "../linker/unit.ts";
import { bytes, halves, NO_THREAD, thisThread, words } from "../memory/arena.ts";
import { exchange } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, GByte, GHalf, Kind, MASK_SHIFT, Outcome, Thread } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import {
  endDetour,
  followHabit,
  hasHabit,
  mayBlockPinned,
  noteReturn,
  sendOnDetour,
  weakenHabit,
} from "../scheduler/detours.ts";
import { isTracing } from "../scheduler/events.ts";
import { Flag, forceFlag } from "../scheduler/flag.ts";
import { ensureProcessor, timeHeld, yieldInPlace } from "../scheduler/hold.ts";
import { listenerAt } from "../scheduler/listeners.ts";
import { answerFlag, disown, processor } from "../scheduler/processor.ts";
import { publishHeir, ready, readyPinned, requeue } from "../scheduler/ready.ts";
import { endSlice, lastExpired } from "../scheduler/search.ts";
import { countDuration, noteReady, noteWaiting } from "../scheduler/states.ts";
import { ownsSomething, peekSlot } from "../values/slots.ts";
import { beginDispatch, HOG_MS, recordDispatch, recordStop, timeRunning } from "./accounting.ts";
import { awaitValue, isThenable, resumption, unwinding } from "./await.ts";
import { interrupt, keepLoopsStopping, noticeCancellation, throwIfCancelled } from "./cancellation.ts";
import { currentContext, emptyContext, enterContext } from "./context.ts";
import { finish } from "./ending.ts";
import { canSpill, checkDepth, freeSlots, respill, restore, slotsInUse, slotsOf, spill } from "./frames.ts";
import { noteContact, type Pinned, runningPinned } from "./pinned.ts";
import { noteDeparture, noteResident, staysHere } from "./residency.ts";
import {
  defineOperation,
  type Operation,
  operationOf,
  operationWith,
  running,
  SAW_FLAG,
  SUSPENDED,
  takeFrames,
} from "./running.ts";
import { continueWithoutLeaving, stopAtSafepoint } from "./safepoint.ts";
import { completeStack } from "./stacks.ts";
import { callGoroutine, dropCall, hasContext, takeContext } from "./start.ts";
import { joining } from "./task.ts";

const preemption = defineOperation<unknown>(
  false,
  (g) => {
    if (processor === 0) {
      requeue(g, false);
      return true;
    }
    const isHog = g === lastExpired || timeRunning() >= HOG_MS;
    endSlice();
    if (isHog) requeue(g, true);
    else ready(g, false);
    return true;
  },
  stopAtSafepoint,
  { name: "preempted" },
);

export function run(g: number): void {
  const pinned = words[g + G.Home] === NO_THREAD ? undefined : (listenerAt(words[g + G.Listener]) as Pinned);
  const kind: Kind = bytes[4 * g + GByte.Kind];
  if (kind === Kind.Started) {
    if (pinned !== undefined) dispatch(g, pinned);
    else if (mayBlockPinned(g) && hasNeverWaited(g)) resumeOnDetour(g);
    else if (staysHere(g)) dispatch(g, undefined);
  } else if (kind !== Kind.Fresh) {
    runDetour(g, kind);
  } else if (hasHabit(g)) {
    noteDeparture(g);
    followHabit(g);
  } else if (staysHere(g)) {
    dispatch(g, undefined);
  }
}

/** Then it is still at what its function does first, which is what a habit is about. */
function hasNeverWaited(g: number): boolean {
  return operationOf(g) === preemption && words[g + G.Case] !== 0;
}

function resumeOnDetour(g: number): void {
  noteDeparture(g);
  sendOnDetour(g, Kind.Resuming);
}

function runDetour(g: number, kind: Kind): void {
  const code = words[g + G.Code];
  const start = now() - timeHeld;
  words[self + Thread.OnDetour] = kind;
  if (kind === Kind.Blocking) forceFlag(thisThread, Flag.Lowered);
  if (kind === Kind.Resuming) bytes[4 * g + GByte.Kind] = Kind.Started;
  dispatch(g, undefined);
  if (processor === 0) disown();
  noteReturn(code);
  endDetour(exchange(self + Thread.OnDetour, 0));
  if (now() - timeHeld - start < HOG_MS) weakenHabit(code);
}

function dispatch(g: number, pinned: Pinned | undefined): void {
  beginDispatch(g);
  catchUpWithMain();
  running.g = g;
  running.pinned = pinned;
  contact.level = pinned?.isEntangled ? Contact.Entangled : Contact.None;
  if (words[g + G.Cancel] !== 0 && noticeCancellation(runningPinned())) keepLoopsStopping();
  const context = pinned === undefined ? firstContext(g) : pinned.context;
  if (context === undefined) drive(g, pinned);
  else context.runInAsyncScope(drive, undefined, g, pinned);
  running.g = 0;
  running.pinned = undefined;
  running.masks = 0;
  words[self + Thread.Current] = 0;
  words[self + Thread.Starting] = 0;
  if (timeRunning() !== 0) countDuration(Thread.RunningTimes, timeRunning());
}

function firstContext(g: number): AsyncResource | undefined {
  return bytes[4 * g + GByte.Kind] !== Kind.Started && hasContext(g) ? emptyContext() : undefined;
}

/** A context is an object of this thread, so a goroutine that starts in one stays here. */
function inheritContext(g: number): void {
  enterContext(takeContext(g));
  const pinned = runningPinned();
  pinned.isBound = true;
  pinned.context = currentContext();
}

/**
 * Whether the last step threw. Each step that can throw has a small function of its own to catch it: inside a loop
 * with a `try`, V8 no longer treats this module's constants as constants.
 */
let threw = false;

function caught(error: unknown): unknown {
  threw = true;
  return error;
}

function start(g: number): unknown {
  bytes[4 * g + GByte.Kind] = Kind.Started;
  words[self + Thread.Starting] = words[g + G.Code] + 1;
  threw = false;
  try {
    if (running.pinned === undefined) {
      if (hasContext(g)) inheritContext(g);
      return callGoroutine(g);
    }
    // It was cancelled while it was queued.
    dropCall(g);
    return throwIfCancelled();
  } catch (error) {
    return caught(error);
  }
}

function collect(g: number, operation: Operation, subject: unknown): unknown {
  threw = false;
  try {
    return operation.read(g, subject);
  } catch (error) {
    return caught(error);
  }
}

function wakeWith(g: number, pinned: Pinned | undefined): unknown {
  const id = words[g + G.Operation];
  running.masks = id >> MASK_SHIFT;
  if ((id & 1) === 0 || words[g + G.Outcome] !== Outcome.Value || ownsSomething(g + G.Value)) {
    return collect(g, operationOf(g), pinned?.subject);
  }
  threw = false;
  return peekSlot(g + G.Value);
}

function resume(frame: Frame, value: unknown): unknown {
  const resumer = (frame[FrameField.Code] as Unit).resume as Resumer;
  const isError = threw;
  threw = false;
  try {
    // Through `call`, V8 does not inline the first resumer that it sees, only to deoptimise at the second.
    return resumer.call(undefined, frame, value, isError);
  } catch (error) {
    return caught(error);
  }
}

/** What a goroutine returns is awaited, like the result of an async function. */
const awaitResult = {
  resume: (_frame: Frame, value: unknown): unknown => (isThenable(value) ? awaitValue(value) : value),
};

function drive(g: number, pinned: Pinned | undefined): void {
  /** The frames that have not been resumed yet, innermost first. */
  let frame: Frame | undefined;
  /** How many slots of the goroutine's block still hold those frames. Negative if they are not there. */
  let intact = 0;
  /** The frame that ran last, if the block still holds it just above those. */
  let resumed: Frame | undefined;
  let value: unknown;
  if (bytes[4 * g + GByte.Kind] !== Kind.Started) {
    value = start(g);
  } else {
    frame = pinned === undefined ? restore(g) : pinned.frames;
    intact = pinned === undefined ? slotsInUse(g) : -1;
    value = wakeWith(g, pinned);
  }
  for (;;) {
    if (threw) completeStack(value, g, frame);
    if (typeof value === "symbol" && value === SUSPENDED) {
      const saved = frame;
      frame = takeFrames(saved);
      value = suspend(g, frame, saved, resumed, intact);
      if (typeof value === "symbol" && value === SUSPENDED) return;
      intact = -1;
    } else if (frame !== undefined) {
      resumed = frame;
      frame = resumed[FrameField.Caller] as Frame | undefined;
      intact -= slotsOf(resumed);
      value = resume(resumed, value);
    } else {
      if (!threw && (typeof value === "object" || typeof value === "function"))
        value = resume([undefined, awaitResult], value);
      if (typeof value !== "symbol" || value !== SUSPENDED) break;
    }
  }
  finish(g, value, threw);
}

/** @returns SUSPENDED, after which another thread may be running it; or else what it continues with at once. */
function suspend(
  g: number,
  frames: Frame | undefined,
  saved: Frame | undefined,
  resumed: Frame | undefined,
  intact: number,
): unknown {
  const { subject } = running;
  const operation = running.operation === SAW_FLAG ? preemption : operationWith(running.operation);
  running.operation = SAW_FLAG;
  running.subject = undefined;
  try {
    if (operation === preemption ? shouldStepAside(g, frames) : operation !== unwinding) {
      // The usual case: nothing ties it to this thread, and only the frames that have just unwound are new.
      const isLoose = !operation.pins && contact.level === Contact.None && running.pinned === undefined;
      if (!(isLoose && intact >= 0 && save(g, frames, saved, resumed, intact))) settle(g, frames, operation, subject);
      if (commit(g, operation, subject)) return SUSPENDED;
    }
  } catch (error) {
    return caught(error);
  }
  return collect(g, operation, subject);
}

function save(
  g: number,
  frames: Frame | undefined,
  saved: Frame | undefined,
  resumed: Frame | undefined,
  intact: number,
): boolean {
  const isOneFrame = resumed !== undefined && frames !== undefined && frames[FrameField.Caller] === saved;
  return (isOneFrame && respill(g, frames, resumed, intact)) || spill(g, frames, saved, intact);
}

/** Decides whether a goroutine that has, or may need, state on this thread is pinned or mobile. */
function settle(g: number, frames: Frame | undefined, operation: Operation, subject: unknown): void {
  if (contact.level !== Contact.None) noteContact();
  const pinned = running.pinned;
  if (operation !== preemption) pinned?.noteParked();
  if (!operation.pins && !pinned?.isBound && canSpill(frames) && spill(g, frames, undefined, 0)) {
    pinned?.leave();
    running.pinned = undefined;
  } else {
    pin(g, frames, operation, subject);
  }
}

/** @returns False if it should continue at once. Otherwise another thread may already be running it. */
function commit(g: number, operation: Operation, subject: unknown): boolean {
  if (running.pinned === undefined) noteDeparture(g);
  const pinned = running.pinned;
  words[g + G.Operation] = operation.id | (running.masks << MASK_SHIFT);
  halves[2 * g + GHalf.LastThread] = thisThread;
  noteWaiting(g);
  if (isTracing()) recordStop(g, operation, subject);
  if (operation.commit(g, subject)) {
    if (pinned?.cancellation !== undefined) interrupt(pinned);
    return true;
  }
  if (contact.level === Contact.None) {
    if (isTracing()) recordDispatch(g);
    return false;
  }
  // Its `await` is where callbacks that it has set up get their turn. It keeps its slice.
  readyPinned(g, true);
  return true;
}

/** Answers the flag. A goroutine in contact with its thread waits for its next slice, or for a P, in place. */
function shouldStepAside(g: number, frames: Frame | undefined): boolean {
  checkDepth(frames);
  const isOver = answerFlag();
  if (!isOver && processor !== 0) return false;
  if (contact.level === Contact.None && (isOver || words[self + Thread.OnDetour] === 0)) {
    words[g + G.Case] = words[self + Thread.Starting] !== 0 || hasNeverWaited(g) ? 1 : 0;
    return true;
  }
  if (isOver) {
    noteResident(g);
    yieldInPlace();
  } else {
    continueWithoutLeaving();
  }
  return false;
}

function pin(g: number, frames: Frame | undefined, operation: Operation, subject: unknown): void {
  const pinned = runningPinned();
  pinned.frames = frames;
  pinned.subject = subject;
  pinned.settleIn();
  freeSlots(g);
  // A parent that waits for its children adds no load, and they are better spread by stealing.
  if (operation !== (joining as Operation)) noteResident(g);
}

resumption.runNow = (g: number): void => {
  noteReady(g);
  // A chain of microtasks holds the thread, so the end of its slice must pass the P on.
  if (words[self + Thread.Flag] !== 0 && answerFlag()) yieldInPlace();
  ensureProcessor();
  run(g);
  // No search follows, and the next callback may keep the thread for long.
  if (words[self + Thread.Heir] !== 0) publishHeir();
};

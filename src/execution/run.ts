/**
 * Runs one goroutine until it waits, is preempted or ends. Frames resume one at a time, innermost first, so waking
 * costs the same however deep the stack is.
 */
import { FrameField } from "../abi.ts";
import { Contact, contact } from "../linker/contact.ts";
import { catchUpWithMain, type Frame, type Resumer, type Unit } from "../linker/unit.ts";
import { NO_THREAD, thisThread, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, Kind, Outcome, P, Thread } from "../memory/layout.ts";
import { coarseNow, coarseSince } from "../scheduler/clock.ts";
import { ensureProcessor, yieldInPlace } from "../scheduler/hold.ts";
import { listenerAt } from "../scheduler/listeners.ts";
import { answerFlag, processor } from "../scheduler/processor.ts";
import { ready, readyPinned, requeue } from "../scheduler/ready.ts";
import { endSlice } from "../scheduler/search.ts";
import { ownsSomething, peekSlot } from "../values/slots.ts";
import { awaitValue, isThenable, resumption, unwinding } from "./await.ts";
import { canSpill, freeSlots, respill, restore, slotsInUse, slotsOf, spill } from "./frames.ts";
import { type Pinned, runningPinned } from "./pinned.ts";
import { deliver, freeRecord, Notice, notifyMain, writeOutcome } from "./records.ts";
import { noteDeparture, noteResident, staysHere } from "./residency.ts";
import { defineOperation, type Operation, operations, running, SUSPENDED, takeFrames } from "./running.ts";
import { callGoroutine } from "./start.ts";
import { joining } from "./task.ts";

/** A goroutine that ran for less than this only inherited the end of somebody else's slice. */
const HOG_MS = 3;

let dispatchedAt = 0;

const preemption = defineOperation<unknown>(
  false,
  (g) => {
    endSlice();
    const expired = coarseSince(dispatchedAt) >= HOG_MS;
    if (expired) requeue(g, true);
    else ready(g, false);
    return true;
  },
  () => undefined,
);

export function run(g: number): void {
  const pinned = words[g + G.Home] === NO_THREAD ? undefined : (listenerAt(words[g + G.Listener]) as Pinned);
  if (pinned === undefined && !staysHere(g)) return;
  words[processor + P.Dispatches]++;
  dispatchedAt = coarseNow();
  catchUpWithMain();
  running.g = g;
  running.pinned = pinned;
  contact.level = pinned?.isEntangled ? Contact.Entangled : Contact.None;
  drive(g, pinned);
  running.g = 0;
  running.pinned = undefined;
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
  words[g + G.Kind] = Kind.Started;
  threw = false;
  try {
    return callGoroutine(g);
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
  if ((id & 1) === 0 || words[g + G.Outcome] !== Outcome.Value || ownsSomething(g + G.Value)) {
    return collect(g, operations[id >> 1], pinned?.subject);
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
  if (words[g + G.Kind] === Kind.Fresh) {
    value = start(g);
  } else {
    frame = pinned === undefined ? restore(g) : pinned.frames;
    intact = pinned === undefined ? slotsInUse(g) : -1;
    value = wakeWith(g, pinned);
  }
  for (;;) {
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
  finish(g, value);
}

/** @returns SUSPENDED, after which another thread may be running it; or else what it continues with at once. */
function suspend(
  g: number,
  frames: Frame | undefined,
  saved: Frame | undefined,
  resumed: Frame | undefined,
  intact: number,
): unknown {
  const { operation = preemption, subject } = running;
  running.operation = undefined;
  running.subject = undefined;
  try {
    if (operation === preemption ? shouldStepAside(g) : operation !== unwinding) {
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
  words[g + G.Operation] = operation.id;
  words[g + G.LastThread] = thisThread;
  if (operation.commit(g, subject)) return true;
  if (contact.level === Contact.None) return false;
  // Its `await` is where callbacks that it has set up get their turn. It keeps its slice.
  readyPinned(g, true);
  return true;
}

/** Answers the preemption flag. A goroutine in contact with its thread waits for its next slice in place. */
function shouldStepAside(g: number): boolean {
  if (!answerFlag()) return false;
  if (contact.level === Contact.None) return true;
  noteResident(g);
  yieldInPlace();
  return false;
}

function noteContact(): void {
  const pinned = runningPinned();
  pinned.isBound = true;
  pinned.isEntangled = contact.level === Contact.Entangled;
  words[self + Thread.LoopBusy] = 1;
  running.loopMustTurn = true;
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

function finish(g: number, value: unknown): void {
  if (contact.level !== Contact.None) noteContact();
  running.pinned?.leave();
  running.g = 0;
  noteDeparture(g);
  freeSlots(g);
  words[self + Thread.Finished]++;
  const thread = words[g + G.ReportThread];
  const recipient = words[g + G.ReportTo];
  if (thread !== NO_THREAD) {
    writeOutcome(g, value, threw);
    deliver(g, thread, recipient);
  } else if (recipient !== 0) {
    freeRecord(g);
    writeOutcome(recipient, value, threw);
    ready(recipient, true);
  } else if (threw) {
    notifyMain(g, Notice.UnhandledRejection, value);
  } else {
    freeRecord(g);
  }
}

resumption.runNow = (g: number): void => {
  ensureProcessor();
  run(g);
};

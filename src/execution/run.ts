/**
 * Runs one goroutine until it waits, is preempted or ends. Frames resume one at a time, innermost first, so waking
 * costs the same however deep the stack is.
 */
import { FrameField } from "../abi.ts";
import { Contact, contact } from "../linker/contact.ts";
import { catchUpWithMain, type Frame, type Resumer, type Unit } from "../linker/unit.ts";
import { NO_THREAD, thisThread, words } from "../memory/arena.ts";
import { count, self } from "../memory/counters.ts";
import { G, Kind, P, Thread } from "../memory/layout.ts";
import { coarseNow, coarseSince } from "../scheduler/clock.ts";
import { ensureProcessor, yieldInPlace } from "../scheduler/hold.ts";
import { listenerAt } from "../scheduler/listeners.ts";
import { answerFlag, processor } from "../scheduler/processor.ts";
import { ready, readyPinned, requeue } from "../scheduler/ready.ts";
import { endSlice } from "../scheduler/search.ts";
import { awaitValue, isThenable, resumption } from "./await.ts";
import { freeSlots, restore, spill } from "./frames.ts";
import { type Pinned, runningPinned } from "./pinned.ts";
import { deliver, freeRecord, Notice, notifyMain, writeOutcome } from "./records.ts";
import { noteDeparture, noteResident, staysHere } from "./residency.ts";
import { defineOperation, type Operation, operations, running, SUSPENDED, takeFrames } from "./running.ts";
import { callGoroutine } from "./start.ts";
import { TaskState } from "./task.ts";

/** A goroutine that ran for less than this only inherited the end of somebody else's slice. */
const HOG_MS = 3;

let dispatchedAt = 0;

const preemption = defineOperation<undefined>(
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

function drive(g: number, pinned: Pinned | undefined): void {
  let frame: Frame | undefined;
  let value: unknown;
  let threw = false;
  try {
    if (words[g + G.Kind] === Kind.Fresh) {
      words[g + G.Kind] = Kind.Started;
      value = callGoroutine(g);
    } else {
      if (words[g + G.LastThread] !== thisThread) count(Thread.Migrations, 1);
      frame = pinned === undefined ? restore(g) : pinned.frames;
      value = operations[words[g + G.Operation]].read(g, pinned?.subject);
    }
  } catch (error) {
    value = error;
    threw = true;
  }
  for (;;) {
    try {
      if (value === SUSPENDED) {
        frame = takeFrames(frame);
        const operation = running.operation ?? preemption;
        const subject = running.subject;
        running.operation = undefined;
        running.subject = undefined;
        if (suspend(g, frame, operation as Operation, subject)) return;
        value = operation.read(g, subject as undefined);
      } else if (frame !== undefined) {
        const resumed: Frame = frame;
        const resume = (resumed[FrameField.Code] as Unit).resume as Resumer;
        frame = resumed[FrameField.Caller] as Frame | undefined;
        value = resume(resumed, value, threw);
      } else if (!threw && typeof value !== "number" && isThenable(value)) {
        value = awaitValue(value);
      } else {
        break;
      }
      threw = false;
    } catch (error) {
      value = error;
      threw = true;
    }
  }
  finish(g, value, threw);
}

/** @returns False if it should continue at once. Otherwise another thread may already be running it. */
function suspend(g: number, frames: Frame | undefined, operation: Operation, subject: unknown): boolean {
  const isFree = contact.level === Contact.None;
  if (operation === (preemption as Operation)) {
    if (!answerFlag()) return false;
    if (!isFree) {
      noteResident(g);
      yieldInPlace();
      return false;
    }
  } else {
    running.pinned?.noteParked();
  }
  if (!isFree) noteContact();
  words[g + G.Operation] = operation.id;
  words[g + G.LastThread] = thisThread;
  if (operation.pins || running.pinned?.isBound || !spill(g, frames)) {
    pin(g, frames, operation, subject);
  } else {
    noteDeparture(g);
    running.pinned?.leave();
    running.pinned = undefined;
  }
  if (operation.commit(g, subject)) return true;
  if (isFree) return false;
  // Its `await` is where callbacks that it has set up get their turn.
  readyPinned(g, false);
  return true;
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
  if (operation !== (TaskState.join as Operation)) noteResident(g);
}

function finish(g: number, value: unknown, threw: boolean): void {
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

/** Answering the flag without leaving the thread. */
import { Contact, contact } from "../linker/contact.ts";
import { catchUpWithMain } from "../linker/unit.ts";
import { thisThread, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, Kind, Thread } from "../memory/layout.ts";
import { coarseNow, coarseSince } from "../scheduler/clock.ts";
import { noteReturn } from "../scheduler/dozing.ts";
import { Flag, forceFlag } from "../scheduler/flag.ts";
import { ensureProcessor, yieldInPlace } from "../scheduler/hold.ts";
import { answerFlag, processor } from "../scheduler/processor.ts";
import { keepLoopsStopping, noticeCancellation, throwIfCancelled } from "./cancellation.ts";
import { currentOwner } from "./owner.ts";
import { running } from "./running.ts";

/** A short native call returns to a twin, which can free the thread. It gets this long to do so. */
const GRACE_MS = 2;

/** Flags keep coming while a cancelled goroutine runs, so recursion with no loop uses these up in a few slices. */
const SPARED_ENTRIES = 4;

let gracedFlag = 0;
let gracedAt = 0;

/** For a thread that has found itself without a P. `go.blocking` needs none. */
export function continueWithoutLeaving(): void {
  if (words[self + Thread.OnDetour] === Kind.Blocking) forceFlag(thisThread, Flag.Lowered);
  else ensureProcessor();
}

/** For the return from a call that may have blocked. A goroutine on a detour was meant to make such calls without. */
export function regainProcessor(callee: unknown): void {
  if (words[self + Thread.Flag] !== Flag.NoProcessor) return;
  noteReturn(callee);
  if (words[self + Thread.OnDetour] !== 0) return;
  ensureProcessor();
  // That has lowered the flag, which a canceller could not raise meanwhile.
  if (running.g !== 0 && words[running.g + G.Cancel] !== 0) keepLoopsStopping();
}

function isInGrace(): boolean {
  const flag = words[self + Thread.Flag];
  if ((flag & 1) === 0 || flag < 0 || running.g === 0 || contact.level !== Contact.None) return false;
  if (flag !== gracedFlag) {
    gracedFlag = flag;
    gracedAt = coarseNow();
  }
  return coarseSince(gracedAt) < GRACE_MS;
}

/** A loop throws by itself afterwards. Any other safepoint may be in a helper that was just handed a message. */
export function stopAtSafepoint(): void {
  if (running.g !== 0 && words[running.g + G.Cancel] === 0) return;
  const owner = currentOwner();
  if (owner === undefined || !noticeCancellation(owner)) return;
  if (owner.cancellation?.wasThrown || ++owner.sparedEntries > SPARED_ENTRIES) throwIfCancelled();
  else keepLoopsStopping();
}

/** The safepoint of code that cannot unwind: constructors, generators, callbacks, and native async functions. */
export function pause(): void {
  if (isInGrace()) return;
  if (answerFlag()) {
    yieldInPlace();
  } else if (processor === 0) {
    words[self + Thread.LoopBusy] = 1;
    continueWithoutLeaving();
    if (running.g === 0) catchUpWithMain();
  }
  stopAtSafepoint();
}

export function pauseLoop(): void {
  pause();
  throwIfCancelled();
}

/** The safepoint of code that cannot unwind: constructors, generators, callbacks, and native async functions. */
import { Contact, contact } from "../linker/contact.ts";
import { catchUpWithMain } from "../linker/unit.ts";
import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";
import { coarseNow, coarseSince } from "../scheduler/clock.ts";
import { ensureProcessor, yieldInPlace } from "../scheduler/hold.ts";
import { answerFlag, processor } from "../scheduler/processor.ts";
import { running } from "./running.ts";

/** A short native call returns to a twin, which can free the thread. It gets this long to do so. */
const GRACE_MS = 2;

let gracedFlag = 0;
let gracedAt = 0;

export function pause(): void {
  if (processor === 0) {
    words[self + Thread.LoopBusy] = 1;
    ensureProcessor();
    catchUpWithMain();
    return;
  }
  if (running.g !== 0 && contact.level === Contact.None) {
    if (words[self + Thread.Flag] !== gracedFlag) {
      gracedFlag = words[self + Thread.Flag];
      gracedAt = coarseNow();
    }
    if (coarseSince(gracedAt) < GRACE_MS) return;
  }
  if (answerFlag()) yieldInPlace();
}

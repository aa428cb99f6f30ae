/** The end of a goroutine: who gets its result, and whether that counts as a cancellation. */
import { Contact, contact } from "../linker/contact.ts";
import { halves, thisThread, words } from "../memory/arena.ts";
import { exchange } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, GHalf, Outcome, Thread } from "../memory/layout.ts";
import { Event, isTracing, recordGoroutine } from "../scheduler/events.ts";
import { ready } from "../scheduler/ready.ts";
import { howStuck, Stuck } from "../scheduler/stalls.ts";
import { HOG_MS, timeRunning } from "./accounting.ts";
import { freeSlots } from "./frames.ts";
import { noteContact } from "./pinned.ts";
import { deliver, freeRecord, Notice, notifyMain, writeOutcome } from "./records.ts";
import { noteDeparture } from "./residency.ts";
import { running } from "./running.ts";

/** Elapsed time alone would not do, since any thread can lose its core for a while. */
function wasOpaque(): boolean {
  return contact.level === Contact.None ? howStuck(thisThread) !== Stuck.No : timeRunning() >= HOG_MS;
}

/** Whether its task should reject with the reason, rather than give what the goroutine ended with. */
function endsCancelled(value: unknown, threw: boolean): boolean {
  const cancellation = running.pinned?.cancellation;
  // Code with no safepoints is cancelled when it returns. A brief run may hold a message, which must not be lost.
  if (cancellation === undefined) return !threw && wasOpaque();
  return threw
    ? value === cancellation.reason || (value as Error | undefined)?.name === "AbortError"
    : cancellation.wasThrown;
}

function report(g: number, value: unknown, threw: boolean, isCancelled: boolean): void {
  if (isCancelled) words[g + G.Outcome] = Outcome.Cancelled;
  else writeOutcome(g, value, threw);
}

export function finish(g: number, value: unknown, threw: boolean): void {
  const isCancelled = words[g + G.Cancel] !== 0 && endsCancelled(value, threw);
  if (contact.level !== Contact.None) noteContact();
  running.pinned?.leave();
  running.g = 0;
  noteDeparture(g);
  freeSlots(g);
  if (isTracing()) recordGoroutine(Event.End, g);
  words[g + G.Code] = 0;
  words[g + G.Since] = 0;
  words[self + Thread.Finished]++;
  // A parent that is cancelled stops waiting, so it has to be claimed.
  const recipient = words[g + G.ReportTo] < 0 ? exchange(g + G.ReportTo, 0) : words[g + G.ReportTo];
  if (recipient > 0) {
    report(g, value, threw, isCancelled);
    deliver(g, halves[2 * g + GHalf.ReportThread], recipient);
  } else if (recipient < 0) {
    freeRecord(g);
    report(-recipient, value, threw, isCancelled);
    ready(-recipient, true);
  } else if (threw && !isCancelled) {
    notifyMain(g, Notice.UnhandledRejection, value);
  } else {
    freeRecord(g);
  }
}

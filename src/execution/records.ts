/** G records, and the outcomes that travel in them. */
import { allocateIn, freeIn } from "../memory/allocator.ts";
import { MAIN_THREAD, NO_THREAD, words } from "../memory/arena.ts";
import { exchange } from "../memory/atomics.ts";
import { DEFAULT_REASON, G, type Kind, Outcome, Pool } from "../memory/layout.ts";
import { NOTICE_LISTENER } from "../scheduler/listeners.ts";
import { ready } from "../scheduler/ready.ts";
import { decode } from "../values/decode.ts";
import { takeSlot, writeSlot } from "../values/slots.ts";
import { freePayload } from "../values/wire.ts";

export function newRecord(kind: Kind): number {
  const g = allocateIn(Pool.Goroutines);
  words[g + G.Link] = 0;
  words[g + G.Parts] = kind;
  words[g + G.Home] = NO_THREAD;
  words[g + G.Frames] = 0;
  words[g + G.Cancel] = 0;
  words[g + G.ReportTo] = 0;
  words[g + G.Since] = 0;
  return g;
}

export function freeRecord(g: number): void {
  if (words[g + G.Cancel] > DEFAULT_REASON) freePayload(exchange(g + G.Cancel, 0));
  freeIn(g, Pool.Goroutines);
}

/** A result that cannot be copied becomes the error that says so. */
export function writeOutcome(g: number, value: unknown, threw: boolean): void {
  try {
    writeSlot(g + G.Value, value, threw ? "the value that a goroutine threw" : "the result of a goroutine");
    words[g + G.Outcome] = threw ? Outcome.Threw : Outcome.Value;
  } catch (error) {
    writeSlot(g + G.Value, error, "an error");
    words[g + G.Outcome] = Outcome.Threw;
  }
}

export function abortError(): DOMException {
  return new DOMException("The goroutine was cancelled", "AbortError");
}

/** A reason that cannot be rebuilt here must not keep a goroutine from being cancelled, or a signal from aborting. */
export function decodeReason(payload: number): unknown {
  try {
    return decode(payload);
  } catch {
    return abortError();
  }
}

/** For a goroutine that has been asked to stop. */
export function reasonOf(g: number): unknown {
  const request = words[g + G.Cancel];
  return request > DEFAULT_REASON ? decodeReason(request) : abortError();
}

export function readOutcome(g: number): unknown {
  if (words[g + G.Outcome] === Outcome.Cancelled) throw abortError();
  const value = takeSlot(g + G.Value);
  if (words[g + G.Outcome] === Outcome.Threw) throw value;
  return value;
}

/** Sends a record to a listener, which frees it. */
export function deliver(g: number, thread: number, listener: number): void {
  words[g + G.Home] = thread;
  words[g + G.Listener] = listener;
  ready(g, true);
}

/** Events of an M that concern the whole process. */
export const enum Notice {
  UnhandledRejection,
  UncaughtException,
  Exit,
}

export function notifyMain(g: number, notice: Notice, value: unknown): void {
  writeOutcome(g, value, true);
  words[g + G.Case] = notice;
  deliver(g, MAIN_THREAD, NOTICE_LISTENER);
}

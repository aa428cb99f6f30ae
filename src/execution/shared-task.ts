/**
 * The record of a task that has crossed threads. It is a latch that owns the task's G record, so any holder can cancel
 * the goroutine, and take a copy of its outcome. The thread that started it closes the latch.
 */
import { words } from "../memory/arena.ts";
import { Channel, G, HandleKind, Kind, Outcome } from "../memory/layout.ts";
import { clearSlot, peekSlot } from "../values/slots.ts";
import { freeRecord, newRecord, reasonOf, writeOutcome } from "./records.ts";
import { closeLatch, destroyWaitable, newWaitable } from "./waitable.ts";

const GOROUTINE = Channel.Own;

/** Without `g`, for a task that has settled: pass the record to `settleTaskRecord`. */
export function newTaskRecord(g: number = newRecord(Kind.Started)): number {
  const record = newWaitable(HandleKind.Task);
  words[record + GOROUTINE] = g;
  return record;
}

export function goroutineOf(record: number): number {
  return words[record + GOROUTINE];
}

export function settleTaskRecord(record: number, value: unknown, threw: boolean): void {
  writeOutcome(goroutineOf(record), value, threw);
  closeLatch(record);
}

/** For a record that no other thread is reading. */
export function replaceOutcome(record: number, value: unknown, threw: boolean): void {
  clearSlot(goroutineOf(record) + G.Value);
  writeOutcome(goroutineOf(record), value, threw);
}

/** For a goroutine that has ended. Its record is left as it is. */
export function peekOutcome(g: number): unknown {
  const outcome: Outcome = words[g + G.Outcome];
  if (outcome === Outcome.Cancelled) throw reasonOf(g);
  const value = peekSlot(g + G.Value);
  if (outcome === Outcome.Threw) throw value;
  return value;
}

/** It has closed, since its listener keeps a wrapper until then. */
export function destroyTaskRecord(record: number): void {
  const g = goroutineOf(record);
  if (words[g + G.Outcome] !== Outcome.Cancelled) clearSlot(g + G.Value);
  freeRecord(g);
  destroyWaitable(record);
}

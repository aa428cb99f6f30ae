/**
 * Goroutines that nothing but a cancellation can wake. Whoever wakes a waiter needs a reference to the channel or the
 * lock, so if all of its references are in the frames of goroutines that are leaked themselves, nobody ever will.
 *
 * The counts are read while other threads run. That is sound because each suspect is seen in the same wait before and
 * after, so its own references did not change. A thread's wrapper always counts as a possible waker, and with it
 * every pinned goroutine.
 */
import { outlineStack } from "../../execution/frames.ts";
import { NO_THREAD } from "../../memory/arena.ts";
import { load } from "../../memory/atomics.ts";
import { Counted, G } from "../../memory/layout.ts";
import { timeInState } from "../../scheduler/states.ts";
import type { Goroutine } from "./snapshot.ts";
import { isPassive, readWait, type Waiting } from "./waits.ts";

interface Suspect {
  goroutine: Goroutine;
  waiting: Waiting;
  /** One entry per reference that it holds. */
  owned: number[];
}

/** Whether a collection could show that it is leaked. */
export function mayBeLeaked({ home, waiting }: Goroutine): boolean {
  return home === NO_THREAD && waiting !== undefined && !waiting.hasTimer && waiting.records.some(isPassive);
}

/** Once the clock has moved on, a new wait cannot have the stamp of the old one. */
function isStillParked({ g, stamp }: Goroutine): boolean {
  return load(g + G.Since) === stamp && timeInState(g) > 0 && load(g + G.Cancel) === 0;
}

function asSuspect(goroutine: Goroutine): Suspect | undefined {
  const waiting = goroutine.waiting && goroutine.stamp !== 0 && isStillParked(goroutine) && readWait(goroutine.g);
  if (!waiting || waiting.hasTimer || !waiting.records.every(isPassive)) return undefined;
  const owned = outlineStack(goroutine.g).owned.concat(waiting.isSelect ? waiting.records : []);
  return { goroutine, waiting, owned };
}

export function markLeaks(goroutines: Iterable<Goroutine>): void {
  const suspects = new Map<number, Suspect>();
  const references = new Map<number, number>();
  /** By the record or the child that they wait on. */
  const waiters = new Map<number, Suspect[]>();
  for (const goroutine of goroutines) {
    const suspect = asSuspect(goroutine);
    if (suspect === undefined) continue;
    suspects.set(goroutine.g, suspect);
    for (const record of suspect.owned) references.set(record, (references.get(record) ?? 0) + 1);
    const { records, child } = suspect.waiting;
    for (const awaited of child === undefined ? records : [child]) {
      if (waiters.get(awaited)?.push(suspect) === undefined) waiters.set(awaited, [suspect]);
    }
  }

  /** Goroutines that may run again, and records that those or others can reach. It grows as it is walked. */
  const live = new Set<number>();
  for (const { records, child } of Array.from(suspects.values(), ({ waiting }) => waiting)) {
    if (child !== undefined && !suspects.has(child)) live.add(child);
    for (const record of records) {
      if (load(record + Counted.References) !== (references.get(record) ?? 0)) live.add(record);
    }
  }
  for (const [g, { goroutine }] of suspects) if (readWait(g) === undefined || !isStillParked(goroutine)) live.add(g);
  for (const address of live) {
    for (const record of suspects.get(address)?.owned ?? []) live.add(record);
    for (const { goroutine } of waiters.get(address) ?? []) live.add(goroutine.g);
  }
  for (const [g, { goroutine }] of suspects) goroutine.isLeaked = !live.has(g);
}

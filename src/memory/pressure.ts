/**
 * V8 does not see shared memory, so its growth has to ask for the collections that release handles. Memory that the
 * program itself gives back offsets growth, so that messages passing through never cause one.
 */
import { words } from "./arena.ts";
import { add, load, store } from "./atomics.ts";
import { self } from "./counters.ts";
import { Root, Thread } from "./layout.ts";

const KIB_PER_COLLECTION = 128 * 1024;
const MAX_CREDIT_KIB = 256 * 1024;

export const pressureHooks = {
  /** The epoch has advanced. This may be called under any lock. */
  announce(): void {},
  /** Collects on every thread, and waits for that. */
  collectEverywhere(): void {},
};

let isCollecting = false;

export function askForCollection(): void {
  store(Root.Pressure, 0);
  add(Root.CollectionEpoch, 1);
  pressureHooks.announce();
}

/** The monitor wakes the sleepers only once, so a thread asks this again after it has stored Asleep. */
export function isCollectionDue(record: number = self): boolean {
  return load(Root.CollectionEpoch) !== words[record + Thread.CollectedEpoch];
}

export function notePressure(bytes: number): void {
  const kib = Math.ceil(bytes / 1024);
  if (add(Root.Pressure, kib) + kib >= KIB_PER_COLLECTION) askForCollection();
}

export function noteRelief(bytes: number): void {
  const kib = Math.min(Math.ceil(bytes / 1024), words[Root.Pressure] + MAX_CREDIT_KIB);
  if (kib > 0 && !isCollecting) add(Root.Pressure, -kib);
}

/** What a collection frees earns no credit, or each would come later than the one before. */
export function freeAsGarbage(action: () => void): void {
  // The monitor must not take a long sweep for a stuck thread, and start a spare.
  words[self + Thread.Progress]++;
  isCollecting = true;
  action();
  isCollecting = false;
}

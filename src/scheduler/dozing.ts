/**
 * A goroutine that makes brief blocking calls in a loop would hold its P through most of them, since the monitor takes
 * milliseconds to notice each. So once a function has been caught a few times, the thread gives up its P beforehand.
 */
import { floats, thisThread, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";
import { now } from "./clock.ts";
import { becomeBlocker } from "./detours.ts";
import { processor, releaseProcessor } from "./processor.ts";
import { howStuck, Stuck } from "./stalls.ts";
import { recheck } from "./wakeup.ts";

/** Once may be the collector, or a page fault. */
const CATCHES = 2;
/** A quicker call costs less than passing the P on. */
const BRIEF_MS = 0.1;

/** How often each function was found blocked. The counts are for one dispatch. */
const catches = new Map<unknown, number>();
let caughtIn = -1;

function currentDispatch(): number {
  return floats[(self + Thread.Dispatches) >> 1];
}

/** For the return from a call of `fn`, by a thread that has no P. */
export function noteReturn(fn: unknown): void {
  if (howStuck(thisThread) !== Stuck.Blocked) return;
  if (caughtIn !== currentDispatch()) catches.clear();
  caughtIn = currentDispatch();
  catches.set(fn, (catches.get(fn) ?? 0) + 1);
  if (isKnownToBlock(fn)) becomeBlocker(thisThread);
}

export function isKnownToBlock(fn: unknown): boolean {
  return caughtIn === currentDispatch() && (catches.get(fn) ?? 0) >= CATCHES;
}

/** The caller must get a P again afterwards. */
export function doze<T>(fn: unknown, call: () => T): T {
  if (processor !== 0) {
    releaseProcessor();
    recheck();
  }
  const start = now();
  words[self + Thread.Dozing] = 1;
  try {
    return call();
  } finally {
    if (words[self + Thread.Dozing] === 0 || now() - start < BRIEF_MS) catches.delete(fn);
    words[self + Thread.Dozing] = 0;
  }
}

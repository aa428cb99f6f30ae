/**
 * A native loop whose operations are always ready, such as one over a busy channel or a late ticker, would run on
 * microtasks alone, and its thread would never hear of timers, I/O or tasks. So after a slice, results wait for a turn.
 */
import { now, SLICE_MS } from "../scheduler/clock.ts";
import { setImmediate } from "../timers.ts";
import { askForLoopTurn } from "./running.ts";

/** Reading the clock costs a third of an operation, so while they come in rapid succession, most skip it. */
const RAPID_MS = 0.1;
const SKIPPED_IF_RAPID = 15;

let lookedAt = 0;
let skipsLeft = 0;
let sliceEndsAt = 0;
let hasTurned = true;
const held: (() => void)[] = [];

function release(): void {
  hasTurned = true;
  for (const settle of held.splice(0)) settle();
}

function isTurnOverdue(): boolean {
  if (skipsLeft-- > 0) return false;
  const time = now();
  skipsLeft = time - lookedAt < RAPID_MS ? SKIPPED_IF_RAPID : 0;
  lookedAt = time;
  if (time < sliceEndsAt) return false;
  if (!hasTurned) return true;
  hasTurned = false;
  sliceEndsAt = time + SLICE_MS;
  setImmediate(release);
  return false;
}

/** For an operation that has taken effect. Results keep their order, so one that is held holds all that follow. */
export function settleInTurn<V>(settle: (value: V) => void, value: V, hasWaited: boolean): void {
  if (held.length === 0 && (hasWaited || !isTurnOverdue())) {
    settle(value);
    return;
  }
  held.push(() => settle(value));
  askForLoopTurn();
}

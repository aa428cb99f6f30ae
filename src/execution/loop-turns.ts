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

export function hasHeldResults(): boolean {
  return held.length > 0;
}

/** Results keep their order, so one that is held holds all that follow. */
function mustHold(hasWaited: boolean): boolean {
  return hasHeldResults() || (!hasWaited && isTurnOverdue());
}

function hold(settle: () => void): void {
  held.push(settle);
  askForLoopTurn();
}

/** For an operation that has taken effect. */
export function settleInTurn<V>(settle: (value: V) => void, value: V, hasWaited: boolean): void {
  if (mustHold(hasWaited)) hold(() => settle(value));
  else settle(value);
}

/** The same, for one that has no promise yet. @returns What it must wait for, if anything. */
export function overdueTurn(): Promise<void> | undefined {
  return mustHold(false) ? new Promise(hold) : undefined;
}

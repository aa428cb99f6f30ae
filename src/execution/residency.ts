/** Learning which functions make residents: goroutines that wait or compute for long while pinned. */
import { bytes, thisThread, words } from "../memory/arena.ts";
import { G, GByte, UNIT_FALSE_ALARMS } from "../memory/layout.ts";
import { countResident, place, unplace } from "../scheduler/placement.ts";

/** In `GByte.Placed`, after placement's own 1: it has proved to be a resident. */
const RESIDENT = 2;
/** A worker often waits for its first job while still mobile, so one run that leaves it mobile proves nothing. */
const FALSE_ALARMS = 16;

/** The count is shared: a thread that always sends a function's goroutines away would never learn by itself. */
function falseAlarmsOf(g: number): number {
  return UNIT_FALSE_ALARMS + words[g + G.Code];
}

/**
 * For a mobile goroutine that is about to run. Every function is given the benefit of the doubt at first.
 * @returns False if it was sent to a less crowded thread.
 */
export function staysHere(g: number): boolean {
  return words[falseAlarmsOf(g)] >= FALSE_ALARMS || bytes[4 * g + GByte.Placed] !== 0 || place(g);
}

export function noteResident(g: number): void {
  if (bytes[4 * g + GByte.Placed] === RESIDENT) return;
  if (bytes[4 * g + GByte.Placed] === 0) countResident(thisThread, g, 1);
  bytes[4 * g + GByte.Placed] = RESIDENT;
  words[falseAlarmsOf(g)] = 0;
}

/** It has ended or become mobile, so it no longer crowds this thread. */
export function noteDeparture(g: number): void {
  if (bytes[4 * g + GByte.Placed] !== 0) depart(g);
}

function depart(g: number): void {
  if (bytes[4 * g + GByte.Placed] !== RESIDENT) words[falseAlarmsOf(g)]++;
  unplace(g);
}

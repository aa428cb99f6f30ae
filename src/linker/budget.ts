/**
 * Keeps checks whose cost grows with the data to a small share of a thread's time. Costs are estimated, not
 * measured, so that a busy machine does not decide which of a small program's checks are made.
 */
import { coarseNow, coarseSince } from "../scheduler/clock.ts";

/** In microseconds: what may be spent at once, and what each millisecond adds to that. */
const ALLOWANCE = 5000;
const EARNED_PER_MS = 15;

export class Budget {
  private owed = 0;
  private since = coarseNow();

  private get stillOwed(): number {
    return this.owed - EARNED_PER_MS * (coarseSince(this.since) >>> 0);
  }

  get hasRoom(): boolean {
    return this.stillOwed < ALLOWANCE;
  }

  /** How long it takes until half the allowance is free. */
  get msToRecover(): number {
    return (this.stillOwed - ALLOWANCE / 2) / EARNED_PER_MS;
  }

  spend(microseconds: number): void {
    this.owed = Math.max(0, this.stillOwed) + microseconds;
    this.since = coarseNow();
  }
}

/**
 * Main can change published data in ways that no compiled check sees, such as through an alias. So while goroutines
 * read it, main compares it with what they have: before it signals to them, and from time to time.
 */
import { refreshClock } from "../scheduler/clock.ts";
import { clearTimeout, setTimeout } from "../timers.ts";
import { Budget } from "./budget.ts";

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 500;

export class Auditor {
  /** @returns Whether there is anything left to watch. */
  private readonly audit: (budget: Budget) => boolean;
  private readonly budget = new Budget();
  private timer: NodeJS.Timeout | undefined;
  /** 0 while there is nothing to watch. */
  private pause = 0;

  constructor(audit: (budget: Budget) => boolean) {
    this.audit = audit;
  }

  /** For when a goroutine may have come to read more. */
  watch(): void {
    if (this.pause === FIRST_PAUSE_MS) return;
    clearTimeout(this.timer);
    this.wait(FIRST_PAUSE_MS);
  }

  beforeSignal(): void {
    if (this.pause !== 0 && this.budget.hasRoom) this.audit(this.budget);
  }

  private wait(pause: number): void {
    this.pause = pause;
    this.timer = setTimeout(() => this.tick(), Math.max(pause, this.budget.msToRecover)).unref();
  }

  private tick(): void {
    refreshClock();
    if (!this.budget.hasRoom || this.audit(this.budget)) this.wait(Math.min(2 * this.pause, LONGEST_PAUSE_MS));
    else this.pause = 0;
  }
}

/**
 * Main can change published data in ways that no compiled check sees, such as through an alias. So while goroutines
 * read it, main compares it with what they have: before it signals to them, and from time to time. A variable that
 * has changed is withdrawn, and reading it throws. The comparisons get a small share of main's time.
 */
import { now } from "../scheduler/clock.ts";
import { clearTimeout, setTimeout } from "../timers.ts";

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 500;
/** A pause is at least this many times as long as the audits before it. */
const THRIFT = 50;
/** After each pause, this many signals are audited, if that takes less than `ALLOWANCE_MS`. */
const SIGNALS = 64;
const ALLOWANCE_MS = 1;

export class Auditor {
  /** @returns Whether there is anything left to watch. */
  private readonly audit: () => boolean;
  private timer: NodeJS.Timeout | undefined;
  private pause = 0;
  private signalsLeft = 0;
  private spentMs = 0;
  /** The time until which earlier audits have used up main's share. */
  private paidUntil = 0;

  constructor(audit: () => boolean) {
    this.audit = audit;
  }

  /** For when a goroutine may have come to read more. */
  watch(): void {
    if (this.pause === FIRST_PAUSE_MS) return;
    clearTimeout(this.timer);
    this.wait(FIRST_PAUSE_MS);
  }

  beforeSignal(): void {
    if (this.signalsLeft > 0) this.spend();
  }

  private spend(): boolean {
    const start = now();
    const goesOn = this.audit();
    const ms = now() - start;
    this.spentMs += ms;
    this.paidUntil = Math.max(this.paidUntil, start) + THRIFT * ms;
    this.signalsLeft = this.spentMs < ALLOWANCE_MS ? this.signalsLeft - 1 : 0;
    return goesOn;
  }

  private wait(pause: number): void {
    const debt = this.paidUntil - now();
    if (debt < THRIFT * ALLOWANCE_MS) [this.signalsLeft, this.spentMs] = [SIGNALS, 0];
    this.pause = pause;
    this.timer = setTimeout(() => this.tick(), Math.max(pause, debt)).unref();
  }

  private tick(): void {
    if (this.spend()) this.wait(Math.min(2 * this.pause, LONGEST_PAUSE_MS));
    else this.pause = this.signalsLeft = 0;
  }
}

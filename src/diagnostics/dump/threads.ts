/** What each M is doing. A question makes the monitor raise its flag, so how it takes that tells how it is stuck. */
import { describeSite } from "../../execution/sites.ts";
import { kernelProbe } from "../../host/thread-probe.ts";
import { floats, words } from "../../memory/arena.ts";
import { Thread, threadRecord } from "../../memory/layout.ts";
import { howStuck, Stuck } from "../../scheduler/stalls.ts";

export const enum Condition {
  /** It came back to the scheduler. */
  Free,
  Blocked,
  Opaque,
  /** It passes safepoints, in code that cannot leave the thread. */
  Held,
  /** It did not answer, and there is no telling why. */
  Silent,
}

/** A collection or a short call is over by then. */
const GRACE_MS = 100;
/** One answered flag is what an ordinary preemption takes. */
const SAFEPOINTS_OF_A_HOLD = 3;

export class ThreadWatch {
  readonly thread: number;
  /** The goroutine that it ran when the watch began, or 0. */
  readonly current: number;
  condition: Condition = Condition.Free;
  /** The function of a package or of Node that it is in, if that is known. */
  callee = "";
  private readonly record: number;
  private readonly dispatches: number;
  private readonly progress: number;

  constructor(thread: number) {
    this.thread = thread;
    this.record = threadRecord(thread);
    this.current = words[this.record + Thread.Current];
    this.dispatches = floats[(this.record + Thread.Dispatches) >> 1];
    this.progress = words[this.record + Thread.Progress];
  }

  private judge(): Condition {
    const { record, thread } = this;
    if (floats[(record + Thread.Dispatches) >> 1] !== this.dispatches) return Condition.Silent;
    const safepoints = (words[record + Thread.Progress] - this.progress) | 0;
    const waitsInPlace = this.current !== 0 && words[record + Thread.Want] !== 0;
    if (safepoints >= SAFEPOINTS_OF_A_HOLD || waitsInPlace) return Condition.Held;
    // The monitor rests while no P is in use, and so may not have looked at a spare thread.
    const isWaiting = words[record + Thread.OnDetour] === 0 ? undefined : kernelProbe.isWaiting(thread);
    if (isWaiting !== undefined) return isWaiting ? Condition.Blocked : Condition.Opaque;
    const stuck = howStuck(thread);
    return stuck === Stuck.No ? Condition.Silent : stuck === Stuck.Blocked ? Condition.Blocked : Condition.Opaque;
  }

  isHopeless(waitedMs: number): boolean {
    return waitedMs >= GRACE_MS && this.judge() !== Condition.Silent;
  }

  noteNoAnswer(): void {
    this.condition = this.judge();
    this.callee = describeSite(words[this.record + Thread.Callee]);
  }
}

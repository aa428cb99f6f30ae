/**
 * A Task that is a real promise: for main and native callbacks, which await nearly every one natively. Most of the cost
 * of a spawn from main is the collector copying pending tasks, so this is its own listener and holds little.
 */

import { releaseLinks } from "../linker/holds.ts";
import type { SourceUnit } from "../linker/source-unit.ts";
import { words } from "../memory/arena.ts";
import { G, Outcome } from "../memory/layout.ts";
import { beginMethod } from "../receivers.ts";
import { removeListener } from "../scheduler/listeners.ts";
import { moved } from "../values/transfer.ts";
import { Canceller } from "./canceller.ts";
import { type Awaited, unsettled } from "./promises.ts";
import { freeRecord, readOutcome } from "./records.ts";
import { askForLoopTurn } from "./running.ts";
import { newTaskRecord, peekOutcome, replaceOutcome, settleTaskRecord } from "./shared-task.ts";
import { closeLatch } from "./waitable.ts";

/** A state above these is a pending task's goroutine, plus AWAITED once somebody waits for it. */
const FULFILLED = -1;
const REJECTED = -2;
const AWAITED = 1;

/** What few tasks need. */
class TaskExtras {
  /** For diagnostics. */
  name: string | undefined;
  canceller: Canceller | undefined;
  /** What it rejects with, however its goroutine ends. */
  failure: Error | undefined;
  /** Whether a failure is somebody else's to report. */
  isObserved = false;
  /** Its record, once it has crossed threads, and the wrapper that keeps that alive. */
  record = 0;
  wrapper: object | undefined;
  /** A select needs the record too, but only a task that has crossed has its outcome read from there. */
  hasCrossed = false;
  /** The record lacks the outcome: this thread took its transferred buffers, or a select left it empty. */
  isRecordSpent = false;
  onCancel: (() => void) | undefined;
  readonly onEnd: ((outcome: Outcome, valueOrError: unknown) => void)[] = [];
}

function ignore(): void {}

let newestResolve: (value: unknown) => void;

function keepResolve(resolve: (value: unknown) => void): void {
  newestResolve = resolve;
}

export class TaskPromise extends Promise<unknown> implements Awaited {
  #state: number;
  /** While pending, the units whose module-level data main keeps read-only; then the value or the error. */
  #content: unknown;
  #resolve: (value: unknown) => void = newestResolve;
  #extras: TaskExtras | undefined;

  constructor(g: number, linked: readonly SourceUnit[]) {
    super(keepResolve);
    this.#state = g;
    this.#content = linked;
    unsettled.count++;
  }

  /** For a pending task. */
  static goroutineOf(task: TaskPromise): number {
    return task.#state & ~AWAITED;
  }

  static nameOf(task: TaskPromise): string | undefined {
    return task.#extras?.name;
  }

  static extrasOf(task: TaskPromise): TaskExtras {
    task.#extras ??= new TaskExtras();
    return task.#extras;
  }

  /** @returns Its record. When that is new, `wrap` must tie the one reference to a wrapper. */
  static share(task: TaskPromise, crosses: boolean, wrap: (record: number) => object): number {
    const extras = TaskPromise.extrasOf(task);
    extras.hasCrossed ||= crosses;
    TaskPromise.#refillRecord(task, extras);
    if (extras.record !== 0) return extras.record;
    extras.record = newTaskRecord(task.#state > 0 ? TaskPromise.goroutineOf(task) : undefined);
    extras.wrapper = wrap(extras.record);
    extras.isObserved = true;
    if (task.#state === REJECTED) task.catch(ignore);
    if (task.#state > 0) return extras.record;
    extras.isRecordSpent = !crosses;
    settleTaskRecord(extras.record, crosses ? task.#content : undefined, task.#state === REJECTED);
    return extras.record;
  }

  /** Other holders get copies, also of the buffers that were moved here. */
  static #refillRecord(task: TaskPromise, extras: TaskExtras): void {
    if (!extras.hasCrossed || !extras.isRecordSpent) return;
    extras.isRecordSpent = false;
    replaceOutcome(extras.record, task.#content, task.#state === REJECTED);
  }

  /** For a settled task. */
  static outcomeOf(task: TaskPromise): unknown {
    if (task.#state === REJECTED) throw task.#content;
    return task.#content;
  }

  /** For a pending task. Unlike a cancellation, this counts as an error. */
  static fail(task: TaskPromise, error: Error): void {
    TaskPromise.extrasOf(task).failure = error;
    task.cancel(error);
  }

  cancel(reason?: unknown): void {
    beginMethod(this instanceof TaskPromise, "task");
    if (this.#state < 0 || this.#extras?.canceller !== undefined) return;
    const extras = TaskPromise.extrasOf(this);
    extras.canceller = new Canceller(TaskPromise.goroutineOf(this), reason, () => this.#state < 0);
    extras.onCancel?.();
  }

  rejectIfAwaited(error: unknown): void {
    unsettled.awaited -= this.#state & AWAITED;
    if (this.#state & AWAITED) TaskPromise.#reject(this, error);
    this.#state &= ~AWAITED;
  }

  /** Keeping `reject` as well would cost every task a function. */
  static #reject(task: TaskPromise, error: unknown): void {
    if (task.#resolve !== ignore) task.#resolve(Promise.reject(error));
    task.#resolve = ignore;
  }

  wake(g: number): void {
    const extras = this.#extras;
    const record = extras === undefined ? 0 : extras.record;
    const wasCancelled = words[g + G.Outcome] === Outcome.Cancelled && extras?.failure === undefined;
    unsettled.count--;
    unsettled.awaited -= this.#state & AWAITED;
    removeListener(words[g + G.Listener]);
    askForLoopTurn();
    releaseLinks(this.#content as SourceUnit[]);
    extras?.canceller?.stop();
    this.#state = FULFILLED;
    const takenBefore = moved.taken;
    try {
      this.#content = record === 0 ? readOutcome(g) : peekOutcome(g);
      if (extras?.failure) throw extras.failure;
      this.#resolve(this.#content);
    } catch (error) {
      this.#state = REJECTED;
      this.#content = wasCancelled && extras?.canceller ? extras.canceller.reason : (extras?.failure ?? error);
      if (wasCancelled || extras?.isObserved) this.catch(ignore);
      TaskPromise.#reject(this, this.#content);
    }
    this.#resolve = ignore;
    if (record === 0) freeRecord(g);
    if (extras === undefined) return;
    if (record !== 0) {
      extras.isRecordSpent = moved.taken !== takenBefore;
      TaskPromise.#refillRecord(this, extras);
      closeLatch(record);
    }
    const outcome = wasCancelled ? Outcome.Cancelled : this.#state === REJECTED ? Outcome.Threw : Outcome.Value;
    for (const callback of extras.onEnd.splice(0)) callback(outcome, this.#content);
  }

  /** `await` and `then` both ask a promise for its constructor, which is how we learn that somebody waits. */
  static {
    const { prototype } = TaskPromise;
    Object.defineProperty(prototype, "constructor", {
      get(this: TaskPromise): PromiseConstructor {
        if (this !== prototype && this.#state > 0 && (this.#state & AWAITED) === 0) {
          this.#state |= AWAITED;
          unsettled.awaited++;
        }
        return Promise;
      },
    });
  }
}

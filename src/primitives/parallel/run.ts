/**
 * One pass of a `parallel`, on its caller's thread. It starts a goroutine per batch, sizes each batch by how long the
 * last one took, and hands out the results.
 */
import { AsyncResource } from "node:async_hooks";
import { enterTry, leaveTry } from "../../execution/cancellation.ts";
import { ownContinuations } from "../../execution/owner.ts";
import { type Awaited, unsettled } from "../../execution/promises.ts";
import { askForLoopTurn } from "../../execution/running.ts";
import { TaskPromise } from "../../execution/task-promise.ts";
import { procsSetting } from "../../host/procs.ts";
import { holdLinks, noteLinks, releaseLinks } from "../../linker/holds.ts";
import type { SourceUnit } from "../../linker/source-unit.ts";
import { onMain, words } from "../../memory/arena.ts";
import { G, Outcome } from "../../memory/layout.ts";
import { now, SLICE_MS } from "../../scheduler/clock.ts";
import { addListener, removeListener } from "../../scheduler/listeners.ts";
import { setImmediate } from "../../timers.ts";
import type { ParallelOptions } from "../../types.ts";
import { type AnyFunction, Tag } from "../../values/code.ts";
import { ensureStarted, launch, prepare } from "../go.ts";
import { watchCaller } from "../options.ts";
import type { Batch } from "./batch.ts";
import { BATCH_MS, Feed, type Sink } from "./feed.ts";
import type { Input } from "./input.ts";
import { newJob } from "./job.ts";

/** Enough that a P has work while the caller's thread waits for a core. */
const BATCHES_PER_P = 4;
const MAX_BATCH = 4092;
const MAX_GROWTH = 8;

export interface Results {
  first: number;
  values: unknown[];
  /** What the item after those threw. */
  failure?: { error: unknown };
}

export class Run implements Sink, Awaited {
  /** Set once the caller's signal, timeout or cancellation has ended it. */
  abort: { reason: unknown } | undefined;
  readonly pump: () => void;
  private readonly job: AnyFunction;
  /** The scheduler learns the habits of the user's function, not of ours. */
  private readonly code: number;
  private readonly linked: readonly SourceUnit[];
  private readonly feed: Feed;
  private readonly isOrdered: boolean;
  private readonly limit: number | undefined;
  private readonly width = BATCHES_PER_P * procsSetting();
  private readonly largest: number;
  private readonly stopWatching: () => void;
  private readonly tasks = new Set<TaskPromise>();
  /** Batches whose goroutines stopped early. */
  private readonly unfinished: Batch[] = [];
  /** By the index of the first, in order of arrival. */
  private readonly arrived = new Map<number, Results>();
  private size = 1;
  /** How many results have been handed out, and how many of those the consumer has finished with. */
  private handedOut = 0;
  private consumed = 0;
  private isStopping = false;
  private isPumpDue = false;
  /** It has pulled for a whole slice, and goes on once the event loop has turned. */
  private isPaused = false;
  private turnedAt = now();
  private onChange: (() => void) | undefined;

  constructor(input: Input, fn: AnyFunction, options: ParallelOptions, isOrdered: boolean) {
    ownContinuations();
    this.pump = AsyncResource.bind(() => this.startMore());
    this.isOrdered = isOrdered;
    const { limit } = options;
    this.limit = limit;
    // A limit is also a promise that so many items can wait at once.
    const mayWait = Reflect.get(fn, Symbol.toStringTag) === "AsyncFunction";
    this.largest = limit === undefined ? MAX_BATCH : mayWait ? 1 : Math.min(Math.ceil(limit / this.width), MAX_BATCH);
    this.feed = new Feed(input, this);
    try {
      ensureStarted();
      if (onMain) noteLinks();
      this.job = newJob(fn);
    } catch (error) {
      this.feed.close().catch(() => {});
      throw error;
    }
    this.linked = onMain ? holdLinks() : [];
    this.code = Tag.codeOf(fn)?.register() ?? 0;
    this.stopWatching = watchCaller(options, "parallel() call", (reason) => this.abortWith(reason));
  }

  private abortWith(reason: unknown): void {
    this.abort ??= { reason };
    this.cancel(reason);
  }

  rejectIfAwaited(error: unknown): void {
    this.abortWith(error);
  }

  /** Ends the consumer's wait. */
  wake(): void {
    this.onChange?.();
  }

  /** How many more items may be pulled. */
  private room(): number {
    if (this.limit !== undefined) return this.limit - (this.feed.pulled - this.consumed);
    return this.tasks.size + this.arrived.size < 2 * this.width ? MAX_BATCH : 0;
  }

  private startMore(): void {
    const { feed, unfinished } = this;
    const sliceEndsAt = now() + SLICE_MS;
    this.isPumpDue = false;
    while (!this.isStopping && this.tasks.size < (this.size > 1 ? this.width : (this.limit ?? this.width))) {
      if (unfinished.length > 0) {
        const part = unfinished[0].split(this.size);
        if (unfinished[0].left === 0) unfinished.shift()?.free();
        this.start(part);
      } else if (feed.isOver || feed.isPulling || this.isPaused || this.room() === 0) {
        break;
      } else if (now() > sliceEndsAt) {
        this.pause();
      } else {
        feed.pull(Math.min(this.size, this.room()));
      }
    }
    this.wake();
  }

  private pause(): void {
    this.isPaused = true;
    setImmediate(() => {
      this.isPaused = false;
      this.pump();
    });
    askForLoopTurn();
  }

  start(batch: Batch): void {
    if (this.isStopping) {
      batch.free();
      return;
    }
    const task = prepare(this.job, [batch.seal()]);
    const extras = TaskPromise.extrasOf(task);
    extras.isObserved = true;
    extras.onEnd.push((outcome, error) => {
      this.tasks.delete(task);
      if (this.isStopping) batch.free();
      else this.collect(batch, outcome === Outcome.Value ? undefined : { error });
      this.pumpSoon();
    });
    this.tasks.add(task);
    const g = TaskPromise.goroutineOf(task);
    words[g + G.Code] = this.code;
    launch(g);
  }

  /** The input's code must not run inside the scheduler. */
  private pumpSoon(): void {
    if (!this.isPumpDue) queueMicrotask(this.pump);
    this.isPumpDue = true;
    askForLoopTurn();
  }

  private collect(batch: Batch, failure: Results["failure"]): void {
    const results: Results = { first: batch.first, values: [], failure };
    try {
      batch.takeResults(results.values);
    } catch (error) {
      results.failure = { error };
    }
    this.arrived.set(results.first, results);
    if (results.failure !== undefined) {
      this.feed.halt();
    } else {
      const fitting = Math.floor(BATCH_MS / batch.millisecondsEach);
      this.size = Math.max(Math.min(fitting, MAX_GROWTH * Math.max(batch.count, this.size), this.largest), 1);
    }
    if (results.failure !== undefined || batch.left === 0) batch.free();
    else this.unfinished.push(batch);
  }

  fail(index: number, error: unknown): void {
    this.arrived.set(index, { first: index, values: [], failure: { error } });
  }

  /** A pending `next` then gives the end. */
  cancel(reason?: unknown): void {
    this.isStopping = true;
    this.feed.halt();
    for (const task of this.tasks) task.cancel(reason);
    for (const batch of this.unfinished.splice(0)) batch.free();
    this.wake();
  }

  /** A cancelled goroutine is not let out of this wait: it ends through `abort`, after the children's cleanup. */
  private async change(): Promise<void> {
    const owner = enterTry();
    const awaited = this.tasks.size > 0 ? 1 : 0;
    const listener = addListener(this);
    unsettled.awaited += awaited;
    await new Promise<void>((resolve) => {
      this.onChange = (): void => {
        this.onChange = undefined;
        unsettled.awaited -= awaited;
        removeListener(listener);
        resolve();
      };
    });
    leaveTry(owner);
  }

  /** @returns Undefined at the end. */
  async next(): Promise<Results | undefined> {
    this.consumed = this.handedOut;
    // Results can keep coming without a wait, and timers must still get their turn.
    if (now() - this.turnedAt > SLICE_MS) {
      this.pump();
      await new Promise((resolve) => setImmediate(resolve));
      this.turnedAt = now();
    }
    for (this.pump(); this.abort === undefined; await this.change()) {
      if (this.isStopping) return undefined;
      const results = this.isOrdered ? this.arrived.get(this.handedOut) : this.arrived.values().next().value;
      if (results !== undefined) {
        this.arrived.delete(results.first);
        this.handedOut += results.values.length;
        return results;
      }
      if (this.feed.isOver && this.handedOut === this.feed.pulled) return undefined;
    }
    throw this.abort.reason;
  }

  /** Cancels what is left, waits for it, and closes the input. An error from that must not hide an earlier one. */
  async close(hasFailed: boolean): Promise<void> {
    this.cancel();
    while (this.tasks.size > 0) await this.change();
    this.stopWatching();
    releaseLinks(this.linked);
    await this.feed.close().catch((error) => {
      if (!hasFailed) throw error;
    });
  }
}

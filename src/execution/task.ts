/**
 * The result of a goroutine that another goroutine started. A promise would cost more than the spawn itself, so one
 * is made only if `then` is called. There may be millions of these, so each has just two fields.
 */

import { entangle } from "../linker/contact.ts";
import { onMain, words } from "../memory/arena.ts";
import { G, HandleKind, Outcome } from "../memory/layout.ts";
import { beginMethod } from "../receivers.ts";
import { type Listener, removeListener, setListener } from "../scheduler/listeners.ts";
import { readyPinned } from "../scheduler/ready.ts";
import { defineHandleType, track } from "../values/handles.ts";
import { Canceller } from "./canceller.ts";
import { type Pinned, runningPinned } from "./pinned.ts";
import { performRegardless, waitAgain } from "./promises.ts";
import { freeRecord, readOutcome } from "./records.ts";
import { askForLoopTurn, defineOperation, type Operation } from "./running.ts";
import {
  destroyTaskRecord,
  goroutineOf,
  newTaskRecord,
  peekOutcome,
  replaceOutcome,
  settleTaskRecord,
} from "./shared-task.ts";
import { TaskPromise } from "./task-promise.ts";
import { unpark } from "./unpark.ts";
import { closeLatch, isClosed, parkOnLatch } from "./waitable.ts";

/** A state above these is a pending task's goroutine. */
const FULFILLED = -1;
const REJECTED = -2;
/** It has crossed threads. Any number of goroutines may hold this object, so everything is left to its record. */
const SHARED = -3;

/** What a pending task needs once somebody does more than await it. */
class Extras {
  spawner: Pinned;
  canceller: Canceller | undefined;
  deferred: { promise: Promise<unknown>; resolve(value: unknown): void; reject(error: unknown): void } | undefined;

  constructor(spawner: Pinned) {
    this.spawner = spawner;
  }

  promise(): Promise<unknown> {
    if (this.deferred === undefined) {
      const deferred = {} as NonNullable<Extras["deferred"]>;
      deferred.promise = new Promise((resolve, reject) => Object.assign(deferred, { resolve, reject }));
      this.deferred = deferred;
    }
    return this.deferred.promise;
  }
}

class Failure {
  readonly error: unknown;
  private promise: Promise<never> | undefined;

  constructor(error: unknown) {
    this.error = error;
  }

  /** If nobody handles this promise, Node reports it. */
  publish(): Promise<never> {
    undecided.delete(this);
    this.promise ??= Promise.reject(this.error);
    return this.promise;
  }
}

/** Failures whose spawner may still await them. */
const undecided = new Set<Failure>();

/** For a thread with nothing left to do, whose spawners may be parked for ever. @returns Whether there were any. */
export function reportUndecided(): boolean {
  const hasAny = undecided.size > 0;
  for (const failure of undecided) failure.publish();
  return hasAny;
}

/** A goroutine gets until it next parks or ends to await a task that has failed. */
function watch(failure: Failure, spawner: Pinned): void {
  if (spawner.hasLeft) {
    failure.publish();
    return;
  }
  undecided.add(failure);
  spawner.whenParked ??= [];
  spawner.whenParked.push(() => undecided.has(failure) && failure.publish());
}

/** Tasks that have a record for a select's sake alone. Each keeps its value, which may hold a buffer that moves once. */
const onlySelected = new WeakMap<Task, { value: unknown } | undefined>();

export class Task implements Listener {
  declare state: number;
  /** While pending, the spawner or Extras; then the value or a Failure. Once shared, the record. */
  declare content: unknown;

  constructor(state: number, content: Pinned | number) {
    this.state = state;
    this.content = content;
  }

  get isPending(): boolean {
    return this.state > 0 || (this.state === SHARED && !isClosed(this.content as number));
  }

  /** For a settled task. */
  take(): unknown {
    if (this.state === FULFILLED) return this.content;
    if (this.state === SHARED) return this.takeShared();
    undecided.delete(this.content as Failure);
    throw (this.content as Failure).error;
  }

  private takeShared(): unknown {
    const kept = onlySelected.get(this);
    if (kept !== undefined) return kept.value;
    const value = peekOutcome(goroutineOf(this.content as number));
    if (onlySelected.has(this)) onlySelected.set(this, { value });
    return value;
  }

  wake(g: number, next: boolean): void {
    const extras = this.content instanceof Extras ? this.content : undefined;
    const spawner = extras?.spawner ?? (this.content as Pinned);
    const isJoined = spawner.joining === this;
    removeListener(words[g + G.Listener]);
    extras?.canceller?.stop();
    if (extras?.deferred) askForLoopTurn();
    try {
      this.content = readOutcome(g);
      this.state = FULFILLED;
      extras?.deferred?.resolve(this.content);
    } catch (thrown) {
      const wasCancelled = words[g + G.Outcome] === Outcome.Cancelled;
      const failure = new Failure(wasCancelled && extras?.canceller ? extras.canceller.reason : thrown);
      this.content = failure;
      this.state = REJECTED;
      if (extras?.deferred) extras.deferred.reject(failure.error);
      else if (!isJoined && !wasCancelled) watch(failure, spawner);
    }
    freeRecord(g);
    if (!isJoined) return;
    spawner.joining = undefined;
    readyPinned(spawner.g, next);
  }

  /** For a pending task. */
  get extras(): Extras {
    if (!(this.content instanceof Extras)) this.content = new Extras(this.content as Pinned);
    return this.content as Extras;
  }

  cancel(reason?: unknown): void {
    beginMethod(this instanceof Task, "task");
    const hasEnded = (): boolean => !this.isPending;
    if (this.state > 0) this.extras.canceller ??= new Canceller(this.state, reason, hasEnded);
    else if (this.isPending) new Canceller(goroutineOf(this.content as number), reason, hasEnded);
  }

  /** @returns Its record. A failure is then left to whoever else holds it. */
  share(crosses: boolean): number {
    const { state, content } = this;
    if (crosses) this.refillRecord();
    else if (state !== SHARED) onlySelected.set(this, state === FULFILLED ? { value: content } : undefined);
    if (state === SHARED) return content as number;
    const record = newTaskRecord(state > 0 ? state : undefined);
    const extras = state > 0 ? this.extras : undefined;
    this.state = SHARED;
    this.content = record;
    track(record, this);
    if (extras !== undefined) {
      this.handOver(state, extras);
    } else if (state === FULFILLED) {
      settleTaskRecord(record, crosses ? content : undefined, false);
    } else {
      undecided.delete(content as Failure);
      settleTaskRecord(record, (content as Failure).error, true);
    }
    return record;
  }

  /** Other holders read the record, which a select may have left empty, or taken buffers from. */
  private refillRecord(): void {
    const kept = onlySelected.get(this);
    onlySelected.delete(this);
    if (kept !== undefined) replaceOutcome(this.content as number, kept.value, false);
  }

  /** Sends the goroutine's outcome to the record, and makes whoever waits already wait there. */
  private handOver(g: number, { spawner, deferred }: Extras): void {
    setListener(words[g + G.ReportTo], {
      wake: () => {
        removeListener(words[g + G.Listener]);
        closeLatch(this.content as number);
      },
    });
    deferred?.resolve(this.toPromise());
    if (spawner.joining !== this) return;
    spawner.joining = undefined;
    readyPinned(spawner.g, false);
  }

  private toPromise(): Promise<unknown> {
    entangle();
    if (this.state === SHARED) return performRegardless(joining, this);
    if (this.state === FULFILLED) return Promise.resolve(this.content);
    return this.state === REJECTED ? (this.content as Failure).publish() : this.extras.promise();
  }

  // biome-ignore lint/suspicious/noThenProperty: a Task is awaited like a promise
  then(onValue?: (value: unknown) => unknown, onError?: (error: unknown) => unknown): Promise<unknown> {
    return this.toPromise().then(onValue, onError);
  }

  catch(onError?: (error: unknown) => unknown): Promise<unknown> {
    return this.toPromise().catch(onError);
  }

  finally(onSettled?: () => void): Promise<unknown> {
    return this.toPromise().finally(onSettled);
  }

  get [Symbol.toStringTag](): string {
    return "Task";
  }
}

export const joining: Operation<Task> = defineOperation<Task>(
  true,
  (g, task) => {
    if (task.state === SHARED) return parkOnLatch(g, task.content as number);
    if (!task.isPending) return false;
    const waiter = runningPinned();
    if (task.content !== waiter) task.extras.spawner = waiter;
    waiter.joining = task;
    return true;
  },
  (g, task) => (task.isPending ? waitAgain(g, joining, task) : task.take()),
  {
    name: "await task",
    withdraw(g, task) {
      if (task.state === SHARED) return unpark(g);
      if (!task.isPending || task.extras.spawner.joining !== task) return false;
      task.extras.spawner.joining = undefined;
      return true;
    },
  },
);

function openTask(record: number): Task {
  return new Task(SHARED, record);
}

/** Goroutines on one thread must not share a promise's value, so only on main is the promise itself the wrapper. */
export function recordOfTask(value: unknown, crosses: boolean): number | undefined {
  if (value instanceof Task) return value.share(crosses);
  if (!(value instanceof TaskPromise)) return undefined;
  return TaskPromise.share(value, crosses, (record) => track(record, onMain ? value : openTask(record)));
}

defineHandleType(HandleKind.Task, {
  open: openTask,
  destroy: destroyTaskRecord,
  addressOf: (value) => recordOfTask(value, true),
});

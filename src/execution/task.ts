/**
 * The result of a goroutine that another goroutine started. A promise would cost more than the spawn itself, so one
 * is made only if `then` is called. There may be millions of these, so each has just two fields.
 */
import { entangle } from "../linker/contact.ts";
import { words } from "../memory/arena.ts";
import { G, Outcome } from "../memory/layout.ts";
import { type Listener, removeListener } from "../scheduler/listeners.ts";
import { readyPinned } from "../scheduler/ready.ts";
import { Canceller } from "./canceller.ts";
import { type Pinned, runningPinned } from "./pinned.ts";
import { freeRecord, readOutcome } from "./records.ts";
import { defineOperation, type Operation } from "./running.ts";

/** A state above these is a pending task's goroutine. */
const FULFILLED = -1;
const REJECTED = -2;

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

export class Task implements Listener {
  declare state: number;
  /** While pending, the spawner or Extras; then the value or a Failure. */
  declare content: unknown;

  constructor(g: number, spawner: Pinned) {
    this.state = g;
    this.content = spawner;
  }

  get isPending(): boolean {
    return this.state > 0;
  }

  /** For a settled task. */
  take(): unknown {
    if (this.state === FULFILLED) return this.content;
    undecided.delete(this.content as Failure);
    throw (this.content as Failure).error;
  }

  wake(g: number, next: boolean): void {
    const extras = this.content instanceof Extras ? this.content : undefined;
    const spawner = extras?.spawner ?? (this.content as Pinned);
    const isJoined = spawner.joining === this;
    removeListener(words[g + G.Listener]);
    extras?.canceller?.stop();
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
    if (this.isPending) this.extras.canceller ??= new Canceller(this.state, reason);
  }

  private toPromise(): Promise<unknown> {
    entangle();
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
  (_g, task) => {
    if (!task.isPending) return false;
    const waiter = runningPinned();
    if (task.content !== waiter) task.extras.spawner = waiter;
    waiter.joining = task;
    return true;
  },
  (_g, task) => task.take(),
  {
    withdraw(_g, task) {
      if (!task.isPending || task.extras.spawner.joining !== task) return false;
      task.extras.spawner.joining = undefined;
      return true;
    },
  },
);

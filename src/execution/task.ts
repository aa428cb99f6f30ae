/**
 * The result of a goroutine that another goroutine started. A promise would cost more than the spawn itself, so one
 * is made only if `then` is called. There may be millions of these, so each has just two fields.
 */
import { entangle } from "../linker/contact.ts";
import { words } from "../memory/arena.ts";
import { G } from "../memory/layout.ts";
import { type Listener, removeListener } from "../scheduler/listeners.ts";
import { readyPinned } from "../scheduler/ready.ts";
import type { Pinned } from "./pinned.ts";
import { freeRecord, readOutcome } from "./records.ts";
import { defineOperation, type Operation } from "./running.ts";

/** A state above these is a pending task's waiting goroutine. */
const FULFILLED = -1;
const REJECTED = -2;
const PENDING = 0;

/** A promise that someone has asked for. */
class Deferred {
  readonly promise: Promise<unknown>;
  declare resolve: (value: unknown) => void;
  declare reject: (error: unknown) => void;

  constructor() {
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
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
  /** While pending, the spawner or a Deferred; then the value or a Failure. */
  declare content: unknown;

  constructor(spawner: Pinned) {
    this.state = PENDING;
    this.content = spawner;
  }

  get isPending(): boolean {
    return this.state >= PENDING;
  }

  /** For a settled task. */
  take(): unknown {
    if (this.state === FULFILLED) return this.content;
    undecided.delete(this.content as Failure);
    throw (this.content as Failure).error;
  }

  wake(g: number, next: boolean): void {
    const waiter = this.state;
    const observer = this.content as Pinned | Deferred;
    removeListener(words[g + G.Listener]);
    try {
      this.content = readOutcome(g);
      this.state = FULFILLED;
      if (observer instanceof Deferred) observer.resolve(this.content);
    } catch (error) {
      this.content = new Failure(error);
      this.state = REJECTED;
      if (observer instanceof Deferred) observer.reject(error);
      else if (waiter === PENDING) watch(this.content as Failure, observer);
    }
    freeRecord(g);
    if (waiter !== PENDING) readyPinned(waiter, next);
  }

  private toPromise(): Promise<unknown> {
    entangle();
    if (this.state === FULFILLED) return Promise.resolve(this.content);
    if (this.state === REJECTED) return (this.content as Failure).publish();
    if (!(this.content instanceof Deferred)) this.content = new Deferred();
    return (this.content as Deferred).promise;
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
    if (task.isPending) task.state = g;
    return task.isPending;
  },
  (_g, task) => task.take(),
);

/** The result of a goroutine, on the thread that started it. A promise costs too much to make one in advance. */
import { entangle } from "../linker/contact.ts";
import { releaseLinks, type SourceUnit } from "../linker/source-unit.ts";
import { words } from "../memory/arena.ts";
import { G } from "../memory/layout.ts";
import { type Listener, removeListener } from "../scheduler/listeners.ts";
import { readyPinned } from "../scheduler/ready.ts";
import { Pinned } from "./pinned.ts";
import { freeRecord, readOutcome } from "./records.ts";
import { defineOperation, type Operation } from "./running.ts";

const enum State {
  Pending,
  Fulfilled,
  Rejected,
}

interface Deferred {
  promise: Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** Promises of this thread for tasks and operations that have not completed. */
export const unsettled = { count: 0 };

/** Failures whose spawner may still await them. */
const undecided = new Set<TaskState>();

export class TaskState implements Listener {
  declare private state: State;
  declare private value: unknown;
  /** The goroutine that started it, until that awaits it; on main, the units that it holds. */
  declare private spawner: Pinned | SourceUnit[] | undefined;
  declare private waiter: number;
  declare private deferred: Deferred | undefined;

  constructor(spawner: Pinned | SourceUnit[] | undefined) {
    this.state = State.Pending;
    this.value = undefined;
    this.spawner = spawner;
    this.waiter = 0;
    this.deferred = undefined;
  }

  static readonly join: Operation<TaskState> = defineOperation<TaskState>(
    true,
    (g, task) => {
      task.waiter = g;
      return task.isPending;
    },
    (_g, task) => task.take(),
  );

  get isPending(): boolean {
    return this.state === State.Pending;
  }

  /** For a settled task. */
  take(): unknown {
    if (this.state === State.Fulfilled) return this.value;
    undecided.delete(this);
    throw this.value;
  }

  wake(g: number, next: boolean): void {
    removeListener(words[g + G.Listener]);
    try {
      this.value = readOutcome(g);
      this.state = State.Fulfilled;
    } catch (error) {
      this.value = error;
      this.state = State.Rejected;
    }
    freeRecord(g);
    const spawner = this.spawner;
    this.spawner = undefined;
    if (Array.isArray(spawner)) releaseLinks(spawner);
    if (this.deferred !== undefined) this.settle(this.deferred);
    if (this.waiter !== 0) readyPinned(this.waiter, next);
    else if (this.state === State.Rejected && this.deferred === undefined) this.watchFailure(spawner);
  }

  /** A goroutine gets until it next parks or ends to await a task that has failed. */
  private watchFailure(spawner: unknown): void {
    if (spawner instanceof Pinned && !spawner.hasLeft) {
      undecided.add(this);
      spawner.whenParked ??= [];
      spawner.whenParked.push(() => undecided.delete(this) && this.promise);
    } else {
      // A rejected promise that nobody handles is how Node learns of it.
      void this.promise;
    }
  }

  /** For a thread with nothing left to do, whose spawners may be parked for ever. */
  static reportUndecided(): boolean {
    const hasAny = undecided.size > 0;
    for (const task of undecided) void task.promise;
    undecided.clear();
    return hasAny;
  }

  private settle(deferred: Deferred): void {
    unsettled.count--;
    if (this.state === State.Fulfilled) deferred.resolve(this.value);
    else deferred.reject(this.value);
  }

  private get promise(): Promise<unknown> {
    if (this.deferred === undefined) {
      const deferred = {} as Deferred;
      deferred.promise = new Promise((resolve, reject) => {
        deferred.resolve = resolve;
        deferred.reject = reject;
      });
      this.deferred = deferred;
      unsettled.count++;
      if (!this.isPending) this.settle(deferred);
    }
    return this.deferred.promise;
  }

  // biome-ignore lint/suspicious/noThenProperty: a Task is awaited like a promise
  then(onValue?: (value: unknown) => unknown, onError?: (error: unknown) => unknown): Promise<unknown> {
    entangle();
    return this.promise.then(onValue, onError);
  }

  catch(onError?: (error: unknown) => unknown): Promise<unknown> {
    return this.then(undefined, onError);
  }

  finally(onSettled?: () => void): Promise<unknown> {
    entangle();
    return this.promise.finally(onSettled);
  }

  get [Symbol.toStringTag](): string {
    return "Task";
  }
}
Object.defineProperty(TaskState, "name", { value: "Task" });

/** Operations for callers that have no frames to save: main, native callbacks and native async functions. */
import { entangle } from "../linker/contact.ts";
import { thisThread, words } from "../memory/arena.ts";
import { G, Kind } from "../memory/layout.ts";
import { addListener, type Listener, removeListener } from "../scheduler/listeners.ts";
import { freeRecord, newRecord } from "./records.ts";
import type { Operation } from "./running.ts";

/** Promises of this thread for tasks and operations that have not completed. */
export const unsettled = { count: 0 };

/** Settles a promise with what `read` makes of a record, and frees the record. */
export class Promised<Subject> implements Listener {
  declare readonly promise: Promise<unknown>;
  /** It waits for a goroutine, not for an operation. */
  declare readonly isTask: boolean;
  declare private readonly read: Operation<Subject>["read"];
  declare private readonly subject: Subject;
  declare private resolve: (value: unknown) => void;
  declare private reject: (error: unknown) => void;

  constructor(read: Operation<Subject>["read"], subject: Subject, isTask: boolean) {
    this.isTask = isTask;
    this.read = read;
    this.subject = subject;
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    unsettled.count++;
  }

  wake(g: number): void {
    try {
      this.resolve(this.read(g, this.subject));
    } catch (error) {
      this.reject(error);
    }
    this.close(g);
  }

  /** Fails whoever awaits the promise. If nobody does, nothing happens. */
  failAwaiters(error: Error): void {
    this.promise.catch(() => {});
    this.reject(error);
  }

  close(g: number): void {
    unsettled.count--;
    removeListener(words[g + G.Listener]);
    freeRecord(g);
  }
}

function begin<Subject>(operation: Operation<Subject>, subject: Subject): Promise<unknown> {
  const g = newRecord(Kind.Started);
  const listener = new Promised(operation.read, subject, false);
  words[g + G.Home] = thisThread;
  words[g + G.Listener] = addListener(listener);
  let isWaiting: boolean;
  try {
    isWaiting = operation.commit(g, subject);
  } catch (error) {
    listener.close(g);
    throw error;
  }
  if (!isWaiting) listener.wake(g);
  return listener.promise;
}

/** A G record stands in for the caller, so wakers cannot tell it from a pinned goroutine. */
export function perform<T, Subject>(operation: Operation<Subject>, prepare: () => Subject): Promise<T> {
  entangle();
  try {
    return begin(operation, prepare()) as Promise<T>;
  } catch (error) {
    return Promise.reject(error);
  }
}

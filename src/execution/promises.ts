/** Operations for callers that have no frames to save: main, native callbacks and native async functions. */
import { entangle } from "../linker/contact.ts";
import { thisThread, words } from "../memory/arena.ts";
import { G, Kind } from "../memory/layout.ts";
import { addListener, type Listener, removeListener } from "../scheduler/listeners.ts";
import { freeRecord, newRecord } from "./records.ts";
import type { Operation } from "./running.ts";
import { unsettled } from "./task.ts";

class Promised<Subject> implements Listener {
  private readonly operation: Operation<Subject>;
  private readonly subject: Subject;
  private readonly resolve: (value: unknown) => void;
  private readonly reject: (error: unknown) => void;

  constructor(
    operation: Operation<Subject>,
    subject: Subject,
    resolve: (value: unknown) => void,
    reject: (error: unknown) => void,
  ) {
    this.operation = operation;
    this.subject = subject;
    this.resolve = resolve;
    this.reject = reject;
  }

  close(g: number): void {
    unsettled.count--;
    removeListener(words[g + G.Listener]);
    freeRecord(g);
  }

  wake(g: number): void {
    try {
      this.resolve(this.operation.read(g, this.subject));
    } catch (error) {
      this.reject(error);
    }
    this.close(g);
  }
}

/** A G record stands in for the caller, so wakers cannot tell it from a pinned goroutine. */
export function perform<T, Subject>(operation: Operation<Subject>, prepare: () => Subject): Promise<T> {
  entangle();
  return new Promise<unknown>((resolve, reject) => {
    const subject = prepare();
    const g = newRecord(Kind.Started);
    const listener = new Promised(operation, subject, resolve, reject);
    words[g + G.Home] = thisThread;
    words[g + G.Listener] = addListener(listener);
    unsettled.count++;
    try {
      if (!operation.commit(g, subject)) listener.wake(g);
    } catch (error) {
      listener.close(g);
      throw error;
    }
  }) as Promise<T>;
}

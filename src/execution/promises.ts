/** Operations for callers that have no frames to save: main, native callbacks and native async functions. */
import { entangle } from "../linker/contact.ts";
import { onMain, thisThread, words } from "../memory/arena.ts";
import { G, Kind } from "../memory/layout.ts";
import { addListener, type Listener, removeListener } from "../scheduler/listeners.ts";
import { checkSignal, onAbort } from "./abort.ts";
import { inheritedSignal } from "./cancellation.ts";
import { freeRecord, newRecord } from "./records.ts";
import type { Operation } from "./running.ts";
import { unpark } from "./unpark.ts";

export interface WaitOptions {
  signal?: AbortSignal | undefined;
}

/** This thread's promises for tasks and operations that have not completed. */
export const unsettled = {
  count: 0,
  /** Those that somebody awaits. */
  awaited: 0,
  /** Those that an AbortSignal or a timeout could end. */
  abortable: 0,
};

/**
 * Runs `begin`, and rejects if the caller's signal aborts or its goroutine is cancelled.
 * `begin` returns a function that calls the wait off, and says whether it was in time.
 */
export function abortableWait<T>(
  options: WaitOptions | undefined,
  begin: (resolve: (value: T) => void, reject: (error: unknown) => void) => () => boolean,
): Promise<T> {
  entangle();
  return new Promise((resolve, reject) => {
    const own = options?.signal;
    checkSignal(own);
    const inherited = onMain ? undefined : inheritedSignal();
    if (own === undefined && inherited === undefined) {
      begin(resolve, reject);
      return;
    }
    const signals = [own, inherited].filter((signal) => signal !== undefined);
    for (const signal of signals) signal.throwIfAborted();
    const stops = signals.map((signal) => onAbort(signal, (reason) => callOff() && end(reject, reason)));
    const end = <V>(settle: (value: V) => void, value: V): void => {
      for (const stop of stops) stop();
      unsettled.abortable--;
      settle(value);
    };
    unsettled.abortable++;
    let callOff = (): boolean => false;
    try {
      callOff = begin(
        (value) => end(resolve, value),
        (error) => end(reject, error),
      );
    } catch (error) {
      end(reject, error);
    }
  });
}

/** A G record stands in for the caller, so wakers cannot tell it from a pinned goroutine. */
class PendingOperation<Subject> implements Listener {
  private readonly g: number = newRecord(Kind.Started);
  private readonly operation: Operation<Subject>;
  private readonly subject: Subject;
  private readonly resolve: (value: never) => void;
  private readonly reject: (error: unknown) => void;

  constructor(
    operation: Operation<Subject>,
    subject: Subject,
    resolve: (value: never) => void,
    reject: (error: unknown) => void,
  ) {
    this.operation = operation;
    this.subject = subject;
    this.resolve = resolve;
    this.reject = reject;
    words[this.g + G.Home] = thisThread;
    words[this.g + G.Listener] = addListener(this);
    words[this.g + G.Operation] = operation.id;
    unsettled.count++;
    unsettled.awaited++;
  }

  commit(): void {
    try {
      if (this.operation.commit(this.g, this.subject)) return;
    } catch (error) {
      this.close();
      throw error;
    }
    this.wake();
  }

  wake(): void {
    try {
      this.resolve(this.operation.read(this.g, this.subject) as never);
    } catch (error) {
      this.reject(error);
    }
    this.close();
  }

  callOff(): boolean {
    const { withdraw } = this.operation;
    const isInTime = withdraw ? withdraw(this.g, this.subject) : unpark(this.g);
    if (isInTime) this.close();
    return isInTime;
  }

  private close(): void {
    unsettled.count--;
    unsettled.awaited--;
    removeListener(words[this.g + G.Listener]);
    freeRecord(this.g);
  }
}

export function perform<T, Subject>(
  operation: Operation<Subject>,
  prepare: () => Subject,
  options?: WaitOptions,
): Promise<T> {
  return abortableWait<T>(options, (resolve, reject) => {
    const pending = new PendingOperation(operation, prepare(), resolve, reject);
    pending.commit();
    return () => pending.callOff();
  });
}

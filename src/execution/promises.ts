/** Operations for callers that have no frames to save: main, native callbacks and native async functions. */

import { entangle } from "../linker/contact.ts";
import { halves, onMain, thisThread, words } from "../memory/arena.ts";
import { G, GHalf, Kind } from "../memory/layout.ts";
import { addListener, allListeners, type Listener, removeListener } from "../scheduler/listeners.ts";
import { reserveStack } from "../stack.ts";
import type { WaitOptions } from "../types.ts";
import { checkSignal, onAbort } from "./abort.ts";
import { type Begin, withinBody } from "./body-scope.ts";
import { countLiveSignal, enterTry, inheritedSignal, leaveTrySoon } from "./cancellation.ts";
import { settleInTurn } from "./loop-turns.ts";
import { freeRecord, newRecord } from "./records.ts";
import { askForLoopTurn, type Operation, running, SUSPENDED, suspendFor } from "./running.ts";
import { unpark } from "./unpark.ts";

export type { WaitOptions };

/** This thread's promises for tasks and operations that have not completed. */
export const unsettled = {
  count: 0,
  /** Those that somebody awaits. */
  awaited: 0,
};

/** A listener that counts in `unsettled.awaited`, or may. */
export interface Awaited extends Listener {
  rejectIfAwaited(error: unknown): void;
}

/** For a deadlock. Operations are called off, and the later result of a task is dropped. */
export function rejectAwaited(error: unknown): void {
  const listeners = allListeners() as readonly Partial<Awaited>[];
  for (const [index, listener] of listeners.slice().entries()) {
    if (listeners[index] === listener) listener.rejectIfAwaited?.(error);
  }
}

/** For a shutdown, on a thread that has no goroutine left. */
export function rejectListening(error: unknown): void {
  for (const listener of allListeners().slice()) {
    if (listener instanceof PendingOperation && listener.operation.listens) listener.callOff(error);
  }
}

/** Begins `wait`, and rejects if the caller's signal aborts, its goroutine is cancelled or its group fails. */
export function abortableWait<T>(options: WaitOptions | undefined, wait: Begin<T>): Promise<T> {
  reserveStack();
  entangle();
  const begin = withinBody(wait);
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
    const stops: (() => void)[] = [];
    let hasEnded = false;
    // The goroutine must not walk away from a promise that holds a message or a lock for it.
    const owner = inherited && enterTry();
    const end = <V>(settle: (value: V) => void, value: V): void => {
      hasEnded = true;
      for (const stop of stops) stop();
      countLiveSignal(own, -1);
      settle(value);
      if (owner) leaveTrySoon(owner);
    };
    countLiveSignal(own, 1);
    try {
      const callOff = begin(
        (value) => end(resolve, value),
        (error) => end(reject, error),
      );
      // Listening costs several times as much as an operation that has no need to wait.
      for (const signal of signals) {
        if (hasEnded) break;
        if (signal.aborted) callOff(signal.reason);
        else stops.push(onAbort(signal, callOff));
      }
    } catch (error) {
      end(reject, error);
    }
  });
}

/** For an operation's `read`, after a real wake-up: it has not got what it waits for, and must commit again. */
export function waitAgain<Subject>(g: number, operation: Operation<Subject>, subject: Subject): typeof SUSPENDED {
  return g === running.g ? suspendFor(operation, subject) : SUSPENDED;
}

/** A G record stands in for the caller, so wakers cannot tell it from a pinned goroutine. */
export class PendingOperation<Subject> implements Awaited {
  private readonly g: number = newRecord(Kind.Started);
  readonly operation: Operation<Subject>;
  private readonly subject: Subject;
  private readonly resolve: (value: never) => void;
  private readonly reject: (error: unknown) => void;
  /** 0 for a wait of the runtime's own, which no promise shows. */
  private readonly awaited: 0 | 1;
  /** Set if it was called off after it had been woken, in case it then waits again. */
  private lateAbort: { reason: unknown } | undefined;
  private hasWaited = false;
  private hasEnded = false;

  constructor(
    operation: Operation<Subject>,
    subject: Subject,
    resolve: (value: never) => void,
    reject: (error: unknown) => void,
    awaited: 0 | 1 = 1,
  ) {
    this.awaited = awaited;
    this.operation = operation;
    this.subject = subject;
    this.resolve = resolve;
    this.reject = reject;
    words[this.g + G.Home] = thisThread;
    words[this.g + G.Listener] = addListener(this);
    words[this.g + G.Operation] = operation.id;
    halves[2 * this.g + GHalf.Site] = 0;
    unsettled.count++;
    unsettled.awaited += awaited;
  }

  commit(): this {
    try {
      const isParked = this.operation.commit(this.g, this.subject);
      this.hasWaited ||= isParked;
      if (!isParked) this.wake();
      else if (this.lateAbort) this.callOff(this.lateAbort.reason);
    } catch (error) {
      this.end(this.reject, error);
    }
    return this;
  }

  wake(): void {
    let value: unknown;
    try {
      value = this.operation.read(this.g, this.subject);
    } catch (error) {
      this.end(this.reject, error);
      return;
    }
    if (value === SUSPENDED) this.commit();
    else this.end(this.resolve, value as never);
  }

  callOff(reason: unknown): void {
    // Its result may still wait for a turn of the event loop.
    if (this.hasEnded) return;
    const { withdraw } = this.operation;
    if (withdraw ? withdraw(this.g, this.subject) : unpark(this.g)) this.end(this.reject, reason);
    else this.lateAbort = { reason };
  }

  rejectIfAwaited(error: unknown): void {
    if (this.awaited) this.callOff(error);
  }

  private end<V>(settle: (value: V) => void, value: V): void {
    unsettled.count--;
    unsettled.awaited -= this.awaited;
    removeListener(words[this.g + G.Listener]);
    freeRecord(this.g);
    this.hasEnded = true;
    if (this.hasWaited) askForLoopTurn();
    if (this.awaited) settleInTurn(settle, value, this.hasWaited);
    else settle(value);
  }
}

export function perform<T, Subject>(
  operation: Operation<Subject>,
  prepare: () => Subject,
  options?: WaitOptions,
): Promise<T> {
  return abortableWait<T>(options, (resolve, reject) => {
    const pending = new PendingOperation(operation, prepare(), resolve, reject).commit();
    return (reason) => pending.callOff(reason);
  });
}

/** The same, for a wait that the caller's cancellation does not end. */
export function performRegardless<T, Subject>(operation: Operation<Subject>, subject: Subject): Promise<T> {
  entangle();
  return new Promise((resolve, reject) => new PendingOperation(operation, subject, resolve, reject).commit());
}

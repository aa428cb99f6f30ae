/**
 * The body of a group is no goroutine, so it cannot be cancelled like one. Instead its waits are found through
 * the asynchronous context, and called off once the group has failed, whenever the body is in no `finally`.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import { onAbort } from "./abort.ts";
import { currentOwner } from "./owner.ts";

type CallOff = (reason: unknown) => void;

/** Starts a wait. @returns A function that calls it off and rejects it, unless it has completed. */
export type Begin<T> = (resolve: (value: T) => void, reject: (error: unknown) => void) => CallOff;

const scopes = new AsyncLocalStorage<BodyScope | undefined>();
let openScopes = 0;

export class BodyScope {
  private readonly signal: AbortSignal;
  private readonly waits = new Set<CallOff>();
  /** How many `finally` blocks it is in. Compiled code counts them. */
  private masks = 0;
  private isOpen = true;
  /** A thread's context can pass on to other goroutines that it runs. */
  private readonly owner = currentOwner();
  private readonly stopWatching: () => void;

  /** `signal` must not have aborted yet. */
  constructor(signal: AbortSignal) {
    this.signal = signal;
    // A select that has the signal among its cases gets to choose that first.
    this.stopWatching = onAbort(signal, () => Promise.resolve().then(() => this.interrupt()));
    openScopes++;
  }

  static current(): BodyScope | undefined {
    const scope = openScopes === 0 ? undefined : scopes.getStore();
    return scope?.isOpen && scope.owner === currentOwner() ? scope : undefined;
  }

  run(body: () => unknown): unknown {
    return scopes.run(this, body);
  }

  /** @returns A function to call when the wait is over. */
  watch(callOff: CallOff): () => void {
    this.waits.add(callOff);
    this.interrupt();
    return () => this.waits.delete(callOff);
  }

  mask(change: 1 | -1): void {
    this.masks += change;
    this.interrupt();
  }

  private get isInterrupted(): boolean {
    return this.isOpen && this.masks === 0 && this.signal.aborted;
  }

  throwIfInterrupted(): void {
    if (this.isInterrupted) throw this.signal.reason;
  }

  private interrupt(): void {
    if (!this.isInterrupted) return;
    for (const callOff of this.waits) if (this.waits.delete(callOff)) callOff(this.signal.reason);
  }

  /** Before Node 24, following the context slows every promise of the thread. */
  close(): void {
    this.isOpen = false;
    this.stopWatching();
    if (--openScopes === 0) scopes.disable();
  }
}

/** The same wait, but if it begins in the body of a group and has to block, that group's failure ends it. */
export function withinBody<T>(begin: Begin<T>): Begin<T> {
  const scope = BodyScope.current();
  return scope === undefined ? begin : watched(scope, begin);
}

function watched<T>(scope: BodyScope, begin: Begin<T>): Begin<T> {
  return (resolve, reject) => {
    let isOver = false;
    let stopWatching: (() => void) | undefined;
    const end = <V>(settle: (value: V) => void, value: V): void => {
      isOver = true;
      stopWatching?.();
      settle(value);
    };
    const callOff = begin(
      (value) => end(resolve, value),
      (error) => end(reject, error),
    );
    if (!isOver) stopWatching = scope.watch(callOff);
    return callOff;
  };
}

/** Compiled code calls this before a `finally` that awaits, and takes the mask off after it. */
export function maskBody(): BodyScope | undefined {
  const scope = BodyScope.current();
  scope?.mask(1);
  return scope;
}

/**
 * A goroutine's side of cancellation. Once it knows, it stays on its thread. The reason is thrown at each wait and
 * each loop from then on, except inside a `finally`. An operation that has completed gives its value first.
 */

import { thisThread, words } from "../memory/arena.ts";
import { add, compareAndSet, load } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, MASK_SHIFT, Root, Thread } from "../memory/layout.ts";
import { Flag } from "../scheduler/flag.ts";
import { allListeners, type Listener } from "../scheduler/listeners.ts";
import { readyPinned } from "../scheduler/ready.ts";
import { setImmediate } from "../timers.ts";
import { currentOwner, ownContinuations } from "./owner.ts";
import { Pinned, runningPinned } from "./pinned.ts";
import { reasonOf } from "./records.ts";
import { defineOperation, type Operation, operationOf, running } from "./running.ts";
import { unpark } from "./unpark.ts";

const reasons = new WeakSet<object>();

/** Signals that only the runtime or a goroutine's cancellation aborts, or whose original is counted on its own thread. */
export const ownSignals: WeakSet<AbortSignal> = new WeakSet();

/** While a signal of the user's could end some wait, that wait is no deadlock. */
export function countLiveSignal(signal: AbortSignal | undefined, change: 1 | -1): void {
  if (signal !== undefined && !ownSignals.has(signal)) add(Root.LiveSignals, change);
}

/** A listener that serves no goroutine in particular. It would keep its thread from ending in a shutdown. */
export abstract class Background implements Listener {
  abstract wake(): void;
  abstract giveUp(): void;
}

/** Whether `error` only says that some goroutine of this thread was cancelled, which is no failure. */
export function isCancellation(error: unknown): boolean {
  return reasons.has(error as object) || reasons.has((error as Error | undefined)?.cause as object);
}

/** For waits that belong to no goroutine. */
export function shutdownReason(): DOMException {
  const reason = new DOMException("The runtime was shut down", "AbortError");
  reasons.add(reason);
  return reason;
}

/** Looks for a request. @returns Whether the goroutine is cancelled. */
export function noticeCancellation(pinned: Pinned): boolean {
  if (!pinned.hasLeft && words[pinned.g + G.Cancel] !== 0 && pinned.cancellation === undefined) {
    const reason = reasonOf(pinned.g);
    if (Object(reason) === reason) reasons.add(reason as object);
    pinned.cancellation = { reason, wasThrown: false };
    pinned.isBound = true;
    pinned.controller?.abort(reason);
  }
  return pinned.cancellation !== undefined;
}

export function keepLoopsStopping(): void {
  compareAndSet(self + Thread.Flag, Flag.Lowered, Flag.Cancelled);
}

function throwReason({ cancellation }: Pinned): never {
  if (cancellation) cancellation.wasThrown = true;
  throw cancellation?.reason;
}

/** For a safepoint. */
export function throwIfCancelled(): void {
  if (running.g !== 0 && words[running.g + G.Cancel] === 0) return;
  const owner = currentOwner();
  if (owner === undefined || !noticeCancellation(owner)) return;
  keepLoopsStopping();
  if (running.masks + owner.nativeMasks === 0) throwReason(owner);
}

/** Takes the place of an operation that was called off. */
const interruption: Operation = defineOperation<unknown>(
  false,
  () => false,
  () => throwReason(runningPinned()),
);

const repairs = new Map<Operation, Operation>();

/** For an operation that has something to put right when it is called off. `repair` is read in its place. */
export function repairIfInterrupted<Subject>(operation: Operation<Subject>, repair: Operation<Subject>): void {
  repairs.set(operation as Operation, repair as Operation);
}

export function markInterrupted(g: number): void {
  words[g + G.Operation] = (repairs.get(operationOf(g)) ?? interruption).id;
}

/** For a pinned goroutine of this thread that is not running. If it is parked, it wakes to throw. */
export function interrupt(pinned: Pinned): void {
  const { g } = pinned;
  if (pinned.hasLeft || !noticeCancellation(pinned) || words[g + G.Operation] >> MASK_SHIFT !== 0) return;
  const { withdraw } = operationOf(g);
  if (!(withdraw ? withdraw(g, pinned.subject) : unpark(g))) return;
  markInterrupted(g);
  readyPinned(g, false);
}

/** The listener is only a hint, since it was read from another thread. With none, looks at every goroutine. */
export function interruptAt(listener: number): void {
  for (const pinned of listener === 0 ? allListeners().slice() : [allListeners()[listener]]) {
    if (pinned instanceof Pinned && words[pinned.g + G.Home] === thisThread) interrupt(pinned);
    else if (pinned instanceof Background && load(Root.Closing) !== 0) pinned.giveUp();
  }
}

function signalOf(owner: Pinned): AbortSignal {
  if (owner.controller === undefined) {
    owner.controller = new AbortController();
    ownSignals.add(owner.controller.signal);
    if (noticeCancellation(owner)) owner.controller.abort(owner.cancellation?.reason);
  }
  return owner.controller.signal;
}

export function currentSignal(): AbortSignal {
  ownContinuations();
  const owner = currentOwner();
  if (owner !== undefined) return signalOf(owner);
  const { signal } = new AbortController();
  ownSignals.add(signal);
  return signal;
}

/** For a promise that native code waits on: the signal that should reject it, if any. */
export function inheritedSignal(): AbortSignal | undefined {
  const owner = currentOwner();
  return owner && running.masks + owner.nativeMasks === 0 ? signalOf(owner) : undefined;
}

/** Compiled code brackets a native async function's `try` that has a `finally` with these three. */
export function enterTry(): Pinned | undefined {
  const owner = currentOwner();
  if (owner) owner.nativeTries++;
  return owner;
}

export function enterFinally(owner: Pinned | undefined): void {
  if (owner) owner.nativeMasks++;
}

export function leaveFinally(owner: Pinned | undefined): void {
  if (owner) owner.nativeMasks--;
  leaveTry(owner);
}

export function leaveTry(owner: Pinned | undefined): void {
  if (owner && --owner.nativeTries === 0 && owner.cancellation) setImmediate(interrupt, owner);
}

/** Leaves once the pending microtasks have run. One immediate serves them all, or a loop of ready awaits would pile them up. */
export function leaveTrySoon(owner: Pinned): void {
  if (owner.isLeavingTry) {
    owner.nativeTries--;
    return;
  }
  owner.isLeavingTry = true;
  setImmediate(() => {
    owner.isLeavingTry = false;
    leaveTry(owner);
  });
}

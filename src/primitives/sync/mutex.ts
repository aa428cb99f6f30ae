import { Use } from "../../abi.ts";
import { overdueTurn } from "../../execution/loop-turns.ts";
import { perform, type WaitOptions, waitAgain } from "../../execution/promises.ts";
import { call, type Routine, runRoutine, runWithPromises, wait } from "../../execution/routine.ts";
import { defineOperation, type Operation, suspendFor } from "../../execution/running.ts";
import { giveTwin } from "../../execution/twins.ts";
import { Contact, contact } from "../../linker/contact.ts";
import { beforeSignal } from "../../linker/holds.ts";
import { catchUpWithMain } from "../../linker/unit.ts";
import { onMain, words } from "../../memory/arena.ts";
import { G, HandleKind, Outcome } from "../../memory/layout.ts";
import { checkReceiver } from "../../receivers.ts";
import type { AnyFunction } from "../../values/code.ts";
import { takeSlot } from "../../values/slots.ts";
import { checkFunction } from "../options.ts";
import { isMutexLocked, parkOnMutex, TRY_AGAIN, tryLockMutex, unlockMutex } from "./mutex-record.ts";
import { defineSync, misuse, SyncHandle } from "./sync-handle.ts";

/** The members in which an RWMutex differs, besides `tryLock`. */
export const PARK: unique symbol = Symbol("gosched.park");
export const RELEASE: unique symbol = Symbol("gosched.release");
export const IS_LOCKED: unique symbol = Symbol("gosched.isLocked");

/** Set from a woken waiter's `read` to the `commit` that follows at once. */
let wasWoken = false;

/** `onLocked` runs once the waiter has the lock. */
export function defineLocking(onLocked: () => void): Operation<Mutex> {
  const operation: Operation<Mutex> = defineOperation<Mutex>(
    false,
    (g, mutex) => {
      const isRetry = wasWoken;
      wasWoken = false;
      words[g + G.Outcome] = Outcome.Value;
      return mutex[PARK](g, isRetry);
    },
    (g) => {
      if (words[g + G.Outcome] !== TRY_AGAIN) return onLocked();
      const mutex = takeSlot(g + G.Value) as Mutex;
      wasWoken = true;
      return waitAgain(g, operation, mutex);
    },
    { name: "sync.Mutex.lock" },
  );
  return operation;
}

export const locking: Operation<Mutex> = defineLocking(catchUpWithMain);

function* runLocked(mutex: Mutex, fn: AnyFunction): Routine {
  checkFunction("mutex.run()", fn);
  if (!mutex.tryLock()) yield wait(locking, mutex);
  catchUpWithMain();
  try {
    return yield call(fn);
  } finally {
    mutex.unlock();
  }
}

export class Mutex extends SyncHandle {
  lock(options?: WaitOptions): Promise<void> {
    checkReceiver(this instanceof Mutex, "mutex");
    return onMain && options === undefined && this.tryLock()
      ? (overdueTurn() ?? Promise.resolve())
      : perform(locking, () => this, options);
  }

  tryLock(): boolean {
    checkReceiver(this instanceof Mutex, "mutex");
    return tryLockMutex(this.address);
  }

  unlock(): void {
    checkReceiver(this instanceof Mutex, "mutex");
    beforeSignal();
    if (!this[RELEASE]()) throw misuse("Unlock of a mutex that is not locked. Call unlock() once per `await lock()`.");
  }

  run(fn: AnyFunction): Promise<unknown> {
    checkReceiver(this instanceof Mutex, "mutex");
    return runWithPromises(runLocked(this, fn));
  }

  /** @returns False if `g` has the lock instead. */
  [PARK](g: number, isRetry: boolean): boolean {
    return parkOnMutex(g, this.address, isRetry);
  }

  /** @returns False if it was not locked. */
  [RELEASE](): boolean {
    return unlockMutex(this);
  }

  [IS_LOCKED](): boolean {
    return isMutexLocked(this.address);
  }
}

giveTwin(Mutex.prototype.lock, (use: Use, mutex: Mutex, options?: WaitOptions): unknown => {
  checkReceiver(mutex instanceof Mutex, "mutex");
  if (use !== Use.Awaited || options !== undefined) return mutex.lock(options);
  // A lock that is free gets no dispatch, and must still show what main did before it unlocked.
  return contact.level === Contact.None && mutex.tryLock() ? catchUpWithMain() : suspendFor(locking, mutex);
});

giveTwin(Mutex.prototype.run, (use: Use, mutex: Mutex, fn: AnyFunction) => {
  checkReceiver(mutex instanceof Mutex, "mutex");
  return runRoutine(use, runLocked(mutex, fn));
});

defineSync(HandleKind.Mutex, Mutex);

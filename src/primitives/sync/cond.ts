/** A waiter joins the list before it unlocks, so it misses no signal. It locks again however its wait ends. */

import { Use } from "../../abi.ts";
import { badArgument } from "../../arguments.ts";
import { repairIfInterrupted, throwIfCancelled } from "../../execution/cancellation.ts";
import { type Routine, runWithPromises, wait, waitRegardless } from "../../execution/routine.ts";
import { defineOperation, type Operation, running, suspendFor } from "../../execution/running.ts";
import { giveTwin } from "../../execution/twins.ts";
import { destroyWaitable, parkUnless, takeAllWaiters, wakeAll } from "../../execution/waitable.ts";
import { Channel, G, HandleKind } from "../../memory/layout.ts";
import { lock, unlock } from "../../memory/lock.ts";
import { beginMethod, checkReceiver } from "../../receivers.ts";
import { takeWaiter } from "../../scheduler/wait-list.ts";
import { clearSlot, peekSlot, takeSlot, writeSlot } from "../../values/slots.ts";
import { defineLocking, IS_LOCKED, locking, Mutex, RELEASE } from "./mutex.ts";
import { defineSync, misuse, SyncHandle } from "./sync-handle.ts";

/** A slot. */
const MUTEX = Channel.Own;

function never(): boolean {
  return false;
}

function heldMutexOf({ address }: Cond): Mutex {
  const mutex = peekSlot(address + MUTEX) as Mutex;
  if (mutex[IS_LOCKED]()) return mutex;
  throw misuse("A Cond's wait() needs its mutex to be locked. Call `await mutex.lock()` first.");
}

function parkAndUnlock(g: number, cond: Cond, mutex: Mutex): boolean {
  parkUnless(g, cond.address + Channel.Receivers, never);
  mutex[RELEASE]();
  return true;
}

/** The `read` of a goroutine that has left the list: it locks the mutex in `G.Value`, masked, and then calls `next`. */
function relockAnd(next: () => void): (g: number) => unknown {
  const relocking = defineLocking(() => {
    running.masks--;
    next();
  });
  return (g) => {
    const mutex = takeSlot(g + G.Value) as Mutex;
    if (mutex.tryLock()) return next();
    running.masks++;
    return suspendFor(relocking, mutex);
  };
}

const waiting: Operation<Cond> = defineOperation<Cond>(
  false,
  (g, cond) => {
    const mutex = heldMutexOf(cond);
    writeSlot(g + G.Value, mutex, "a mutex");
    return parkAndUnlock(g, cond, mutex);
  },
  relockAnd(() => {}),
  { name: "sync.Cond.wait" },
);

repairIfInterrupted(waiting, defineOperation<Cond>(false, never, relockAnd(throwIfCancelled)));

interface NativeWait {
  cond: Cond;
  /** Set once it has been unlocked. */
  mutex?: Mutex;
}

const waitingNatively = defineOperation<NativeWait>(
  false,
  (g, state) => {
    state.mutex = heldMutexOf(state.cond);
    return parkAndUnlock(g, state.cond, state.mutex);
  },
  () => {},
  { name: "sync.Cond.wait", listens: true },
);

function* waitNatively(state: NativeWait): Routine<void> {
  try {
    yield wait(waitingNatively, state);
  } finally {
    if (state.mutex !== undefined) yield waitRegardless(locking, state.mutex);
  }
}

export class Cond extends SyncHandle {
  constructor(mutex: Mutex) {
    if (!(mutex instanceof Mutex)) throw badArgument("new Cond() takes a Mutex", mutex);
    super();
    writeSlot(this.address + MUTEX, mutex, "a mutex");
  }

  wait(): Promise<void> {
    beginMethod(this instanceof Cond, "Cond");
    return runWithPromises(waitNatively({ cond: this }));
  }

  signal(): void {
    beginMethod(this instanceof Cond, "Cond");
    lock(this.address + Channel.Lock);
    const oldest = takeWaiter(this.address + Channel.Receivers);
    unlock(this.address + Channel.Lock);
    if (oldest !== 0) wakeAll([oldest]);
  }

  broadcast(): void {
    beginMethod(this instanceof Cond, "Cond");
    lock(this.address + Channel.Lock);
    const waiters = takeAllWaiters(this.address + Channel.Receivers);
    unlock(this.address + Channel.Lock);
    wakeAll(waiters);
  }
}

giveTwin(Cond.prototype.wait, (use: Use, cond: Cond) => {
  checkReceiver(cond instanceof Cond, "Cond");
  return use === Use.Awaited ? suspendFor(waiting, cond) : cond.wait();
});

defineSync(HandleKind.Cond, Cond, (record) => {
  clearSlot(record + MUTEX);
  destroyWaitable(record);
});

/** The locks of `gosched/sync`. Holders do not overlap, and a waiter that is cancelled strands nobody. */
import { words } from "../../../src/memory/arena.ts";
import { Cond } from "../../../src/primitives/sync/cond.ts";
import { Mutex } from "../../../src/primitives/sync/mutex.ts";
import { RWMutex } from "../../../src/primitives/sync/rw-mutex.ts";
import { Semaphore } from "../../../src/primitives/sync/semaphore.ts";
import { SCRATCH } from "../engine/limits.js";
import { letTimePass } from "../stand-ins/chance.js";
import { longRunOnly, M1, M2, M3, MAIN } from "./support/basics.js";
import { cancelVictim, finishVictim, queueVictim } from "./support/cancelling.js";
import { awaited, goroutine, note } from "./support/goroutines.js";
import { afterRunners, handlesOf, queue, runQueued, share, startRunners } from "./support/runtime.js";

const lock = (mutex) => awaited(mutex.lock, mutex);
const unlock = (mutex) => mutex.unlock();
const readLock = (mutex) => awaited(mutex.readLock, mutex);
const acquire = (amount) => (semaphore) => awaited(semaphore.acquire, semaphore, amount);

/** It takes long enough that a waiter starves, and is handed the lock. */
function countSlowly() {
  words[SCRATCH]++;
  letTimePass(2);
}

const quick = goroutine("locker", lock, () => void words[SCRATCH]++, unlock);
const slow = goroutine("locker", lock, countSlowly, unlock);

function threeLockers(Lock) {
  const machines = [M1, M2, M3];
  return {
    bounds: [1, 3],
    setUp: [
      ...startRunners(...machines),
      share(() => [new Lock()]),
      queue(M1, slow),
      queue(M2, quick),
      queue(M3, quick),
    ],
    threads: { [M1]: runQueued, [M2]: runQueued, [M3]: runQueued },
    check: [
      ...[...machines, ...machines].map((id) => [id, runQueued]),
      [MAIN, () => note("count", words[SCRATCH])],
      ...afterRunners(machines, "count(3) locker(- - - - - - - - -)"),
    ],
  };
}

/** The victim is on M1 and another goroutine on M2. `release` runs there first, with the handles, and `inspect` on main at the end. */
function cancelling({ handles, victim, other, release = () => {}, inspect = () => {} }, ...outcomes) {
  const runAndRelease = (shared) => {
    runQueued();
    release(...handlesOf(shared));
    runQueued();
  };
  return {
    bounds: [undefined, 2],
    setUp: [...startRunners(M1, M2), share(handles), ...queueVictim(victim), queue(M2, other)],
    threads: { [MAIN]: cancelVictim, [M1]: runQueued, [M2]: runAndRelease },
    check: [...finishVictim, [MAIN, (shared) => inspect(...handlesOf(shared))], ...afterRunners([M1, M2], ...outcomes)],
  };
}

function made(handle, prepare) {
  prepare(handle);
  return [handle];
}

function mutexAndCond() {
  const mutex = new Mutex();
  return [mutex, new Cond(mutex)];
}

const waitForSignal = (_mutex, cond) => awaited(cond.wait, cond);

export const scenarios = {
  "three goroutines share a mutex": threeLockers(Mutex),
  "three writers share an RWMutex": longRunOnly(threeLockers(RWMutex)),

  "a waiter for a mutex is cancelled": cancelling(
    {
      handles: () => made(new Mutex(), (mutex) => mutex.tryLock()),
      victim: goroutine("victim", lock, unlock),
      other: goroutine("other", lock, unlock),
      release: unlock,
    },
    "other(- -) victim(- -)",
    "other(- -) victim(cancelled)",
    "other(- -)",
  ),

  "a writer that holds up a reader is cancelled": cancelling(
    {
      handles: () => made(new RWMutex(), readLock),
      victim: goroutine("victim", lock),
      other: goroutine("other", readLock),
    },
    "other(-) victim(cancelled)",
    "other(-)",
  ),

  "a large request that holds up a small one is cancelled": cancelling(
    {
      handles: () => made(new Semaphore(2), acquire(1)),
      victim: goroutine("victim", acquire(2)),
      other: goroutine("other", acquire(1)),
    },
    "other(-) victim(cancelled)",
    "other(-)",
  ),

  "a waiter on a Cond is signalled or cancelled": cancelling(
    {
      handles: mutexAndCond,
      victim: goroutine("victim", lock, waitForSignal),
      other: goroutine("other", (_mutex, cond) => cond.signal()),
      inspect: (mutex) => note("free", mutex.tryLock()),
    },
    "free(false) other(-) victim(- -)",
    "free(false) other(-) victim(- cancelled)",
    "free(true) other(-)",
  ),
};

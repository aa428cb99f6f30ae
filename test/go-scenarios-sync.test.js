// Scenarios from Go's tests of its sync package.
import assert from "node:assert/strict";
import { test } from "node:test";
import { go, gosched, shared, sleep } from "gosched";
import { Cond, Mutex, Once, RWMutex } from "gosched/sync";
import { failureOf, fromEveryCaller, limit } from "./support/callers.js";
import { atEveryProcCount } from "./support/procs.js";

atEveryProcCount(() => {
  test("a rival gets the lock ten times beside a hog that relocks", limit, async () => {
    const mutex = new Mutex();
    const hog = go(async () => {
      for (;;) {
        await mutex.lock();
        try {
          for (const end = performance.now() + 0.1; performance.now() < end; );
        } finally {
          mutex.unlock();
        }
      }
    });
    async function rival() {
      let locks = 0;
      for (; locks < 10; locks++) await mutex.run(() => sleep(0.1)).then(() => sleep(1));
      return locks;
    }
    assert.deepEqual([await go(rival), await rival()], [10, 10]);
    hog.cancel();
    await assert.rejects(hog, { name: "AbortError" });
  });

  fromEveryCaller("under stress, a writer is alone", 0, async () => {
    const [mutex, activity] = [new RWMutex(), shared(Int32Array, 1)];
    async function work(isWriter) {
      let faults = 0;
      const weight = isWriter ? 10_000 : 1;
      for (let i = 0; i < 2000; i++) {
        if (isWriter) await mutex.lock();
        else await mutex.readLock();
        const others = Atomics.add(activity, 0, weight);
        if (isWriter ? others !== 0 : others >= 10_000) faults++;
        if (i % 31 === 0) await gosched();
        Atomics.sub(activity, 0, weight);
        if (isWriter) mutex.unlock();
        else mutex.readUnlock();
      }
      return faults;
    }
    const faults = await Promise.all([true, true, false, false, false, false].map((isWriter) => go(work, isWriter)));
    return Math.max(...faults);
  });

  fromEveryCaller("a broadcast that races a new waiter wakes the earlier one", 200, async () => {
    const mutex = new Mutex();
    const cond = new Cond(mutex);
    let woken = 0;
    for (let round = 0; round < 200; round++) {
      await mutex.lock();
      const racer = go(async () => {
        await mutex.run(() => {});
        const late = go(() => mutex.run(() => cond.wait()));
        cond.broadcast();
        late.cancel();
        await failureOf(() => late);
      });
      await cond.wait();
      mutex.unlock();
      woken++;
      await racer;
    }
    return woken;
  });

  fromEveryCaller("a function of a Once that throws is never run again", ["first", "no error"], async () => {
    const once = new Once();
    const failWith = (message) => failureOf(async () => await once.do(() => Promise.reject(new Error(message))));
    return [await failWith("first"), await failWith("second")];
  });
});

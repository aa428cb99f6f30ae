import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as nodeSleep } from "node:timers/promises";
import { inspect } from "node:util";
import { chan, go, gosched, shared, sleep, stats } from "gosched";
import { Cond, lockThread, Mutex, Once, RWMutex, Semaphore, WaitGroup } from "gosched/sync";
import { drain, failureOf, fromEveryCaller, limit } from "./support/callers.js";
import { allParked } from "./support/parking.js";
import { runProject } from "./support/process.js";

/** Starts a goroutine, and waits until it has been parked for over 1 ms. The Task is boxed, or it would be awaited. */
async function parked(fn, ...args) {
  const started = chan(1);
  const task = go(async () => {
    await started.send();
    return await fn(...args);
  });
  await started.recv();
  await allParked();
  await sleep(2);
  return { task };
}

async function increment(mutex, counter, times) {
  for (let i = 0; i < times; i++) {
    await mutex.lock();
    const before = counter[0];
    if (i % 97 === 0) await gosched();
    counter[0] = before + 1;
    mutex.unlock();
  }
}

for (const Type of [Mutex, RWMutex]) {
  fromEveryCaller(`a ${Type.name} lets in one at a time`, 8 * 3000 + 200, async () => {
    const [mutex, counter] = [new Type(), shared(Int32Array, 1)];
    const tasks = Array.from({ length: 8 }, () => go(increment, mutex, counter, 3000));
    await increment(mutex, counter, 200);
    await Promise.all(tasks);
    return counter[0];
  });

  fromEveryCaller(`a ${Type.name} has no owner, and is not reentrant`, [true, false, true], async () => {
    const mutex = new Type();
    const tries = [mutex.tryLock(), mutex.tryLock()];
    await go(() => mutex.unlock());
    return [...tries, mutex.tryLock()];
  });

  fromEveryCaller(`a cancelled waiter leaves a ${Type.name} to the next`, ["AbortError", "second"], async () => {
    const mutex = new Type();
    await mutex.lock();
    const first = await parked(() => mutex.run(() => "first"));
    const second = await parked(() => mutex.run(() => "second"));
    first.task.cancel();
    const failure = await failureOf(() => first.task);
    mutex.unlock();
    return [failure, await second.task];
  });
}

fromEveryCaller("run works in place, and unlocks after an error", [1, 7, "broken", true], async () => {
  const mutex = new Mutex();
  let calls = 0;
  const result = await mutex.run(async () => {
    calls++;
    await sleep(1);
    return go(() => 7);
  });
  const failure = await failureOf(async () => await mutex.run(() => Promise.reject(new Error("broken"))));
  return [calls, result, failure, mutex.tryLock()];
});

fromEveryCaller("waiters past 1 ms get the lock in order, ahead of newcomers", [false, [0, 1, 2]], async () => {
  const [mutex, order, proceed] = [new Mutex(), chan(3), chan()];
  await mutex.lock();
  const waiters = [];
  for (const id of [0, 1, 2]) {
    waiters.push(await parked(() => mutex.run(async () => order.send(id, await proceed.recv()))));
  }
  mutex.unlock();
  const hasBarged = mutex.tryLock();
  proceed.close();
  for (const { task } of waiters) await task;
  return [hasBarged, await drain(order)];
});

const GUARDS = {
  "a Mutex": [() => new Mutex(), async (m) => await m.lock(), (m) => m.unlock()],
  "a Mutex that is awaited as a promise": [() => new Mutex(), (m) => m.lock({}), (m) => m.unlock()],
  "a read lock": [() => new RWMutex(), async (m) => await m.readLock(), (m) => m.readUnlock()],
  "a write lock": [() => new RWMutex(), async (m) => await m.lock(), (m) => m.unlock()],
  "a permit": [() => new Semaphore(1), async (s) => await s.acquire(), (s) => s.release()],
};

async function useForEver(guard, take, give) {
  for (;;) {
    await take(guard);
    try {
      await gosched();
    } finally {
      give(guard);
    }
  }
}

for (const [title, [make, take, give]] of Object.entries(GUARDS)) {
  test(`cancellation at any moment never loses ${title}`, limit, async () => {
    const guard = make();
    for (let round = 0; round < 40; round++) {
      const tasks = Array.from({ length: 6 }, () => go(useForEver, guard, take, give));
      await sleep(round % 3);
      for (const task of tasks) task.cancel();
      for (const task of tasks) await assert.rejects(task, { name: "AbortError" });
    }
    if (guard instanceof Mutex) assert.ok(guard.tryLock());
    else await guard.acquire();
  });
}

fromEveryCaller("a signal ends any wait, which then has no effect", [Array(4).fill("stop"), true], async () => {
  const [mutex, semaphore, group] = [new RWMutex(), new Semaphore(1), new WaitGroup()];
  await mutex.lock();
  await semaphore.acquire();
  group.add();
  const controller = new AbortController();
  const options = { signal: controller.signal };
  const waits = [mutex.lock(options), mutex.readLock(options), semaphore.acquire(1, options), group.wait(options)];
  controller.abort(new Error("stop"));
  const failures = await Promise.all(waits.map((wait) => failureOf(() => wait)));
  mutex.unlock();
  return [failures, mutex.tryLock()];
});

async function read(mutex, log) {
  await mutex.readLock();
  await log.send("read");
  mutex.readUnlock();
}

fromEveryCaller(
  "a waiting writer holds up new readers, and all of them go before the next writer",
  [0, ["write", "read", "read", "write"]],
  async () => {
    const [mutex, log] = [new RWMutex(), chan(4)];
    const write = () => mutex.run(() => log.send("write"));
    await mutex.readLock();
    const waiters = [await parked(write), await parked(read, mutex, log), await parked(write)];
    waiters.push(await parked(read, mutex, log));
    const early = log.length;
    mutex.readUnlock();
    for (const { task } of waiters) await task;
    return [early, await drain(log)];
  },
);

fromEveryCaller("a cancelled writer lets in the readers behind it", ["read"], async () => {
  const [mutex, log] = [new RWMutex(), chan(1)];
  await mutex.readLock();
  const writer = await parked(async () => await mutex.lock());
  const reader = await parked(read, mutex, log);
  writer.task.cancel();
  await reader.task;
  mutex.readUnlock();
  return drain(log);
});

fromEveryCaller("a semaphore bounds how many work at once", 3, async () => {
  const [semaphore, active] = [new Semaphore(3), shared(Int32Array, 2)];
  async function work() {
    await semaphore.acquire();
    const together = Atomics.add(active, 0, 1) + 1;
    if (together >= 3) Atomics.store(active, 1, 1);
    do await sleep(3);
    while (Atomics.load(active, 1) === 0);
    Atomics.sub(active, 0, 1);
    semaphore.release();
    return together;
  }
  return Math.max(...(await Promise.all(Array.from({ length: 20 }, () => go(work)))));
});

fromEveryCaller("a small request waits behind a large one, until that is cancelled", [0, 1], async () => {
  const [semaphore, log] = [new Semaphore(3), chan(1)];
  await semaphore.acquire(2);
  const large = await parked(async () => await semaphore.acquire(3));
  const small = await parked(async () => await log.send(await semaphore.acquire(1)));
  const early = log.length;
  large.task.cancel();
  await small.task;
  semaphore.release(3);
  return [early, log.length];
});

fromEveryCaller("a WaitGroup releases every waiter at zero, and can be used again", [5, 5, 10, 10], async () => {
  const [group, done] = [new WaitGroup(), shared(Int32Array, 1)];
  const seen = [];
  await group.wait();
  for (let round = 0; round < 2; round++) {
    group.add(5);
    const other = go(async () => Atomics.load(done, 0, await group.wait()));
    for (let i = 0; i < 5; i++) {
      go(async () => {
        await sleep(i);
        Atomics.add(done, 0, 1);
        group.done();
      });
    }
    await group.wait();
    seen.push(Atomics.load(done, 0), await other);
  }
  return seen;
});

fromEveryCaller("Once runs one function, and every caller waits for it", Array(9).fill(1), async () => {
  const [once, runs] = [new Once(), shared(Int32Array, 1)];
  async function use() {
    await once.do(async () => Atomics.add(runs, 0, 1, await sleep(10)));
    return Atomics.load(runs, 0);
  }
  const others = Array.from({ length: 8 }, () => go(use));
  return [await use(), ...(await Promise.all(others))];
});

async function awaitSignal(mutex, cond, log, id) {
  await mutex.lock();
  try {
    await cond.wait();
    await log.send(id);
  } finally {
    mutex.unlock();
  }
}

fromEveryCaller("signal wakes the oldest waiter alone, and an unheard one vanishes", [0, 0, 0, [1, 2]], async () => {
  const [mutex, log] = [new Mutex(), chan(3)];
  const cond = new Cond(mutex);
  cond.signal();
  cond.broadcast();
  for (const id of [0, 1, 2]) await parked(awaitSignal, mutex, cond, log, id);
  const early = log.length;
  cond.signal();
  const first = await log.recv();
  await sleep(8);
  const extra = log.length;
  cond.broadcast();
  return [early, first, extra, [await log.recv(), await log.recv()].sort()];
});

for (const [how, start] of Object.entries({
  directly: awaitSignal,
  "through a promise": (...args) => Promise.all([awaitSignal(...args)]),
})) {
  test(`a Cond that is awaited ${how} locks again before it throws a cancellation`, limit, async () => {
    const mutex = new Mutex();
    const { task } = await parked(start, mutex, new Cond(mutex), chan(1));
    await mutex.lock();
    task.cancel();
    assert.equal(await Promise.race([task.catch(() => "ended"), nodeSleep(30, "waits")]), "waits");
    mutex.unlock();
    await assert.rejects(task, { name: "AbortError" });
    assert.ok(mutex.tryLock());
  });
}

test("a goroutine that waits on any of them is not pinned", limit, async () => {
  const [mutex, rw, semaphore, group] = [new Mutex(), new RWMutex(), new Semaphore(1), new WaitGroup()];
  const [once, other, never] = [new Once(), new Mutex(), chan()];
  const cond = new Cond(other);
  await Promise.all([mutex.lock(), rw.lock(), semaphore.acquire(), group.add()]);
  const first = once.do(() => never.recv());
  await allParked();
  const before = stats().pinned;
  const tasks = [
    go(async () => void (await mutex.lock())),
    go(async () => void (await rw.lock())),
    go(async () => void (await rw.readLock())),
    go(async () => void (await semaphore.acquire())),
    go(async () => void (await group.wait())),
    go(async () => void (await once.do(() => {}))),
    go(awaitSignal, other, cond, never, 0),
  ];
  await allParked();
  assert.equal(stats().pinned, before);
  for (const task of tasks) task.cancel();
  for (const task of tasks) await assert.rejects(task, { name: "AbortError" });
  never.close();
  await first;
});

const moduleLock = new Mutex();

test("a lock keeps its identity and its class, also at module level", limit, async () => {
  const [same, isMutex] = await go((lock) => [lock === moduleLock, lock instanceof Mutex], moduleLock);
  assert.deepEqual([same, isMutex], [true, true]);
  assert.ok((await go(() => ({ lock: new RWMutex() }))).lock instanceof RWMutex);
  assert.equal(inspect(moduleLock), "[Mutex]");
});

fromEveryCaller("misuse", [...Array(7).fill("ERR_GO_SYNC"), ...Array(8).fill("ERR_GO_ARGUMENT")], async () => {
  const actions = [
    () => new Mutex().unlock(),
    () => new RWMutex().unlock(),
    () => new RWMutex().readUnlock(),
    () => new WaitGroup().done(),
    () => new Semaphore(1).release(),
    async () => await new Cond(new Mutex()).wait(),
    () => new (class extends Mutex {})(),
    () => new Semaphore(0),
    async () => await new Semaphore(1).acquire(2),
    () => new Semaphore(1).release(-1),
    () => new WaitGroup().add(0.5),
    () => new Cond({}),
    async () => await new Mutex().run(1),
    async () => await new Once().do(),
    async () => await lockThread(),
  ];
  const failures = [];
  for (const action of actions) failures.push(await failureOf(action));
  return failures;
});

async function outputOf(program, env) {
  const imports = `import { threadId } from "node:worker_threads";
    import { chan, go, gosched, sleep } from "gosched";
    import { lockThread } from "gosched/sync";`;
  const { stdout, stderr } = await runProject({ "main.js": `${imports}\n${program}` }, { env, timeout: 14_000 });
  return stdout + stderr;
}

test("a locked thread takes no other goroutine, and they progress beside its loop, on one P", limit, async () => {
  const program = `const ids = chan(1);
    const locked = go(() => lockThread(async () => {
      await ids.send(threadId);
      for (let i = 0; ; i++) await (i % 1000 ? gosched() : sleep(1));
    }));
    const id = await ids.recv();
    const others = await Promise.all(Array.from({ length: 50 }, (_, i) => go(async () => [threadId, await sleep(i)][0])));
    locked.cancel();
    console.log(others.includes(id), await locked.catch((error) => error.name));`;
  assert.equal(await outputOf(program, { GOMAXPROCS: "1" }), "false AbortError\n");
});

test("a goroutine that locks its thread starts away from those that are pinned", limit, async () => {
  const program = `const [ids, stop] = [chan(), chan()];
    const residents = Array.from({ length: 4 }, () => go(async () => stop.recv(await ids.send(threadId))));
    const taken = [];
    while (taken.length < 4) taken.push(await ids.recv());
    const locked = [];
    for (let i = 0; i < 10; i++) locked.push(await go(() => lockThread(() => threadId)));
    stop.close();
    await Promise.all(residents);
    console.log(locked.some((id) => taken.includes(id)));`;
  assert.equal(await outputOf(program, { GOMAXPROCS: "2" }), "false\n");
});

for (const [type, held, large, small] of [
  ["Semaphore(3)", "acquire(2)", "acquire(3)", "acquire(1)"],
  ["RWMutex()", "readLock()", "lock()", "readLock()"],
]) {
  test(`waiters still let each other in after their ${type} is collected`, limit, async () => {
    const program = `import { dump } from "gosched/debug";
      import * as sync from "gosched/sync";
      const parked = async (count) => { while (!(await dump()).includes("0 running, 0 runnable, " + count)) await sleep(2); };
      async function start() {
        const lock = new sync.${type};
        await lock.${held};
        const first = go(async (lock) => void (await lock.${large}), lock);
        await parked(1);
        const second = go(async (lock) => void (await lock.${small}), lock);
        await parked(2);
        return [first, second];
      }
      const [first, second] = await start();
      // Each dump has every thread collect its garbage.
      for (let i = 0; i < 4; i++) await dump(await sleep(50));
      first.cancel();
      console.log(await second.then(() => "admitted"));`;
    assert.equal(await outputOf(program, { GOMAXPROCS: "1" }), "admitted\n");
  });
}

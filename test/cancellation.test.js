import assert from "node:assert/strict";
import { pbkdf2Sync } from "node:crypto";
import { open } from "node:fs/promises";
import { describe, test } from "node:test";
import { setTimeout as nodeSleep } from "node:timers/promises";
import { after, chan, currentSignal, go, gosched, maxProcs, select, shared, sleep } from "gosched";

const options = { timeout: 20_000 };
const aborted = { name: "AbortError" };

function drain(channel) {
  channel.close();
  return (async () => {
    const values = [];
    for await (const value of channel) values.push(value);
    return values;
  })();
}

function spin() {
  for (;;);
}

function branch(depth) {
  return depth === 0 ? 0 : branch(depth - 1) + branch(depth - 1);
}

class Secretive {
  #log;

  constructor(log) {
    this.#log = log;
  }

  async wait(work) {
    try {
      await work();
    } finally {
      await sleep(5);
      await this.#log.send("inner");
    }
  }
}

const WAITS = {
  "a loop": () => spin(),
  "recursion with no loop": () => branch(80),
  "a loop under a constructor": () =>
    new (class {
      constructor() {
        spin();
      }
    })(),
  "a loop that holds its thread": () => pbkdf2Sync("a", "b", 1, 1, "sha1") && spin(),
  "a gosched loop": async () => {
    for (;;) await gosched();
  },
  "a receive": () => chan().recv(),
  "a send": () => chan().send({ big: "x".repeat(1000) }),
  "a select": () => select({ never: chan(), later: after(1e6) }),
  "a sleep": () => sleep(1e6),
  "a child": async () => void (await go(() => chan().recv())),
  "a task": async () => {
    const task = go(() => chan().recv());
    await task;
  },
  "a promise that never settles": () => new Promise(() => {}),
  "I/O that takes currentSignal": () => nodeSleep(1e6, undefined, { signal: currentSignal() }),
  "the branches of a Promise.all": () =>
    Promise.all(
      [chan(), chan()].map(async (channel) => {
        await sleep(1);
        await channel.recv();
      }),
    ),
  "a native async function that spins after an await": () => Promise.all([1].map(async () => spin(await sleep(1)))),
};

function nap(calls) {
  calls[0]++;
  Atomics.wait(calls, 1, 0, 30);
}

function napForever(calls) {
  for (;;) nap(calls);
}

const SLOW_LOOPS = {
  "a loop of blocking calls": (calls) => go(async () => napForever(calls, await sleep(1))),
  "a loop under go.blocking": (calls) => go.blocking(napForever, calls),
  "a loop of opaque calls": (calls) =>
    go(() => {
      for (;;) pbkdf2Sync("a", `${calls[0]++}`, 50_000, 32, "sha256");
    }),
  "a loop of blocking calls under a constructor": (calls) =>
    go(() => {
      new (class {
        constructor() {
          napForever(calls);
        }
      })();
    }),
};

async function guarded(log, wait) {
  try {
    await log.send("began");
    await wait();
    await log.send("continued");
  } finally {
    await sleep(2);
    for (let i = 0; i < 1000; i++) await { i };
    await log.send("cleaned up");
  }
}

describe("cancel stops", () => {
  for (const [title, wait] of Object.entries(WAITS)) {
    test(`${title}, and the task rejects after its finally`, options, async () => {
      const log = chan(8);
      const task = go(guarded, log, wait);
      assert.equal(await log.recv(), "began");
      await sleep(30);
      task.cancel();
      await assert.rejects(task, aborted);
      assert.deepEqual(await drain(log), ["cleaned up"]);
    });
  }

  test("a goroutine that has not started, which then never does", options, async () => {
    const ran = shared(Int32Array, 1);
    const task = go.with({ signal: AbortSignal.abort("too late") })(() => ran.fill(1));
    await assert.rejects(task, (reason) => reason === "too late");
    assert.equal(ran[0], 0);
  });

  test("as many endless loops as there are Ps, beside which a short task ran", options, async () => {
    const loops = Array.from({ length: maxProcs() }, () => go(spin));
    assert.equal(await go(() => "short"), "short");
    for (const loop of loops) loop.cancel();
    for (const loop of loops) await assert.rejects(loop, aborted);
  });

  test("opaque code when it returns", options, async () => {
    const started = chan(1);
    const task = go(() => started.trySend(0) && pbkdf2Sync("a", "b", 1_500_000, 32, "sha256"));
    await started.recv();
    task.cancel();
    await assert.rejects(task, aborted);
  });

  for (const [title, start] of Object.entries(SLOW_LOOPS)) {
    test(`${title}, after the call that it is in`, options, async () => {
      const calls = shared(Int32Array, 2);
      const task = start(calls);
      while (calls[0] < 5) await sleep(5);
      task.cancel();
      const before = calls[0];
      await assert.rejects(task, aborted);
      // One more may have got past the loop's check already.
      assert.ok(calls[0] - before <= 1, `${calls[0] - before} more calls began`);
    });
  }

  test("a child, from a goroutine", options, async () => {
    const outcome = await go(async () => {
      const child = go(spin);
      await sleep(20);
      child.cancel(new RangeError("enough"));
      try {
        return await child;
      } catch (error) {
        return error.message;
      }
    });
    assert.equal(outcome, "enough");
  });
});

test("a task that holds a file and a lock releases both", options, async () => {
  const [lock, log] = [chan(1), chan(4)];
  const task = go(async () => {
    await lock.send(0);
    const file = await open(import.meta.filename);
    try {
      await log.send("holding");
      spin();
    } finally {
      await file.close();
      await lock.recv();
      await log.send(file.fd);
    }
  });
  await log.recv();
  task.cancel();
  await assert.rejects(task, aborted);
  assert.deepEqual([await log.recv(), lock.length], [-1, 0]);
});

test("the finally of a native async function runs before the task rejects", options, async () => {
  const log = chan(4);
  const task = go(() => new Secretive(log).wait(() => log.trySend("began") && chan().recv()));
  await log.recv();
  task.cancel();
  await assert.rejects(task, aborted);
  assert.deepEqual(await drain(log), ["inner"]);
});

test("a catch sees the reason, and cannot swallow it", options, async () => {
  const log = chan(4);
  const reason = new RangeError("enough");
  const task = go(async () => {
    for (;;) {
      try {
        await log.send("waiting");
        await chan().recv();
      } catch (error) {
        log.trySend(`${error.name}: ${error.message}`);
      }
    }
  });
  await log.recv();
  task.cancel(reason);
  await assert.rejects(task, (error) => error === reason);
  assert.deepEqual(await drain(log), ["RangeError: enough"]);
});

test("an error from a finally is not hidden by the cancellation", options, async () => {
  const started = chan();
  const fail = () => {
    throw new RangeError("cleanup failed");
  };
  const task = go(async () => {
    try {
      await started.send(0);
      spin();
    } finally {
      fail();
    }
  });
  await started.recv();
  task.cancel();
  await assert.rejects(task, /cleanup failed/);
});

test("a task that has ended keeps its result", options, async () => {
  const task = go(() => 7);
  await task;
  task.cancel();
  assert.equal(await task, 7);
});

test("a timeout cancels with a TimeoutError, and a signal with its reason", options, async () => {
  await assert.rejects(go.with({ timeout: 20 })(spin), { name: "TimeoutError" });
  const controller = new AbortController();
  const tasks = Array.from({ length: 50 }, () => go.with({ signal: controller.signal })(sleep, 1e6));
  controller.abort("stop");
  assert.deepEqual(new Set((await Promise.allSettled(tasks)).map(({ reason }) => reason)), new Set(["stop"]));
  assert.equal(
    await go(() =>
      go
        .with({ timeout: 20 })(spin)
        .catch((error) => error.name),
    ),
    "TimeoutError",
  );
});

test("cancelling receivers at random moments loses and repeats no value", options, async () => {
  const [source, sink] = [chan(), chan(100_000)];
  const producer = go(async () => {
    for (let i = 0; i < 20_000; i++) await source.send(i);
    source.close();
  });
  let isOpen = true;
  producer.then(() => {
    isOpen = false;
  });
  const consume = async (viaSelect) => {
    // However late main is, it takes many rounds to get through the values.
    for (let taken = 0; taken < 1000; taken++) {
      const value = viaSelect ? (await select({ source })).value : await source.recv();
      if (value === undefined) return;
      sink.trySend(value);
      if (value % 50 === 0) await sleep(1);
    }
    await chan().recv();
  };
  let cancelled = 0;
  for (let round = 0; isOpen; round++) {
    const tasks = [go(consume, false), go(consume, true)];
    await sleep(round % 3);
    for (const task of tasks) task.cancel();
    cancelled += (await Promise.allSettled(tasks)).filter(({ status }) => status === "rejected").length;
  }
  const values = (await drain(sink)).sort((a, b) => a - b);
  assert.deepEqual(
    values,
    Array.from({ length: 20_000 }, (_, i) => i),
  );
  assert.ok(cancelled > 10);
});

test("an aborted send, receive or sleep has no effect", options, async () => {
  const channel = chan();
  const attempt = async () => {
    const controller = new AbortController();
    const { signal } = controller;
    const other = chan();
    const waits = [channel.recv({ signal }), other.send(1, { signal }), sleep(1e6, { signal })];
    controller.abort("stop");
    const reasons = (await Promise.allSettled(waits)).map(({ reason }) => reason);
    return [...reasons, channel.trySend(1), (await select({ other, nothing: after(0) })).key];
  };
  const expected = ["stop", "stop", "stop", false, "nothing"];
  assert.deepEqual([await attempt(), await go(attempt)], [expected, expected]);
});

test("bad options are refused by name", () => {
  assert.throws(() => go.with({ signal: {} }), /`signal` must be an AbortSignal/);
  assert.throws(() => go.with({ timeout: "1s" }), /`timeout` takes a number/);
});

test("a native async function that never has to wait leaves no immediates behind", options, async () => {
  async function relay(times) {
    const numbers = chan(1);
    for (let i = 0; i < times; i++) {
      await numbers.send(i);
      await numbers.recv();
    }
    return process.getActiveResourcesInfo().filter((type) => type === "Immediate").length;
  }
  const [immediates] = await go(() => Promise.all([relay(1000)]));
  assert.ok(immediates < 10, `${immediates} are pending`);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { chan, go, group, select, shared, sleep, stats } from "gosched";
import { drain, failureOf, fromEveryCaller, limit } from "./support/callers.js";
import { runProject } from "./support/process.js";

async function waitAndCleanUp(log) {
  try {
    await log.send("began");
    await chan().recv();
  } finally {
    await sleep(5);
    await log.send("cleaned up");
  }
}

function fail(message) {
  throw new Error(message);
}

fromEveryCaller("a group runs its body in place, and joins its children", [1, 14, ["late"], true], async () => {
  const log = chan(1);
  let [runs, signal] = [0, undefined];
  const result = await group(async (g) => {
    runs++;
    signal = g.signal;
    g.go(async () => log.send("late", await sleep(10)));
    return (await g.go((n) => 2 * n, 3)) + (await g.go.blocking(() => 4)) + (await g.go.main(() => 4));
  });
  return [runs, result, await drain(log), signal.aborted];
});

fromEveryCaller("the first error cancels the rest, and waits for them", ["first", ["cleaned up"]], async () => {
  const log = chan(2);
  const body = async (g) => {
    g.go(waitAndCleanUp, log);
    await log.recv();
    g.go(fail, "first");
    await select({ aborted: g.signal });
    g.go(fail, "never starts");
    fail("second");
  };
  return [await failureOf(async () => await group(body)), await drain(log)];
});

fromEveryCaller("an error of the body is thrown itself", [true, ["cleaned up"]], async () => {
  const [log, error] = [chan(2), { cannotCross: new WeakMap() }];
  const thrown = await group(async (g) => {
    g.go(waitAndCleanUp, log);
    await log.recv();
    throw error;
  }).catch((thrown) => thrown);
  return [thrown === error, await drain(log)];
});

fromEveryCaller("a limit bounds the children, and arguments are copied at the call", [3, [0, 1, 2]], async () => {
  const active = shared(Int32Array, 2);
  async function work({ id }) {
    const together = Atomics.add(active, 0, 1) + 1;
    if (together >= 3) Atomics.store(active, 1, 1);
    do await sleep(5);
    while (Atomics.load(active, 1) === 0);
    Atomics.sub(active, 0, 1);
    return { id, together };
  }
  const job = { id: 0 };
  const tasks = [];
  await group(
    (g) => {
      for (; job.id < 15; job.id++) tasks.push(g.go(work, job));
    },
    { limit: 3 },
  );
  const results = await Promise.all(tasks);
  return [Math.max(...results.map(({ together }) => together)), results.slice(-3).map(({ id }) => id - 12)];
});

fromEveryCaller("queued children that are cancelled never start", [Array(4).fill("AbortError"), 0, [0]], async () => {
  const [log, proceed] = [chan(5), chan()];
  async function work(id) {
    await log.send(id);
    await proceed.recv();
    return id;
  }
  async function body(g) {
    const [first, ...rest] = [0, 1, 2, 3, 4].map((id) => g.go(work, id));
    for (const task of rest) task.cancel();
    const failures = await Promise.all(rest.map((task) => failureOf(() => task)));
    proceed.close();
    return [failures, await first];
  }
  return [...(await group(body, { limit: 1 })), await drain(log)];
});

fromEveryCaller("children start siblings, under the one limit", [127, 2], async () => {
  const counts = shared(Int32Array, 3);
  async function visit(g, depth) {
    Atomics.add(counts, 0, 1);
    if (Atomics.add(counts, 1, 1) >= 2) counts[2] = 99;
    if (depth > 0) for (let i = 0; i < 2; i++) g.go(visit, g, depth - 1);
    await sleep(0.2);
    Atomics.compareExchange(counts, 2, 0, Atomics.sub(counts, 1, 1) === 2 ? 2 : 0);
  }
  await group((g) => g.go(visit, g, 6), { limit: 2 });
  return [counts[0], counts[2]];
});

fromEveryCaller("an error in a nested group reaches the outer one", ["deep", ["cleaned up"]], async () => {
  const log = chan(2);
  const outer = async (g) => {
    g.go(() => group((inner) => inner.go(waitAndCleanUp, log)));
    await log.recv();
    g.go(() => group(({ go }) => void go(() => void go(fail, "deep"))));
  };
  return [await failureOf(async () => await group(outer)), await drain(log)];
});

for (const [how, start] of Object.entries({
  directly: async (body) => await group(body),
  "through a promise": (body) => Promise.all([group(body)]),
})) {
  test(`cancelling a goroutine that awaits a group ${how} waits for the children`, limit, async () => {
    const log = chan(2);
    const task = go(start, (g) => g.go(waitAndCleanUp, log));
    await log.recv();
    task.cancel();
    await assert.rejects(task, { name: "AbortError" });
    assert.deepEqual(await drain(log), ["cleaned up"]);
    assert.equal(stats().goroutines, 0);
  });
}

fromEveryCaller("timeouts and signals fail a group", ["TimeoutError", "TimeoutError", "early"], async () => {
  const forEver = () => chan().recv();
  return [
    await failureOf(async () => await group((g) => void g.go(forEver), { timeout: 5 })),
    await failureOf(async () => await group((g) => void g.go.with({ timeout: 5 })(forEver))),
    await failureOf(async () => await group(() => fail("ran"), { signal: AbortSignal.abort(new Error("early")) })),
  ];
});

fromEveryCaller("misuse", [...Array(5).fill("ERR_GO_ARGUMENT"), "ERR_GO_CLOSED"], async () => {
  const ended = await group((g) => g);
  const actions = [
    async () => await group(),
    ...[null, { limit: 0 }, { name: 1 }].map((options) => async () => await group(() => {}, options)),
    async () => await group((g) => g.go(1)),
    () => ended.go(() => {}),
  ];
  return Promise.all(actions.map(failureOf));
});

test("aborting a group with 1,000 queued settles them all, with no rejection or warning", limit, async () => {
  const program = `import { chan, go, group } from "gosched";
    async function scenario() {
      const [controller, started, tasks] = [new AbortController(), chan(1001), []];
      const error = await group(async (g) => {
        for (let i = 0; i <= 1000; i++) tasks.push(g.go(async () => chan().recv(await started.send(i))));
        await started.recv();
        controller.abort(new Error("stop"));
      }, { limit: 1, signal: controller.signal }).catch((error) => error);
      await new Promise((resolve) => setTimeout(resolve, 20));
      const outcomes = await Promise.allSettled(tasks);
      return [error.message, started.length, outcomes.filter(({ reason }) => reason === error).length].join(" ");
    }
    console.log(await scenario());
    console.log(await go(scenario));`;
  const { stdout, stderr, code } = await runProject({ "main.js": program });
  assert.deepEqual({ stdout, stderr, code }, { stdout: "stop 0 1001\nstop 0 1001\n", stderr: "", code: 0 });
});

test("a deadlock among the children is reported", limit, async () => {
  const program = `import { chan, group, select } from "gosched";
    await group((g) => g.go((stop) => select({ stop, never: chan() }), g.signal));`;
  assert.match((await runProject({ "main.js": program })).stderr, /ERR_GO_DEADLOCK/);
});

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { basename } from "node:path";
import { PassThrough } from "node:stream";
import { test } from "node:test";
import fc from "fast-check";
import { chan, go, parallel, shared, sleep, stats } from "gosched";
import { WaitGroup } from "gosched/sync";
import { drain, failureOf, fromEveryCaller, limit } from "./support/callers.js";
import { runProject } from "./support/process.js";

function range(length) {
  return Array.from({ length }, (_, i) => i);
}

async function collect(results, into = []) {
  for await (const result of results) into.push(result);
  return into;
}

function* count(state) {
  try {
    for (;;) yield state.pulled++;
  } finally {
    state.isClosed = true;
  }
}

fromEveryCaller("results keep their order, with the index of each item", [true, true, []], async () => {
  const inOrder = (results) => results.length === 30_000 && results.every((result, i) => result === 3 * i);
  const triple = (item, index) => 2 * item + index;
  return [
    inOrder(await parallel(range(30_000), triple).toArray()),
    inOrder(await collect(parallel(range(30_000), triple))),
    await parallel([], triple).toArray(),
  ];
});

fromEveryCaller("without order, results come as they are ready", ["quick", "slow"], async () => {
  const [proceed, results] = [chan(), []];
  const work = async (item) => (item === "slow" ? [item, await proceed.recv()][0] : item);
  for await (const result of parallel(["slow", "quick"], work, { ordered: false })) {
    results.push(result);
    proceed.close();
  }
  return results;
});

fromEveryCaller("a stalled consumer holds an endless input at the limit", { pulled: 4, isClosed: true }, async () => {
  const state = { pulled: 0, isClosed: false };
  for await (const _ of parallel(count(state), (n) => n, { limit: 4 })) {
    await sleep(30);
    break;
  }
  return state;
});

fromEveryCaller("leaving the loop cancels the rest, and waits for them", [1, 2], async () => {
  const [started, log] = [new WaitGroup(), chan(3)];
  started.add(2);
  async function work(n) {
    if (n === 0) return started.wait();
    try {
      started.done();
      for (;;);
    } finally {
      await log.send(n, await sleep(3));
    }
  }
  for await (const _ of parallel([0, 1, 2], work)) break;
  return (await drain(log)).sort();
});

fromEveryCaller("an error comes in its place, and closes the input", ["bad item", 5000, true], async () => {
  const [state, results] = [{ pulled: 0 }, []];
  function check(n) {
    if (n === 5000) throw new Error("bad item");
  }
  return [await failureOf(() => collect(parallel(count(state), check), results)), results.length, state.isClosed];
});

fromEveryCaller("toArray fails without waiting for earlier items", "bad item", () =>
  failureOf(() => parallel([0, 1], (n) => (n ? Promise.reject(new Error("bad item")) : chan().recv())).toArray()),
);

fromEveryCaller("an error of the input comes after its items", ["bad input", [0, 1]], async () => {
  async function* input() {
    yield* [0, 1];
    throw new Error("bad input");
  }
  const results = [];
  const failure = await failureOf(() =>
    collect(
      parallel(input(), (n) => n),
      results,
    ),
  );
  return [failure, results];
});

fromEveryCaller("as many items as the limit can wait for each other", 40, async () => {
  const arrived = new WaitGroup();
  arrived.add(40);
  async function meet(n) {
    if (n < 2000) return 0;
    arrived.done();
    await arrived.wait();
    return 1;
  }
  return (await parallel(range(2040), meet, { limit: 40 }).toArray()).filter(Boolean).length;
});

fromEveryCaller("slow items after tiny ones are spread again", true, async () => {
  const active = shared(Int32Array, 1);
  async function work(n) {
    if (n < 20_000) return 0;
    const together = Atomics.add(active, 0, 1) + 1;
    await sleep(25);
    Atomics.sub(active, 0, 1);
    return together;
  }
  return (await parallel(range(20_030), work).toArray()).some((together) => together >= 4);
});

fromEveryCaller("each item is a copy of its own, made as it is pulled", true, async () => {
  function* reuse() {
    for (const item = { n: 0 }; item.n < 3000; item.n++) yield item;
  }
  const results = await parallel(reuse(), (item) => item.n++).toArray();
  return results.every((result, i) => result === i);
});

fromEveryCaller("a channel as input loses no message when the loop is left", [2, [5]], async () => {
  const input = chan(1);
  await input.send(1);
  let first;
  for await (first of parallel(input, (n) => 2 * n)) break;
  await input.send(5);
  return [first, await drain(input)];
});

fromEveryCaller("leaving the loop stops a `parallel` that is its input", [[5], ["cleaned up"]], async () => {
  const [input, began, log] = [chan(2), chan(1), chan(1)];
  async function firstOnceSecondWaits(n) {
    if (n === 1) return await began.recv();
    try {
      await began.send(n);
      await chan().recv();
    } finally {
      await log.send("cleaned up");
    }
  }
  await input.send(1);
  await input.send(2);
  for await (const _ of parallel(parallel(input, firstOnceSecondWaits), String)) break;
  await input.send(5);
  return [await drain(input), await drain(log)];
});

fromEveryCaller("leaving the loop closes a stream that has gone quiet", [true, ["cancelled"], false], async () => {
  const log = [];
  const stream = new PassThrough({ objectMode: true });
  stream.write(1);
  const web = new ReadableStream({ start: (source) => source.enqueue(1), cancel: () => log.push("cancelled") });
  for (const input of [stream, web]) for await (const _ of parallel(input, String)) break;
  return [stream.destroyed, log, web.locked];
});

fromEveryCaller("a web stream is unlocked at its end or its error", [["1"], false, "torn", false], async () => {
  const whole = new ReadableStream({ pull: (source) => source.close(source.enqueue(1)) });
  const torn = new ReadableStream({ pull: (source) => source.error(new Error("torn")) });
  const values = await parallel(whole, String).toArray();
  return [values, whole.locked, await failureOf(() => parallel(torn, String).toArray()), torn.locked];
});

test("a server can still answer a request that a failed call was reading", limit, async (t) => {
  const server = createServer(async (incoming, response) => {
    response.end(await failureOf(() => parallel(incoming, () => Promise.reject(new Error("bad chunk"))).toArray()));
  }).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const upload = request({ host: "127.0.0.1", port: server.address().port, method: "POST" });
  upload.write("unfinished");
  const [response] = await once(upload, "response");
  assert.equal((await response.toArray()).join(""), "bad chunk");
  upload.destroy();
});

fromEveryCaller("a function that cannot be copied closes the input", ["ERR_GO_CAPTURE", false], async () => {
  const [input, uncopyable] = [new ReadableStream(), new WeakMap()];
  return [await failureOf(() => parallel(input, (item) => uncopyable.has(item)).toArray()), input.locked];
});

fromEveryCaller("leaving the loop waits for a web stream that always has data", true, async () => {
  let isClosed = false;
  const input = new ReadableStream({
    pull: (source) => source.enqueue(0),
    cancel: () => sleep(20).then(() => (isClosed = true)),
  });
  for await (const _ of parallel(input, String)) break;
  return isClosed;
});

fromEveryCaller("a timeout ends a call over a branch of a tee", ["TimeoutError", "TimeoutError"], () => {
  const streams = [new ReadableStream(), new ReadableStream({ pull: (source) => source.enqueue(1e7) })];
  const calls = streams.map((stream) => parallel(stream.tee()[0], (ms) => sleep(ms), { timeout: 50 }));
  return Promise.all(calls.map((call) => failureOf(() => call.toArray())));
});

fromEveryCaller("a call that ends before its first item destroys its stream", ["AbortError", true], async () => {
  const input = new PassThrough();
  return [await failureOf(() => parallel(input, String, { signal: AbortSignal.abort() }).toArray()), input.destroyed];
});

fromEveryCaller("an error from closing the input hides no earlier one", ["item", "item", "closing"], async () => {
  const closing = () => ({
    [Symbol.iterator]: () => ({ next: () => ({ value: 0 }), return: () => Promise.reject(new Error("closing")) }),
  });
  const fail = () => Promise.reject(new Error("item"));
  async function takeFirst(fn) {
    for await (const _ of parallel(closing(), fn)) break;
  }
  return [
    await failureOf(() => parallel(closing(), fail).toArray()),
    await failureOf(() => takeFirst(fail)),
    await failureOf(() => takeFirst(String)),
  ];
});

fromEveryCaller("an endless input gives results with no limit", 0, async () => {
  function* naturals() {
    for (let n = 0; ; n++) yield n;
  }
  for await (const n of parallel(naturals(), async (n) => n, { limit: Number.POSITIVE_INFINITY })) return n;
});

fromEveryCaller("it nests, and takes functions of packages", [[0, 45, 90], "ba7816bf", "function"], async () => {
  async function sumOfMultiples(factor) {
    return (await parallel(range(10), (n) => factor * n).toArray()).reduce((a, b) => a + b);
  }
  const [hash] = await parallel(["abc"], (text) => createHash("sha256").update(text).digest("hex")).toArray();
  const [back] = await parallel([basename], (fn) => fn).toArray();
  assert.deepEqual(await parallel(["7", "7"], Number).toArray(), [7, 7]);
  return [await parallel(range(3), sumOfMultiples).toArray(), hash.slice(0, 8), typeof back];
});

test("tiny items share goroutines, and what the function captures is copied once", limit, async () => {
  const table = new Float64Array(1e6).fill(1);
  const before = stats().bytesCopied;
  const results = await parallel(range(200_000), (n) => table[n]).toArray();
  assert.equal(results.length, 200_000);
  assert.ok(stats().bytesCopied - before < 1.2 * table.byteLength);
});

test("cancelling the caller cancels the items, and waits for them", limit, async () => {
  const log = chan(2);
  async function work() {
    try {
      await chan().recv(await log.send("began"));
    } finally {
      await log.send("cleaned up", await sleep(5));
    }
  }
  for (const consume of [(results) => results.toArray(), collect]) {
    const task = go(() => consume(parallel([1], work)));
    await log.recv();
    task.cancel();
    await assert.rejects(task, { name: "AbortError" });
    assert.equal(log.length, 1);
    await log.recv();
  }
});

fromEveryCaller("a timeout ends an endless run of tiny items", ["TimeoutError", true], async () => {
  const state = { pulled: 0 };
  const failure = await failureOf(async () => {
    for await (const _ of parallel(count(state), (n) => n, { timeout: 30 }));
  });
  return [failure, state.isClosed];
});

test("any mix of items, inputs and options gives what map gives", limit, async () => {
  const item = fc.record({ value: fc.jsonValue({ maxDepth: 1 }), waits: fc.nat(15).map((n) => n === 0) });
  const options = fc.record({ limit: fc.integer({ min: 1, max: 50 }), ordered: fc.boolean() }, { requiredKeys: [] });
  const work = ({ value, waits }, index) => (waits ? sleep(0).then(() => [index, value]) : [index, value]);
  async function* slowly(items) {
    for (const each of items) yield each.waits ? sleep(0).then(() => each) : each;
  }
  await fc.assert(
    fc.asyncProperty(
      fc.array(item, { maxLength: 200, size: "max" }),
      options,
      fc.boolean(),
      async (items, o, isAsync) => {
        const results = await collect(parallel(isAsync ? slowly(items) : items, work, o));
        if (o.ordered === false) results.sort((a, b) => a[0] - b[0]);
        assert.deepEqual(
          results,
          items.map(({ value }, index) => [index, value]),
        );
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});

fromEveryCaller("misuse", [...Array(6).fill("ERR_GO_ARGUMENT"), ...Array(2).fill("ERR_GO_UNSENDABLE")], () =>
  Promise.all(
    [
      () => parallel(5, String),
      () => parallel([]),
      async () => await parallel([1], String),
      () => parallel([], String, { concurrency: 2 }).toArray(),
      () => parallel([], String, { limit: -1 }),
      () => parallel([], String, { ordered: "no" }),
      () => parallel([1, new WeakMap()], String).toArray(),
      () => parallel([1], () => new WeakMap()).toArray(),
    ].map(failureOf),
  ),
);

test("a call that ends early stops waiting for its ticker", limit, async () => {
  const { stdout, code } = await runProject({
    "main.js": `import { parallel, ticker } from "gosched";
      await parallel(ticker(1e7), String, { timeout: 5 }).toArray().catch((error) => console.log(error.name));`,
  });
  assert.deepEqual([stdout, code], ["TimeoutError\n", 0]);
});

test("items that wait for ever are a deadlock, and an abandoned iterator lets the process end", limit, async () => {
  const start = 'import { chan, parallel } from "gosched";';
  const stuck = await runProject({ "main.js": `${start} await parallel([1], () => chan().recv()).toArray();` });
  assert.match(stuck.stderr, /ERR_GO_DEADLOCK/);
  const unfed = await runProject({ "main.js": `${start} await parallel(chan(), String).toArray();` });
  assert.match(unfed.stderr, /ERR_GO_DEADLOCK/);
  const left = await runProject({
    "main.js": `${start} console.log((await parallel(Array(1e5).keys(), (n) => n + 1)[Symbol.asyncIterator]().next()).value);`,
  });
  assert.deepEqual([left.stdout, left.code], ["1\n", 0]);
});

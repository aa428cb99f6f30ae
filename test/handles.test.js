import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as nodeSleep } from "node:timers/promises";
import { after, chan, currentSignal, go, select, sleep, stats, trySelect } from "gosched";
import { failureOf, fromEveryCaller, limit } from "./support/callers.js";
import { allParked } from "./support/parking.js";
import { runProject } from "./support/process.js";

async function run(program) {
  const imports = 'import { chan, go, select, shutdown, sleep, ticker } from "gosched";';
  const { stdout, stderr, code } = await runProject({ "main.js": `${imports}\n${program}` }, { timeout: 12_000 });
  return `${stdout}${stderr}exit ${code}`;
}

fromEveryCaller(
  "a task crosses in an argument, a capture and a message, to copies of its own",
  [2, 2, 2, 1],
  async () => {
    const [proceed, mail] = [chan(), chan(1)];
    const task = go(async () => ({ n: 1, waited: await proceed.recv() }));
    const bump = async (other) => ++(await other).n;
    await mail.send({ task });
    const others = [go(bump, task), go(() => bump(task)), go(async () => bump((await mail.recv()).task))];
    await sleep(10);
    proceed.close();
    return [...(await Promise.all(others)), (await task).n];
  },
);

fromEveryCaller("so does one that has settled", [7, "broken"], async () => {
  const [good, bad] = [go(() => 7), go(() => Promise.reject(new Error("broken")))];
  await Promise.allSettled([good, bad]);
  return [await go(() => good), await go(() => failureOf(() => bad))];
});

test("a task from go() comes back as itself, to main and to a goroutine", limit, async () => {
  async function comesBack() {
    const task = go(() => 7);
    return (await go(() => [task]))[0] === task;
  }
  assert.deepEqual([await comesBack(), await go(comesBack)], [true, true]);
});

fromEveryCaller("a task that is awaited already can still be sent", [7, 7], async () => {
  const task = go(async () => [7, await sleep(20)][0]);
  const other = nodeSleep(1).then(() => go(() => task));
  return [await task.then((value) => value), await other];
});

fromEveryCaller("any holder can cancel a task, and all get the reason", ["stop", "stop", "stop"], async () => {
  const task = go(() => {
    for (;;);
  });
  const waiters = [go(failureOf, () => task), go(failureOf, async () => await task)];
  await go(() => task.cancel(new Error("stop")));
  return [...(await Promise.all(waiters)), await failureOf(() => task)];
});

fromEveryCaller("cancelling a waiter leaves the task running", ["AbortError", 7], async () => {
  const result = chan();
  const task = go(async () => await result.recv());
  const waiter = go(async () => await task);
  await sleep(10);
  waiter.cancel();
  const failure = await failureOf(() => waiter);
  await result.send(7);
  return [failure, await task];
});

fromEveryCaller("a task is a select case", [undefined, "timeout", 7, 7, "broken"], async () => {
  const result = chan(1);
  const task = go(async () => await result.recv());
  const seen = [trySelect({ task }), (await select({ task, timeout: after(2) })).key];
  await result.send(7);
  seen.push((await select({ task, never: chan() })).value, await task);
  return [...seen, await failureOf(async () => await select({ bad: go(() => Promise.reject(new Error("broken"))) }))];
});

fromEveryCaller("a signal is a select case", [undefined, "signal", true], async () => {
  const controller = new AbortController();
  const { signal } = controller;
  const early = trySelect({ signal });
  setTimeout(() => controller.abort(new WeakMap()), 5);
  const { key, value } = await select({ signal, never: chan() });
  return [early, key, value === signal.reason];
});

const LISTENERS = [
  async (signal) => (await select({ signal })).value.message,
  (signal) => failureOf(() => chan().recv({ signal })),
  (signal) => nodeSleep(1e6, 0, { signal }).catch((error) => error.cause.message),
  (signal) => (signal.aborted ? signal.reason.message : once(signal, "abort").then(() => signal.reason.message)),
  (signal) => failureOf(() => go.with({ signal: AbortSignal.any([signal]) })(() => chan().recv())),
];

fromEveryCaller("a signal aborts on every thread, whatever listens to it", Array(10).fill("stop"), async () => {
  const controller = new AbortController();
  const tasks = LISTENERS.flatMap((listen) => [go(listen, controller.signal), go.blocking(listen, controller.signal)]);
  await sleep(150);
  controller.abort(new Error("stop"));
  return Promise.all(tasks);
});

test("a loop that never waits sees the abort, and the signal keeps its identity", limit, async () => {
  const [controller, started] = [new AbortController(), chan(1)];
  const task = go(async (signal) => {
    started.trySend();
    while (!signal.aborted);
    return [signal, signal instanceof AbortSignal, await failureOf(() => signal.throwIfAborted())];
  }, controller.signal);
  await started.recv();
  controller.abort({ cannotCross: new WeakMap() });
  const [signal, ...rest] = await task;
  assert.equal(signal, controller.signal);
  assert.deepEqual(rest, [true, "AbortError"]);
  assert.equal(await go((early) => early.reason, AbortSignal.abort(7)), 7);
});

test("currentSignal carries a cancellation to another goroutine", limit, async () => {
  const log = chan(2);
  const { goroutines } = stats();
  const parent = go(async () => {
    const signal = currentSignal();
    await go.blocking(async () => log.send((await select({ signal }, await log.send("began"))).key));
  });
  await log.recv();
  parent.cancel();
  assert.equal(await log.recv(), "signal");
  // The next test counts pinned goroutines.
  while (stats().goroutines > goroutines) await sleep(1);
});

test("a goroutine in a select is not pinned, and can be cancelled at any moment", limit, async () => {
  const [ball, never] = [chan(), chan()];
  async function play(a, b) {
    for (;;) await select({ in: a, out: a.sending(1), never: b, later: after(0.05) });
  }
  await allParked();
  const before = stats().pinned;
  const idle = go(async () => void (await select({ never, later: after(1e6) })));
  await allParked();
  assert.equal(stats().pinned, before);
  idle.cancel();
  for (let round = 0; round < 100; round++) {
    const players = [go(play, ball, never), go(play, ball, never), go(play, ball, never)];
    await sleep(round % 2);
    for (const player of players) player.cancel();
    for (const player of players) await assert.rejects(player, { name: "AbortError" });
  }
  assert.deepEqual([ball.trySend(1), never.trySend(1)], [false, false]);
});

test("a failure is left to whoever was sent the task", limit, async () => {
  const program = `const kept = chan(2);
    const fail = () => Promise.reject(new Error("broken"));
    await kept.send([go(fail)]);
    await go(async () => { await kept.send([go(fail)]); await sleep(20); });
    await sleep(20);
    for (let i = 0; i < 2; i++) await (await kept.recv())[0].catch((error) => console.log(error.message));`;
  assert.equal(await run(program), "broken\nbroken\nexit 0");
});

test("a wait that a signal can end is no deadlock, on any thread", limit, async () => {
  const program = `const nameOf = (error) => error.name;
    console.log(await go(async (signal) => (await select({ signal })).value.name, AbortSignal.timeout(300)));
    console.log(await go(() => chan().recv({ signal: AbortSignal.timeout(200) })).catch(nameOf));
    await go.with({ name: "idler", timeout: 5 })(() => chan().recv()).catch((error) => console.log(error.message));`;
  assert.equal(await run(program), 'TimeoutError\nTimeoutError\nThe goroutine "idler" did not end within 5 ms\nexit 0');
});

test("neither a live signal nor a stopped ticker holds the process, or a shutdown", limit, async () => {
  const program = `const { signal } = new AbortController();
    const ticks = ticker(1e7);
    go(async () => { for await (const _ of ticks); });
    globalThis.kept = await go(() => [signal.aborted, new AbortController().signal]);
    ticks.stop();`;
  assert.equal(await run(program), "exit 0");
  assert.equal(await run(`${program} await shutdown({ timeout: 8000 });`), "exit 0");
});

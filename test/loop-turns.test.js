import assert from "node:assert/strict";
import { test } from "node:test";
import { after, chan, go, group, select, sleep, ticker, trySelect } from "gosched";
import { Mutex, WaitGroup } from "gosched/sync";
import { drain, failureOf, fromEveryCaller, limit } from "./support/callers.js";
import { runProject } from "./support/process.js";

/** A starved event loop would starve the test's own timeout too. */
function patience() {
  const end = Date.now() + 20_000;
  return () => Date.now() < end;
}

function work(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

async function answerSoon() {
  await sleep(20);
  return 42;
}

fromEveryCaller("a task ends beside a case that is always ready", [42, 42, 42], async () => {
  const [closed, ticks, isPatient] = [chan(), ticker(1), patience()];
  closed.close();
  const answers = [];
  for (const ready of [closed, ticks, after(0)]) {
    const task = go(answerSoon);
    let selected;
    do {
      work(2);
      selected = await select({ task, ready });
    } while (selected.key !== "task" && isPatient());
    answers.push(selected.value);
  }
  return answers;
});

fromEveryCaller("a timer fires beside a loop over a channel that is never empty", true, async () => {
  const [channel, isPatient] = [chan(1), patience()];
  let hasFired = false;
  setTimeout(() => (hasFired = true), 20);
  channel.trySend(0);
  for await (const value of channel) {
    if (hasFired || !isPatient()) return hasFired;
    channel.trySend(value);
  }
});

fromEveryCaller("a group's failure ends a loop that is slower than its ticker", ["child", true], async () => {
  const isPatient = patience();
  const failure = await failureOf(() =>
    group(async (g) => {
      g.go(() => Promise.reject(new Error("child")));
      for await (const _ of ticker(1)) {
        if (!isPatient()) break;
        work(2);
      }
    }),
  );
  return [failure, isPatient()];
});

test("results that wait for a turn keep their order, and outlast an abort", limit, async () => {
  const [channel, controller, seen] = [chan(1), new AbortController(), []];
  const values = Array.from({ length: 21 }, (_, index) => index);
  const receive = () => channel.recv({ signal: controller.signal }).then((value) => seen.push(value));
  const receives = [];
  for (const value of values.slice(0, -1)) {
    channel.trySend(value);
    receives.push(receive());
    work(12);
  }
  receives.push(receive());
  channel.trySend(values.at(-1));
  controller.abort();
  await Promise.all(receives);
  assert.deepEqual([seen, await drain(channel)], [values, []]);
});

test("main can poll a task, alone or beside a case that is always ready", limit, () => {
  const [channel, isPatient] = [chan(1), patience()];
  for (const ready of [undefined, channel]) {
    const task = go(answerSoon);
    let selected;
    while (selected?.key !== "task" && isPatient()) {
      channel.trySend(0);
      selected = trySelect({ task, ready });
    }
    assert.deepEqual(selected, { key: "task", ok: true, value: 42 });
  }
});

for (const [name, step] of Object.entries({
  "go.main": () => go.main(() => {}),
  "mutex.run": () => new Mutex().run(() => {}),
  "mutex.lock": () => new Mutex().lock(),
  "waitGroup.wait": () => new WaitGroup().wait(),
})) {
  test(`a timer fires on main beside a loop of ${name}`, limit, async () => {
    const isPatient = patience();
    let hasFired = false;
    setTimeout(() => (hasFired = true), 20);
    while (!hasFired && isPatient()) await step();
    assert.ok(hasFired);
  });
}

const LATE_WAKES = {
  "an operation": "gate.recv()",
  "a task": "go(() => gate.recv())",
  "a task that is a promise": "Promise.resolve().then(() => go(() => gate.recv()))",
  "a parallel": "parallel([gate], (held) => held.recv()).toArray()",
};

/** `setUp` defines `waiter`, and leaves the only P idle. */
async function assertFiresBesideHog(setUp) {
  const main = `
    import { once } from "node:events";
    import { chan, go, parallel, sleep } from "gosched";
    ${setUp}
    const hog = go(() => { for (;;); });
    console.log(await waiter);
    hog.cancel();`;
  const { stdout, code } = await runProject({ "main.js": main }, { env: { GOMAXPROCS: "1" }, timeout: 20_000 });
  assert.deepEqual([stdout, code], ["fired\n", 0]);
}

for (const [name, wait] of Object.entries(LATE_WAKES)) {
  test(`a timer fires beside an endless goroutine, if ${name} woke an idle thread to set it`, limit, () =>
    assertFiresBesideHog(`
      const gate = chan();
      const waiter = go(() => ${wait}.then(() => sleep(400)).then(() => "fired"));
      await sleep(700);
      await gate.send(1);
      await sleep(150);`),
  );
}

const UNREFERENCED_WAITS = {
  "AbortSignal.timeout": 'once(AbortSignal.timeout(700), "abort")',
  "a timer that an unreferenced one has set":
    "new Promise((fire) => setTimeout(() => setTimeout(fire, 600), 100).unref())",
};

for (const [name, wait] of Object.entries(UNREFERENCED_WAITS)) {
  test(`${name} fires beside an endless goroutine`, limit, () =>
    assertFiresBesideHog(`
      const started = chan();
      const waiter = go(async () => {
        await Promise.all([${wait}, started.send()]);
        return "fired";
      });
      await started.recv();
      await sleep(300);`),
  );
}

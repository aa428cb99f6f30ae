import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runProject } from "./support/process.js";

const PRELUDE = `import { createHash } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { configure, go, shared, sleep, stats } from "gosched";
const gate = shared(Int32Array, 1);
const started = shared(Int32Array, 1);
const open = () => { Atomics.store(gate, 0, 1); Atomics.notify(gate, 0); };
const until = async (holds) => { while (!holds()) await delay(5); };
/** Holds its thread, since it has used Node, until the gate opens. */
function hold(isBrief) {
  createHash("md5");
  if (isBrief) return "served";
  Atomics.add(started, 0, 1);
  while (Atomics.load(gate, 0) === 0);
}
`;

/** The long goroutines end only after the short one, so a stall is a timeout. */
async function assertPrints(procs, source, expected) {
  const { stdout, stderr } = await runProject({ "app.js": PRELUDE + source }, { env: { GOMAXPROCS: `${procs}` } });
  assert.equal(stdout, `${expected}\n`, stderr);
}

describe("a short task does not wait behind long ones", { timeout: 60_000 }, () => {
  test("of the same function", () =>
    assertPrints(
      2,
      `for (let i = 0; i < 12; i++) go(hold, false);
      await until(() => Atomics.load(started, 0) >= 3);
      await delay(20);
      console.log(await go(hold, true), Atomics.load(started, 0) < 12);
      open();`,
      "served true",
    ));

  test("that hold more threads than may compute", () =>
    assertPrints(
      1,
      `for (let i = 0; i < 8; i++) go(async () => { await sleep(1); hold(false); });
      await until(() => Atomics.load(started, 0) === 8);
      console.log(await go(() => "served"));
      open();`,
      "served",
    ));

  test("and long ones that wait for each other all start", () =>
    assertPrints(
      1,
      `for (let i = 0; i < 7; i++) go(hold, false);
      await until(() => Atomics.load(started, 0) === 7);
      open();
      console.log("met");`,
      "met",
    ));
});

describe("a goroutine that waits for a spare thread", { timeout: 60_000 }, () => {
  test("can be cancelled", () =>
    assertPrints(
      1,
      `configure({ maxThreads: 2 });
      const block = () => { Atomics.add(started, 0, 1); Atomics.wait(gate, 0, 0); };
      go.blocking(block);
      await until(() => Atomics.load(started, 0) === 1);
      console.log(await go.with({ timeout: 20 }).blocking(block).catch((error) => error.name), started[0]);
      open();`,
      "TimeoutError 1",
    ));
});

describe("what only main can do", { timeout: 60_000 }, () => {
  test("is refused to the project's code, with the fix", () =>
    assertPrints(
      1,
      `const fixOf = (fn) => go(fn).catch((error) => error.code + " " + error.message.includes("go.main"));
      console.log(await fixOf(() => process.stdin.read()), await fixOf(() => void process.once("SIGINT", () => {})));`,
      "ERR_GO_UNSUPPORTED true ERR_GO_UNSUPPORTED true",
    ));
});

describe("a deadlock", { timeout: 60_000 }, () => {
  test("is not reported for the loser of a race", () =>
    assertPrints(
      1,
      `import { chan } from "gosched";
      const winner = await Promise.race([go(() => chan().recv()), delay(20, "gave up")]);
      process.on("exit", (code) => console.log(winner, code));`,
      "gave up 0",
    ));

  test("rejects each wait of main that nothing can end", () =>
    assertPrints(
      1,
      `import { chan } from "gosched";
      const codeOf = (promise) => promise.catch((error) => error.code);
      console.log(await codeOf(go(() => chan().recv())), await codeOf(chan().recv()), await go(() => "usable"));`,
      "ERR_GO_DEADLOCK ERR_GO_DEADLOCK usable",
    ));
});

describe("a goroutine that was woken in a rapid exchange", { timeout: 60_000 }, () => {
  const waits = {
    computes: "while (Atomics.load(gate, 0) === 0);",
    blocks: "Atomics.wait(gate, 0, 0);",
  };
  for (const [verb, wait] of Object.entries(waits)) {
    test(`runs although its waker then ${verb}`, () =>
      assertPrints(
        2,
        `import { chan, gosched } from "gosched";
        async function echo(ping, pong) {
          for await (const n of ping) if (n < 0) open(); else await pong.send(n);
        }
        async function rally() {
          const [ping, pong] = [chan(), chan()];
          go(echo, ping, pong);
          for (let n = 0; n < 200000; n++) { await ping.send(n); await pong.recv(); }
          while (!ping.trySend(-1)) await gosched();
          ${wait}
          return "woken";
        }
        console.log(await go(rally));`,
        "woken",
      ));
  }
});

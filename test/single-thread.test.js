import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runProject } from "./support/process.js";

const IMPORTS = 'import { chan, configure, go, maxProcs, shared, shutdown, sleep, stats } from "gosched";\n';

function run(procs, source, files = {}) {
  return runProject({ "app.js": IMPORTS + source, ...files }, { env: { GOMAXPROCS: `${procs}` }, timeout: 15_000 });
}

/** The program must print the same with real threads. */
async function assertPrints(source, expected) {
  for (const procs of [0, 2]) {
    const { stdout, stderr, code } = await run(procs, source);
    assert.deepEqual({ stdout, code }, { stdout: `${expected}\n`, code: 0 }, `GOMAXPROCS=${procs}: ${stderr}`);
  }
}

describe("GOMAXPROCS=0", { timeout: 60_000, concurrency: 2 }, () => {
  test("runs every kind of goroutine on the main thread", async () => {
    const { stdout, stderr } = await run(
      0,
      `import { isMainThread } from "node:worker_threads";
      import { execSync } from "node:child_process";
      const where = () => isMainThread;
      const stuck = () => (execSync("sleep 0.05"), isMainThread);
      const places = [await go(where), await go.blocking(where), await go(() => go(where))];
      for (let i = 0; i < 3; i++) places.push(await go(stuck));
      console.log(places.join(), maxProcs(), maxProcs(4), stats().threads);`,
    );
    assert.equal(stdout, "true,true,true,true,true,true 1 1 1\n", stderr);
  });

  test("can be chosen with configure", async () => {
    const { stdout, stderr } = await run(
      2,
      `import { isMainThread } from "node:worker_threads";
      configure({ maxProcs: 0 });
      console.log(await go(() => isMainThread));`,
    );
    assert.equal(stdout, "true\n", stderr);
  });

  test("copies and refuses as threads do", () =>
    assertPrints(
      `import { createServer } from "node:net";
      class Point { #x = 1; get x() { return this.#x; } }
      const table = [1];
      const server = createServer();
      const numbers = [3, 1, 2];
      const counts = shared(Int32Array, 1);
      const codeOf = async (start) => { try { await start(); } catch (error) { return error.code; } };
      console.log(
        (await go((list) => list.sort(), numbers)).join(""), numbers.join(""),
        (await go((point) => point, new Point())).x, (await go(() => new Point())) instanceof Point,
        await go((view) => ++view[0], counts), counts[0],
        await codeOf(() => go(() => table.push(2))), await codeOf(() => go(() => server.address())),
        await codeOf(() => go((value) => value, new WeakMap())), table.length);`,
      "123 312 1 true 1 1 ERR_GO_CAPTURE ERR_GO_CAPTURE ERR_GO_UNSENDABLE 1",
    ));

  test("has channels, timers and I/O, and exits by itself after an unawaited goroutine", () =>
    assertPrints(
      `import { readFile } from "node:fs/promises";
      const words = chan();
      go(async () => { for (const word of ["a", "b"]) { await sleep(2); await words.send(word); } words.close(); });
      let text = "";
      for await (const word of words) text += word;
      go(async () => { await sleep(20); console.log(text, (await readFile("package.json")).length > 0); });`,
      "ab true",
    ));

  test("preempts and cancels an endless loop, so that main's timers still fire", () =>
    assertPrints(
      `const task = go.with({ timeout: 50 })(async () => {
        (async () => { await sleep(1e6); })();
        await sleep(1e6);
      });
      console.log(await task.catch((error) => error.name),
        await go.with({ timeout: 50 })(() => { for (;;); }).catch((error) => error.name));`,
      "TimeoutError TimeoutError",
    ));

  test("starts again after a shutdown", () =>
    assertPrints(
      `const parked = go(() => sleep(1e6)).catch((error) => error.name);
      await shutdown();
      console.log(await parked, stats().threads, await go(() => 2));`,
      "AbortError 0 2",
    ));

  test("reports a deadlock", async () => {
    const { stderr, code } = await run(0, "await go(() => chan().recv());");
    assert.match(stderr, /ERR_GO_DEADLOCK/);
    assert.equal(code, 1);
  });

  test("gives goroutines the program's own mocks", async () => {
    const { stdout, stderr } = await run(
      0,
      `import { mock } from "node:test";
      import library from "library";
      const send = mock.fn(() => "sent");
      mock.method(library, "load", () => "mocked");
      console.log(await go(() => send(1) + " " + library.load()), send.mock.callCount());`,
      { "node_modules/library/index.js": 'exports.load = () => "real";' },
    );
    assert.equal(stdout, "sent mocked 1\n", stderr);
  });
});

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runProject } from "./support/process.js";

const IMPORTS =
  'import { chan, go, perThread, shutdown, sleep, stats } from "gosched";\nimport { Cond, Mutex } from "gosched/sync";\n';

for (const GOMAXPROCS of ["0", "2"]) {
  async function prints(program, expected) {
    const { stdout, stderr, code } = await runProject({ "main.js": IMPORTS + program }, { env: { GOMAXPROCS } });
    assert.deepEqual([stdout, stderr, code], [expected, "", 0]);
  }

  describe(`shutdown with GOMAXPROCS=${GOMAXPROCS}`, { timeout: 120_000 }, () => {
    test("can be asked for through go.main", () =>
      prints(
        `async function stop() { await shutdown(); console.log("threads", stats().threads); }
        await go(async () => { await go.main(stop); }).catch((error) => console.log(error.name));`,
        "AbortError\nthreads 0\n",
      ));

    test("waits for a go.main call that has begun", () =>
      prints(
        `const began = chan();
        async function save() { await began.send(); await sleep(200); console.log("saved"); }
        go(async () => { await go.main(save); });
        await began.recv();
        await shutdown();
        console.log("down");`,
        "saved\ndown\n",
      ));

    test("lets a disposer end its value's own wait", () =>
      prints(
        `async function print(lines) { for await (const line of lines) console.log(line); console.log("closed"); }
        const log = perThread(() => { const lines = chan(); print(lines); return lines; }, (lines) => lines.close());
        await go(async () => { await log.get().send("line"); });
        await shutdown();
        console.log("down");`,
        "line\nclosed\ndown\n",
      ));

    test("ends the wait of a callback, and runs its cleanup", () =>
      prints(
        `const began = chan(1);
        async function listen() {
          const message = chan().recv();
          began.trySend(true);
          try { await message; } finally { console.log("cleanup"); }
        }
        await go(() => void setTimeout(listen));
        await began.recv();
        await shutdown();
        console.log("down");`,
        "cleanup\ndown\n",
      ));

    test("waits for a send that a disposer has left behind", () =>
      prints(
        `const totals = chan();
        const count = perThread(() => 7, (total) => void totals.send(total));
        await go(() => count.get());
        const down = shutdown();
        await sleep(200);
        console.log(await totals.recv());
        await down;`,
        "7\n",
      ));

    test("lets a callback that waits on a Cond lock its mutex again", () =>
      prints(
        `const [mutex, began] = [new Mutex(), chan(1)];
        const cond = new Cond(mutex);
        await go(() => void setTimeout(() => mutex.run(() => { began.trySend(true); return cond.wait(); })));
        await began.recv();
        await mutex.lock();
        const down = shutdown();
        await sleep(200);
        console.log(mutex.tryLock());
        mutex.unlock();
        await down;
        console.log(mutex.tryLock());`,
        "false\ntrue\n",
      ));

    test("does not wait for a callback that keeps its event loop turning", () =>
      prints(
        `const began = chan(1);
        async function turn() { began.trySend(true); for (;;) await new Promise((resolve) => setImmediate(resolve)); }
        await go(() => void setTimeout(turn));
        await began.recv();
        await shutdown();
        console.log("down");
        process.exit();`,
        "down\n",
      ));

    test("lets a blocking call that comes meanwhile run", () =>
      prints(
        `for (let round = 0; round < 3; round++) {
          await go(() => {});
          const down = shutdown();
          await null;
          console.log(await go.blocking(() => round));
          await down;
        }`,
        "0\n1\n2\n",
      ));
  });
}

import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { describe, test } from "node:test";
import { isMainThread } from "node:worker_threads";
import { chan, go, sleep } from "../dist/index.js";
import { linesOf } from "./support/lines.js";

const limit = { timeout: 30_000 };

class Client extends EventEmitter {
  rows = [];
  async insert(row) {
    await sleep(1);
    return this.rows.push(row);
  }
}
class Conflict extends Error {}

const client = new Client();
const log = [];
const FIXED = 1;
let count = 0;
let level = 1;

const record = (entry) => log.push(entry);
const save = (
  (target) => (row) =>
    target.insert(row)
)(client);

describe("go.main", limit, () => {
  test("reaches the one real client, which cannot be passed or read", async () => {
    assert.throws(() => go(() => {}, { services: { client } }), { message: /\.services\.client is an instance of/ });
    await assert.rejects(
      go(() => client.insert(0)),
      { code: "ERR_GO_CAPTURE", message: /module-level `client`.*perThread.*"use per-thread".*go\.main/ },
    );
    const insert = async (id) => await go.main(() => client.insert({ id }));
    assert.deepEqual([await go(insert, 1), await go(() => go.main(save, { id: 2 }))], [1, 2]);
    assert.deepEqual(client.rows, [{ id: 1 }, { id: 2 }]);
  });

  test("assigns to module-level variables, which the goroutine does not hold", async () => {
    const gate = chan();
    const work = async () => {
      const bump = () => count++;
      await gate.recv();
      await go.main(bump);
      return go.with({}).main(() => {
        [count] = [count + 10];
      });
    };
    const tasks = [go(work), go(work)];
    count = 100;
    gate.close();
    await Promise.all(tasks);
    assert.equal(count, 122);
  });

  test("cannot assign to a constant, or to what its goroutine reads", async () => {
    await assert.rejects(
      // biome-ignore lint/correctness/noConstAssign: that is the case under test
      go.main(() => FIXED++),
      TypeError,
    );
    await assert.rejects(
      go(async () => level + (await go.main(() => level++))),
      { code: "ERR_GO_CAPTURE", message: /assign to the module-level `level`/ },
    );
  });

  test("calls from one goroutine run in order, before its result arrives", async () => {
    log.length = 0;
    const expected = Array.from({ length: 200 }, (_, index) => index);
    const task = go(() => {
      for (const index of expected) go.main(record, index);
    });
    log.push("start");
    await go(() => go.main(record, "other"));
    await task;
    assert.deepEqual(log.filter(Number.isInteger), expected);
  });

  test("works from main and from a native callback, on copies", async () => {
    const list = [1];
    assert.deepEqual([await go.main((copy) => copy.push(2), list), list], [2, [1]]);
    await assert.rejects(
      go.main(() => list.push(2)),
      { code: "ERR_GO_CAPTURE" },
    );
    const fromTimer = () => new Promise((resolve) => setTimeout(() => resolve(go.main(() => isMainThread))));
    assert.equal(await go(fromTimer), true);
    assert.equal(await go(() => go.main(() => go(() => isMainThread))), false);
  });

  test("errors keep their class, and misuse is explained", async () => {
    const fail = () => go.main(() => Promise.reject(new Conflict())).catch((error) => error instanceof Conflict);
    assert.equal(await go(fail), true);
    await assert.rejects(
      go(() => go.main(() => client)),
      { code: "ERR_GO_UNSENDABLE" },
    );
    assert.throws(() => go.main(1), { code: "ERR_GO_ARGUMENT", message: /go\.main\(\(\) => f\(x\)\)/ });
    assert.throws(() => go.main(client.insert), { code: "ERR_GO_ARGUMENT", message: /uses `this`/ });
  });

  test("a call that is cancelled before it starts never runs", async () => {
    log.length = 0;
    const task = go.main(record, 1);
    task.cancel();
    await assert.rejects(task, { name: "AbortError" });
    await assert.rejects(go.with({ signal: AbortSignal.abort("no") }).main(record, 2), (reason) => reason === "no");
    assert.deepEqual(log, []);
  });
});

describe("go.main in a process", { ...limit, concurrency: 2 }, () => {
  test("threads never load a package that only it uses, and the process waits for it", async () => {
    const lines = await linesOf({
      "app.ts": `import { go as spawn } from "gosched";
        import { setTimeout } from "node:timers/promises";
        import canvas, { draw } from "main-only";
        canvas.setUp();
        spawn(async () => {
          const first = await spawn.main(draw, 1);
          const second = await spawn.main(async () => (await setTimeout(100)) ?? canvas.draw(first));
          spawn.main(() => setTimeout(50).then(() => console.log(second)));
        });`,
      "node_modules/main-only/index.js": `if (!require("node:worker_threads").isMainThread) throw new Error("loaded");
        exports.draw = (n) => n + 1; exports.setUp = () => {};`,
    });
    assert.deepEqual(lines, ["3"]);
  });

  test("from main alone it starts no thread", async () => {
    const lines = await linesOf({
      "app.cjs": `const gosched = require("gosched");
        let n = 1;
        gosched.go.main(() => ++n).then((result) => console.log(result, n, gosched.stats().threads));`,
    });
    assert.deepEqual(lines, ["2 2 0"]);
  });
});

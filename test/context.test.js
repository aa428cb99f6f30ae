import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { createServer } from "node:net";
import { describe, test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { chan, go, gosched, sleep } from "gosched";
import { runProject } from "./support/process.js";

const requests = new AsyncLocalStorage();
const users = new AsyncLocalStorage();

function currentId() {
  return requests.getStore()?.id;
}

function spin(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

describe("AsyncLocalStorage", { timeout: 20_000 }, () => {
  test("a store, the arguments and the place of the call all arrive, for any number of arguments", async () => {
    function fail(...args) {
      throw Object.assign(new Error(), { seen: [currentId(), ...args] });
    }
    for (let count = 0; count <= 6; count++) {
      const args = [1, 0.3, "three", -4, null, 6].slice(0, count);
      const error = await requests.run({ id: count }, () => go(fail, ...args)).catch((thrown) => thrown);
      assert.deepEqual(error.seen, [count, ...args]);
      assert.match(error.stack, /goroutine started \(.*context\.test\.js/);
    }
  });

  test("100 interleaved requests each see their own store, after every kind of wait", async () => {
    const gate = chan();
    async function handle() {
      const seen = [currentId()];
      await gate.recv();
      seen.push(currentId());
      await sleep(1);
      seen.push(currentId());
      await turn();
      seen.push(currentId(), await go(currentId), await new Promise((done) => setTimeout(() => done(currentId()))));
      await gosched();
      return [...seen, currentId()];
    }
    const ids = Array.from({ length: 100 }, (_, id) => id);
    const tasks = ids.map((id) => requests.run({ id }, () => go(handle)));
    const outsiders = ids.map(() => go(handle));
    gate.close();
    assert.deepEqual(
      await Promise.all(tasks),
      ids.map((id) => Array(7).fill(id)),
    );
    assert.deepEqual(
      await Promise.all(outsiders),
      ids.map(() => Array(7).fill(undefined)),
    );
  });

  test("a store survives preemption, and reaches go.blocking", async () => {
    const hog = () => {
      spin(30);
      return currentId();
    };
    const tasks = [1, 2, 3, 4, 5].map((id) => requests.run({ id }, () => (id === 5 ? go.blocking(hog) : go(hog))));
    assert.deepEqual(await Promise.all(tasks), [1, 2, 3, 4, 5]);
  });

  test("run, exit and enterWith work inside a goroutine, and children inherit", async () => {
    const both = () => [currentId(), users.getStore()];
    const seen = await requests.run({ id: 1 }, () =>
      go(async () => {
        const inner = await users.run("ann", async () => {
          await sleep(1);
          return go(both);
        });
        const after = both();
        const outside = requests.exit(both);
        users.enterWith("bob");
        await sleep(1);
        return [inner, after, outside, both(), await go(both)];
      }),
    );
    assert.deepEqual(seen, [
      [1, "ann"],
      [1, undefined],
      [undefined, undefined],
      [1, "bob"],
      [1, "bob"],
    ]);
  });

  test("what one goroutine enters never reaches another", async () => {
    const results = await go(async () => {
      const tasks = [];
      for (let i = 0; i < 200; i++) {
        tasks.push(
          go(async (n) => {
            const before = users.getStore();
            if (n % 2 === 0) users.enterWith(n);
            await gosched();
            return [before, users.getStore()];
          }, i),
        );
      }
      return Promise.all(tasks);
    });
    assert.deepEqual(
      results,
      results.map((_, n) => [undefined, n % 2 === 0 ? n : undefined]),
    );
  });

  test("the same holds for a package's own storage", async () => {
    const { stdout, stderr } = await runProject(
      {
        "app.js": `import { go, sleep } from "gosched";
          import { enter, current } from "tracer";
          const work = async (n) => {
            const before = current();
            if (n % 2) enter(n);
            await sleep(1);
            return before + ":" + current();
          };
          console.log((await Promise.all([1, 2, 3, 4].map((n) => go(work, n)))).join(), await go(work, 0));`,
        "node_modules/tracer/index.js": `const storage = new (require("node:async_hooks").AsyncLocalStorage)();
          exports.enter = (n) => storage.enterWith(n);
          exports.current = () => storage.getStore() ?? "none";`,
      },
      { env: { GOMAXPROCS: "1" } },
    );
    assert.equal(stdout, "none:1,none:none,none:3,none:none none:none\n", stderr);
  });

  test("go.main sees its caller's store, and no other", async () => {
    const both = async () => [currentId(), await go.main(currentId)];
    const tasks = [1, 2].map((id) => requests.run({ id }, () => go(both)));
    assert.deepEqual(await Promise.all([...tasks, go(both)]), [
      [1, 1],
      [2, 2],
      [undefined, undefined],
    ]);
  });

  test("a store is a read-only copy", async () => {
    const change = () => {
      requests.getStore().id = 2;
    };
    await assert.rejects(
      requests.run({ id: 1 }, () => go(change)),
      { code: "ERR_GO_CAPTURE", message: /store of an AsyncLocalStorage/ },
    );
  });

  test("a store that cannot be copied is an error only for a goroutine that asks for it", async () => {
    await users.run("ann", () =>
      requests.run({ id: 1, server: createServer() }, async () => {
        const refusal = { code: "ERR_GO_UNSENDABLE", message: /store of an AsyncLocalStorage.*\.server/ };
        await assert.rejects(go(currentId), refusal);
        await assert.rejects(
          go(() => go(currentId)),
          refusal,
        );
        assert.deepEqual(await go(() => [users.getStore(), requests.run({ id: 2 }, currentId)]), ["ann", 2]);
      }),
    );
  });
});

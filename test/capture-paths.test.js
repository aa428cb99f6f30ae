/** A closure that only reads a path of a variable captures that path. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, test } from "node:test";
import { chan, go, shared, stats } from "../dist/index.js";

/** It cannot cross. */
const live = () => new WeakMap();

function refused(pattern) {
  return (error) => error.code === "ERR_GO_CAPTURE" && pattern.test(error.message);
}

describe("a captured path", { timeout: 20_000 }, () => {
  test("works in an HTTP handler, where the response is refused by name", async () => {
    let refusal;
    const server = createServer(async (req, res) => {
      req.body = { n: 20 };
      try {
        await go(() => res.end());
      } catch (error) {
        refusal = error;
      }
      res.end(await go(() => `${req.body.n + 1} ${req.headers["x-name"]} ${req.url.toUpperCase()}`));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    try {
      const response = await fetch(`http://127.0.0.1:${server.address().port}/a`, { headers: { "x-name": "Ada" } });
      assert.equal(await response.text(), "21 Ada /A");
    } finally {
      server.close().closeAllConnections();
    }
    assert.ok(refused(/`res`, captured by .*capture-paths\.test\.js:\d+.*ServerResponse.*\. \w+/)(refusal), refusal);
  });

  test("works through `this`, and through private fields", async () => {
    class Service {
      pool = live();
      config = { size: 3, log: live() };
      #limits = { most: 4, log: live() };
      #socket = live();
      run() {
        return [go(() => this.config.size), go(() => this.config.size * this.#limits.most), this.#socket];
      }
    }
    assert.deepEqual(await Promise.all(new Service().run().slice(0, 2)), [3, 12]);
  });

  test("copies nothing else", async () => {
    const job = { id: 7, bytes: new Uint8Array(1 << 20), table: new Map([[1, new Uint8Array(1 << 20)]]) };
    const before = stats().bytesCopied;
    assert.equal(await go(() => job.id + job.table.size), 8);
    assert.ok(stats().bytesCopied - before < 1 << 19);
  });

  test("is read at the go, also from a variable that changes", async () => {
    let state = { n: 1, log: live() };
    const task = go(() => state.n);
    state.n = 2;
    state = undefined;
    assert.equal(await task, 1);
  });

  test("throws only if a missing link is reached", async () => {
    const req = { log: live(), user: null };
    assert.deepEqual(await go(() => [req.user?.name, req.body?.a.b, req.user === null ? null : req.user.id]), [
      undefined,
      undefined,
      null,
    ]);
    await assert.rejects(
      go(() => req.body.n),
      { name: "TypeError", message: /reading 'n'/ },
    );
  });

  test("keeps the object of a method, however it is called", async () => {
    const counter = {
      n: 2,
      get() {
        return this.n;
      },
    };
    const outer = { log: live(), counter };
    assert.equal(await go(() => outer.counter.get()), 2);
    assert.equal(await go(() => outer.counter.get`` + 0), 2);
    assert.equal(await go(() => outer?.counter.get?.()), 2);
  });

  test("leaves a getter of the project to run in the goroutine", async () => {
    class Tickets {
      last = 0;
      get next() {
        return ++this.last;
      }
    }
    const tickets = new Tickets();
    assert.equal(await go((wanted) => wanted && tickets.next, false), false);
    await assert.rejects(
      go(() => tickets.next),
      refused(/tried to change `tickets`/),
    );
    assert.equal(tickets.last, 0);
  });

  test("cannot be written", async () => {
    const req = { log: live(), body: { n: 1, list: [] } };
    for (const write of [() => req.body.n++, () => req.body.list.push(1), () => delete req.body.n])
      await assert.rejects(go(write), refused(/tried to change `req`/));
  });

  test("keeps aliases, and sees changes to an object that travels with the closure", async () => {
    const item = {};
    const [a, b] = [{ item, log: live() }, { item }];
    assert.equal(await go(() => a.item === b.item), true);
    const { state, read } = await go(() => {
      const made = { inner: { n: 1 } };
      return { state: { deep: [made.inner] }, read: () => made.inner.n + (made.other ?? 0) };
    });
    state.deep[0].n = 2;
    assert.equal(read(), 2);
  });

  test("leaves what threads share alive", async () => {
    const context = { log: live(), jobs: chan(1), flags: shared(Int32Array, 1) };
    const task = go(() => {
      while (context.jobs.length === 0 || context.flags[0] === 0);
      return context.jobs.length;
    });
    await context.jobs.send(1);
    context.flags[0] = 1;
    assert.equal(await task, 1);
  });

  test("is named when its end cannot cross", async () => {
    const req = { app: { locals: { db: live() } } };
    await assert.rejects(async () => go(() => req.app.locals.db.has(1)), refused(/`req`.*\.app\.locals\.db is/));
  });
});

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { threadId } from "node:worker_threads";
import { chan, go, gosched, perThread, shared, sleep } from "../dist/index.js";
import { linesOf, ON_TWO_THREADS } from "./support/lines.js";
import { runProject } from "./support/process.js";

const limit = { timeout: 30_000 };
const scratch = perThread(() => ({ thread: threadId, uses: 0, live: new WeakMap() }));

describe("perThread", limit, () => {
  test("main and each thread have a writable value of their own", async () => {
    const use = () => [scratch.get().thread === threadId, ++scratch.get().uses, threadId];
    const results = await Promise.all(Array.from({ length: 50 }, () => go(use)));
    const uses = new Map();
    for (const [isOwn, , thread] of results) {
      assert.ok(isOwn);
      uses.set(thread, (uses.get(thread) ?? 0) + 1);
    }
    for (const [thread, count] of uses)
      assert.equal(Math.max(...results.filter((result) => result[2] === thread).map((result) => result[1])), count);
    assert.deepEqual(use(), [true, 1, 0]);
  });

  test("a local one keeps its identity as a capture, an argument and a message", async () => {
    const seed = 7;
    const local = perThread(() => ({ seed }));
    const channel = chan(1);
    await channel.send(local);
    const look = async (passed) => {
      const value = local.get();
      return [value.seed, passed.get() === value, (await channel.recv()).get() === value];
    };
    assert.deepEqual(await go(look, local), [7, true, true]);
    assert.equal((await go(() => local)).get(), local.get());
  });

  test("a goroutine that has used one stays on its thread, and nothing runs there until it awaits", async () => {
    const counter = perThread(() => ({ n: 0, thread: threadId }));
    const work = async () => {
      const home = counter.get().thread;
      let isTorn = false;
      for (let round = 0; round < 3; round++) {
        const before = ++counter.get().n;
        for (const end = performance.now() + 15; performance.now() < end; );
        isTorn ||= counter.get().n !== before || counter.get().thread !== home;
        await gosched();
      }
      return isTorn;
    };
    assert.deepEqual(await Promise.all([1, 2, 3, 4].map(() => go(work))), [false, false, false, false]);
  });

  for (const isAsync of [false, true]) {
    test(`cancellation spares ${isAsync ? "an async" : "a synchronous"} initialiser`, async () => {
      const flags = shared(Int32Array, 3);
      const spin = () => {
        Atomics.store(flags, 0, 1);
        while (Atomics.load(flags, 1) === 0);
        for (const end = performance.now() + 20; performance.now() < end; );
        Atomics.store(flags, 2, 1);
      };
      const value = perThread(isAsync ? async () => (await sleep(1)) ?? spin() : spin);
      const task = go(async () => {
        await value.get();
        for (;;);
      });
      while (Atomics.load(flags, 0) === 0) await sleep(1);
      task.cancel();
      Atomics.store(flags, 1, 1);
      await assert.rejects(task, { name: "AbortError" });
      while (Atomics.load(flags, 2) === 0) await sleep(1);
    });
  }

  test("an initialiser that fails is tried again", async () => {
    const attempts = shared(Int32Array, 1);
    const fail = () => assert.ok(++attempts[0] % 2 === 0);
    for (const init of [fail, async () => fail()]) {
      const value = perThread(init);
      const use = async () => value.get();
      assert.deepEqual(await go(async () => [await use().catch(() => "failed"), await use(), await use()]), [
        "failed",
        undefined,
        undefined,
      ]);
    }
    assert.equal(attempts[0], 4);
  });

  test("misuse is explained", () => {
    const endless = perThread(() => endless.get());
    const { get } = scratch;
    for (const misuse of [() => perThread({}), () => perThread(Date, 1), () => endless.get(), get])
      assert.throws(misuse, { code: "ERR_GO_ARGUMENT", message: /perThread/ });
  });
});

describe("disposal", { ...limit, concurrency: 2 }, () => {
  test("100 tasks and a shutdown: at most one init per thread, and one dispose per init", async () => {
    const lines = await linesOf({
      "app.js": `import { go, perThread, shutdown } from "gosched";
        import { createServer } from "node:net";
        import { once } from "node:events";
        import { threadId } from "node:worker_threads";
        const pool = perThread(
          async () => {
            console.log("init", threadId);
            const server = createServer().listen(0, "127.0.0.1");
            await once(server, "listening");
            return server;
          },
          async (server) => {
            await once(server.close(), "close");
            console.log("dispose", threadId);
          },
        );
        const use = async () => (await pool.get()).listening;
        const results = await Promise.all([use(), ...Array.from({ length: 100 }, () => go(use))]);
        await shutdown();
        console.log(results.every(Boolean));`,
    });
    const threadsOf = (event) => lines.flatMap((line) => line.split(`${event} `)[1] ?? []).sort();
    assert.ok(threadsOf("init").length >= 2);
    assert.deepEqual(threadsOf("init"), [...new Set(threadsOf("init"))]);
    assert.deepEqual([threadsOf("dispose"), lines.at(-1)], [threadsOf("init"), "true"]);
  });

  test("newer values go first, and values are made again after a shutdown", async () => {
    const lines = await linesOf({
      "app.js": `import { go, perThread, shutdown } from "gosched";
        const base = perThread(() => "base", console.log);
        const user = perThread(() => base.get() + " user", (value) => console.log(value, base.get()));
        for (let round = 0; round < 2; round++) {
          await go(() => user.get());
          await shutdown();
        }`,
    });
    assert.deepEqual(lines, ["base user base", "base", "base user base", "base"]);
  });

  test("a spare thread disposes of its value when it retires", async () => {
    const lines = await linesOf({
      "app.js": `import { go, perThread, shared, sleep, stats } from "gosched";
        const counts = shared(Int32Array, 2);
        const value = perThread(() => Atomics.add(counts, 0, 1), async () => { await sleep(5); Atomics.add(counts, 1, 1); });
        const meet = () => { value.get(); while (Atomics.load(counts, 0) < 5) Atomics.wait(counts, 0, counts[0], 5); };
        await Promise.all([1, 2, 3, 4, 5].map(() => go.blocking(meet)));
        while (stats().threads > 3) await sleep(50);
        console.log(counts[0], counts[1] >= 2);`,
    });
    assert.deepEqual(lines, ["5 true"]);
  });

  test("an initialiser and a disposer can use go.main", async () => {
    const lines = await linesOf({
      "app.js": `import { go, perThread, shutdown } from "gosched";
        let open = 0;
        const value = perThread(() => go.main(() => ++open), () => go.main(() => --open));
        console.log(await go(() => value.get()));
        await shutdown();
        console.log(open);`,
    });
    assert.deepEqual(lines, ["1", "0"]);
  });

  test("a disposer's failure is an unhandled rejection", async () => {
    const lines = await linesOf({
      "app.js": `import { go, perThread, shutdown } from "gosched";
        process.on("unhandledRejection", (error) => console.log(error.message));
        const value = perThread(() => 1, () => { throw new Error("stuck"); });
        await go(() => value.get());
        await shutdown();`,
    });
    assert.deepEqual(lines, ["stuck"]);
  });
});

const OPTIONS = {
  "node_modules/options/package.json": '{ "type": "module", "main": "index.js" }',
  "node_modules/options/index.js": 'let mode = "plain"; export const use = (m) => (mode = m), current = () => mode;',
  "two.js": ON_TWO_THREADS,
};

describe('"use per-thread"', { ...limit, concurrency: 2 }, () => {
  test("each thread has its own state, however it is imported", async () => {
    const lines = await linesOf({
      "app.ts": `import { go } from "gosched";
        import { threadId } from "node:worker_threads";
        import { onTwoThreads } from "./two.js";
        import settings, { bump, count, Entry, next } from "./state.js";
        import * as state from "./state.js";
        import * as barrel from "./barrel.js";
        import { seen, owner, all, total } from "./barrel.js";
        bump(); bump(); bump();
        const use = () => {
          const before = count;
          bump();
          seen.set("k", settings.hits++);
          return [before, count, state.count, total, all.count, seen.size, owner === threadId, next(), Entry.made].join();
        };
        console.log((await onTwoThreads(use)).join(" "), count, seen.size);
        const entry = await go(() => new Entry(2));
        next(); next();
        // A count goes on from that of whichever thread takes the call, one of the two or a spare, and never from main's.
        console.log(entry instanceof Entry, await go((e: Entry) => e.double(), entry), (await go(bump)) <= 2, (await go(next)) <= 2);
        console.log(await go(state.adder(10)), await go(() => state.viaChild()));
        console.log(await go(() => Object.keys(barrel)).catch((error) => /re-exports \\W(count|owner)/.test(error.message)));`,
      "barrel.ts": `export * from "./state.js"; export * as all from "./state.js"; export { count as total } from "./state.js";`,
      "state.ts": `"use per-thread";
        import { go } from "gosched";
        import { threadId } from "node:worker_threads";
        export let count: number = 0;
        export const seen = new Map<string, number>(), owner = threadId;
        export function bump() { return ++count; }
        export const next = ((n) => () => ++n)(0);
        export const adder = (step: number) => () => [-count + (count += step), owner === threadId].join();
        export const viaChild = () => go(() => owner === threadId);
        export class Entry {
          static made = 0;
          constructor(public n: number) { Entry.made++; }
          double() { return 2 * this.n; }
        }
        export default { hits: 0 };`,
      ...OPTIONS,
    });
    assert.deepEqual(lines, [
      "0,1,1,1,1,1,true,1,0 0,1,1,1,1,1,true,1,0 3 0",
      "true 4 true true",
      "10,true true",
      "true",
    ]);
  });

  test("it loads on demand, with its packages, per-thread imports and ordinary imports", async () => {
    const lines = await linesOf({
      "app.js": `import { go } from "gosched";
        import describe from "./outer.js";
        console.log(await go((isUsed) => isUsed && describe(), false));
        console.log(await go(() => [describe(), describe.name].join()));`,
      "outer.js": `"use per-thread";
        import { isMainThread } from "node:worker_threads";
        import { current } from "options";
        import { config, scale } from "./ordinary.js";
        import { plugins, isEven } from "./registry.js";
        import "./plugin.js";
        const { url } = import.meta;
        const size = scale(config.size);
        if (!isMainThread) console.log("outer");
        export const isOdd = (n) => n !== 0 && isEven(n - 1);
        export default function () { return [current(), size, plugins, isOdd(3), url.endsWith("outer.js")]; }`,
      "registry.js": `"use per-thread"; import { isOdd } from "./outer.js";
        export const plugins = []; export function isEven(n) { return n === 0 || isOdd(n - 1); }`,
      "plugin.js": '"use per-thread"; import { plugins } from "./registry.js"; plugins.push("plugin");',
      "ordinary.js": `console.log("ordinary"); export const config = { size: 2 }, live = new WeakMap();
        export const scale = (n) => 10 * n;`,
      ...OPTIONS,
    });
    assert.deepEqual(lines, ["ordinary", "false", "outer", "plain,20,plugin,true,true,default"]);
  });

  test("TypeScript's own syntax, each kind of export, go.main, and an awkward file", async () => {
    const lines = await linesOf({
      "app.ts": `import { go } from "gosched";
        import Base, { Mode, closed, report, renamed, "with space" as spaced, limit } from "./a b/é.js";
        import id from "./id.js";
        import { reports } from "./ordinary.js";
        import { threadId } from "node:worker_threads";
        class Derived extends Base {}
        console.log(await go(() => [Mode[Mode.Fast], closed, renamed(), spaced, limit, new Derived().next(), Base.name].join()));
        console.log(await go(async () => [await report(), id === threadId].join()), reports);`,
      "a b/é.ts": `\ufeff#!/usr/bin/env node
        // A comment may come first.
        'use per-thread'
        import { go } from "gosched";
        import data from "../data.json" with { type: "json" };
        import { note } from "../ordinary.js";
        export { limit } from "../ordinary.js";
        export enum Mode { Fast }
        export let closed = false;
        { using resource = { [Symbol.dispose]() { closed = true; } }; }
        const local = () => data.n, { length } = "abc";
        export { local as renamed, length as "with space" };
        export const report = async () => (await go.main(note)) + (await go.main(() => note()));
        export default class { static #made = 0; #n = 1; next() { return ++this.#n; } }`.replaceAll("\n", "\r\n"),
      "id.ts": '"use per-thread"; import { threadId } from "node:worker_threads"; export default threadId;',
      "ordinary.ts": "export let reports = 0; export const limit = 5, note = () => ++reports;",
      "data.json": '{ "n": 9 }',
    });
    assert.deepEqual(lines, ["Fast,true,9,3,5,2,default", "3,true 2"]);
  });

  test("with GOMAXPROCS=0, goroutines still have state apart from main's", async () => {
    const files = {
      "app.js": `import { configure, go, perThread, shutdown } from "gosched";
        import { bump } from "./state.js";
        configure({ preload: ["./state.js"] });
        const list = perThread(() => [], (items) => console.log(items.join()));
        const use = () => list.get().push(bump());
        use();
        await go(() => use() + use());
        await shutdown();`,
      "state.js": '"use per-thread"; let count = 0; export const bump = () => ++count;',
    };
    assert.deepEqual(await linesOf(files, { GOMAXPROCS: "0" }), ["1,2", "1"]);
  });

  test("CommonJS, as written and as tsc lowers it", async () => {
    const lines = await linesOf({
      "app.cjs": `const { go } = require("gosched");
        const state = require("./state.cjs");
        const { list, add } = require("./state.cjs");
        const tick = require("./tick.cjs");
        add(1); tick();
        go(() => [add(2), list, state.size, tick(), tick(), state.file, require("./state.cjs").list === list].join())
          .then((text) => console.log(text, list.join(), tick()));`,
      "state.cjs": `"use strict"; "use per-thread";
        Object.defineProperty(exports, "__esModule", { value: true });
        const path = require("node:path");
        const { factor } = require("./ordinary.cjs");
        const tick = require("./tick.cjs");
        exports.list = [];
        exports.size = 0;
        exports.file = path.basename(__filename);
        exports.add = function (n) { tick(); return (exports.size = exports.list.push(n * factor)); };`,
      "tick.cjs": '"use per-thread"; let ticks = 0; module.exports = () => ++ticks;',
      "ordinary.cjs": 'console.log("once"); exports.factor = 10;',
    });
    assert.deepEqual(lines, ["once", "1,20,1,2,3,state.cjs,true 10 3"]);
  });

  test("top-level await, behind a static and a dynamic import", async () => {
    const lines = await linesOf({
      "app.js": `import { go } from "gosched";
        import { onTwoThreads } from "./two.js";
        import { isHere } from "./user.js";
        await go(() => 0);
        console.log((await onTwoThreads(isHere)).join(), await go(async () => (await import("./late.js")).isHere()));`,
      "user.js": `"use per-thread"; import { threadId } from "node:worker_threads"; import { owner } from "./slow.js";
        const copy = owner; export const isHere = () => copy === threadId;`,
      "slow.js": `"use per-thread"; import { sleep } from "gosched"; import { threadId } from "node:worker_threads";
        await sleep(5); export const owner = threadId;`,
      "late.js": `"use per-thread"; const owner = (await import("node:worker_threads")).threadId;
        import { threadId } from "node:worker_threads"; export const isHere = () => owner === threadId;`,
      ...OPTIONS,
    });
    assert.deepEqual(lines, ["true,true true"]);
  });

  test("a failure on another thread reaches each goroutine that needs the module, with its line", async () => {
    const lines = await linesOf({
      "app.js": `import { go } from "gosched";
        import { f } from "./fragile.js";
        for (let i = 0; i < 3; i++) console.log(await go(f).catch((error) => /main only\\n.*fragile\\.js:3/.test(error.stack)));
        await import("./spawner.js").catch((error) => console.log(error.code));`,
      "fragile.js": `"use per-thread";
        import { isMainThread } from "node:worker_threads";
        if (!isMainThread) throw new Error("main only");
        export function f() {}`,
      "spawner.js": '"use per-thread"; import { go } from "gosched"; await go(() => 1);',
    });
    assert.deepEqual(lines, ["true", "true", "true", "ERR_GO_UNSUPPORTED"]);
  });

  test("one that sets a package up runs wherever that package is used", async () => {
    const lines = await linesOf({
      "app.js": `import { current } from "options";
        import { onTwoThreads } from "./two.js";
        import "./setup.js";
        console.log(current(), ...(await onTwoThreads(current)));`,
      "setup.js": '"use per-thread"; import { use } from "options"; use("fancy");',
      ...OPTIONS,
    });
    assert.deepEqual(lines, ["fancy fancy fancy"]);
  });
});

describe("preload", { ...limit, concurrency: 2 }, () => {
  test("files and packages run first, in order, on main and on every thread", async () => {
    const lines = await linesOf({
      "app.js": `import { configure, go } from "gosched";
        import { current } from "options";
        import { onTwoThreads } from "./two.js";
        configure({ preload: ["polyfill", new URL("./plain.js", import.meta.url), "./typed.ts"] });
        const look = () => [current(), ...globalThis.order].join();
        console.log(look(), ...(await onTwoThreads(look)), await go.blocking(look));`,
      "node_modules/polyfill/index.js": 'globalThis.order = ["package"];',
      "plain.js": 'import { use } from "options"; use("fancy"); globalThis.order.push("plain");',
      "typed.ts": '"use per-thread"; const name: string = "typed"; globalThis.order.push(name);',
      ...OPTIONS,
    });
    assert.deepEqual(lines, [Array(4).fill("fancy,package,plain,typed").join(" ")]);
  });

  test("what cannot be preloaded is refused, with the fix", async () => {
    const lines = await linesOf({
      "app.js": `import { configure } from "gosched";
        for (const preload of ["a.js", ["./absent.js"], ["./typed.ts"], ["./waiting.js"]]) {
          try { configure({ preload }); } catch (error) { console.log(error.code, error.message); }
        }`,
      "typed.ts": "export const n: number = 1;",
      "waiting.js": "await 0;",
    });
    const expected = [/an array/, /not found.*new URL/, /"use per-thread"/, /top-level await/];
    for (const [index, message] of expected.entries()) assert.match(lines[index], message);
  });

  test("one that fails on another thread ends the process", async () => {
    const { code, stdout, stderr } = await runProject({
      "app.js": `import { configure, go } from "gosched";
        configure({ preload: ["./setup.js"] });
        console.log(await go(() => "ran"));`,
      "setup.js": 'import { isMainThread } from "node:worker_threads"; if (!isMainThread) throw new Error("broken");',
    });
    assert.deepEqual([code, stdout, /broken/.test(stderr)], [1, "", true]);
  });
});

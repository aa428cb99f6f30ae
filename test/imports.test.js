import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { linesOf } from "./support/lines.js";

const WAITING = {
  "node_modules/waiting/package.json": '{ "type": "module", "main": "index.js" }',
  "node_modules/waiting/index.js": 'export { answer as default } from "./inner.js";',
  "node_modules/waiting/inner.js": `import { setTimeout } from "node:timers/promises";
    const value = await setTimeout(20, 42);
    export const answer = () => value;`,
};

for (const procs of ["0", "2"]) {
  describe(`imports, with GOMAXPROCS=${procs}`, { timeout: 30_000, concurrency: 2 }, () => {
    const run = (files) => linesOf(files, { GOMAXPROCS: procs });

    test("import() runs a project module once, on main, and its exports are module-level data", async () => {
      const lines = await run({
        "app.ts": `import { go } from "gosched";
          const use = async (name: string) => {
            const lazy = await import("./lazy.js");
            const same = await import("./" + name + ".js");
            return [lazy.default(2), lazy.count, new lazy.Box() instanceof same.Box, lazy === same].join();
          };
          console.log(...(await Promise.all([go(use, "lazy"), go(use, "lazy"), go.blocking(use, "lazy")])));
          const lazy = await import("./lazy.js");
          lazy.bump();
          console.log(await go(use, "lazy"), (await go(async () => new (await import("./lazy.js")).Box())) instanceof lazy.Box);
          const fails = (fn: () => Promise<unknown>) => go(fn).catch((error) => console.log(error.code ?? error.message));
          await fails(async () => (await import("./lazy.js")).live);
          await fails(async () => (await import("./lazy.js")).bump());
          await fails(() => import("./absent.js"));
          await fails(() => import("./broken.js"));
          console.log(await go(() => go.main(async () => (await import("./lazy.js")).bump())));`,
        "lazy.ts": `import { isMainThread } from "node:worker_threads";
          console.log("loaded", isMainThread);
          export let count: number = 0;
          export const bump = () => ++count, live = new WeakMap();
          export class Box {}
          export default (n: number) => 2 * n;`,
        "broken.js": 'throw new RangeError("broken");',
      });
      assert.deepEqual(lines, [
        "loaded true",
        "4,0,true,true 4,0,true,true 4,0,true,true",
        "4,1,true,true true",
        "ERR_GO_CAPTURE",
        "ERR_GO_CAPTURE",
        "ERR_MODULE_NOT_FOUND",
        "broken",
        "2",
      ]);
    });

    test("require() of a function, of data and of exports", async () => {
      const lines = await run({
        "app.cjs": `const { go } = require("gosched");
          go(() => [require("./double.cjs")(2), require("./data.json").list, require("./tools.cjs").half(8)].join())
            .then(console.log)
            .then(() => go(() => require("./absent.cjs")))
            .catch((error) => console.log(error.code));`,
        "double.cjs": 'console.log("once"); module.exports = (n) => 2 * n;',
        "tools.cjs":
          'const double = require("./double.cjs"); module.exports = { half: (n) => double(n) / 4, live: new WeakMap() };',
        "data.json": '{ "list": [1, 2] }',
      });
      assert.deepEqual(lines, ["once", "4,1,2,4", "MODULE_NOT_FOUND"]);
    });

    test("a built-in module goes to a goroutine and comes back as itself", async () => {
      const app = `import { go } from "gosched"; import path from "node:path";
        console.log((await go((same) => same, path)) === path);`;
      assert.deepEqual(await run({ "app.js": app }), ["true"]);
    });

    test("JSON, and all of import.meta", async () => {
      const lines = await run({
        "app.js": `import { go } from "gosched";
          import data from "./data.json" with { type: "json" };
          const meta = () => {
            const { url, dirname, resolve } = import.meta;
            return [url, dirname, import.meta.filename, resolve("./a.js"), import.meta.resolve("waiting")].join();
          };
          console.log((await go(meta)) === meta());
          console.log(await go(async () => [data.n, (await import("./data.json", { with: { type: "json" } })).default === data].join()));`,
        "data.json": '{ "n": 9 }',
        ...WAITING,
      });
      assert.deepEqual(lines, ["true", "9,true"]);
    });

    test("a package with top-level await, on threads that are running and on new ones", async () => {
      const lines = await run({
        "app.js": `import { go } from "gosched";
          import answer from "waiting";
          await go(() => 0);
          const tasks = [go(answer), go(() => answer()), go(() => go(answer)), go.blocking(answer), go.blocking(answer)];
          console.log(...(await Promise.all(tasks)));`,
        ...WAITING,
      });
      assert.deepEqual(lines, ["42 42 42 42 42"]);
    });
  });
}

test("the entry module awaits a goroutine that recurses as deep as main can", { timeout: 30_000 }, async () => {
  const lines = await linesOf({
    "app.js": `import { go } from "gosched";
      console.log("once");
      const sum = (n) => (n === 0 ? 0 : n + sum(n - 1));
      let depth = 1000;
      try { for (;; depth += 1000) sum(depth + 1000); } catch {}
      console.log(depth > 5000, (await go(sum, depth)) === (depth * (depth + 1)) / 2);`,
  });
  assert.deepEqual(lines, ["once", "true true"]);
});

test("a first synchronous child process starts on a spare thread", { timeout: 30_000 }, async () => {
  const app = `import { chan, go } from "gosched";
    import { threadId } from "node:worker_threads";
    import processes, { execFileSync } from "node:child_process";
    import required from "./required.cjs";
    const [homes, gate] = [chan(), chan()];
    go(async () => { await homes.send(threadId); await gate.recv(); });
    const home = await homes.recv();
    const named = () => [threadId, execFileSync(process.execPath, ["-v"])];
    const member = () => [threadId, processes.spawnSync(process.execPath, ["-v"])];
    for (const fn of [named, member, required]) console.log((await go(fn))[0] !== home);
    gate.close();`;
  const required = `const { spawnSync } = require("node:child_process");
    module.exports = () => [require("node:worker_threads").threadId, spawnSync(process.execPath, ["-v"])];`;
  const lines = await linesOf({ "app.js": app, "required.cjs": required }, { GOMAXPROCS: "1" });
  assert.deepEqual(lines, ["true", "true", "true"]);
});

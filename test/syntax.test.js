/** Syntax for which plain Node is no judge: TypeScript, `using` on every version, and what the compiler refuses. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { restlessRuntime } from "./support/differential.js";
import { root, runProject } from "./support/process.js";

const timeout = 20_000;

async function outputOf(files, options) {
  const { code, stdout, stderr } = await runProject(files, { timeout, ...options });
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

/** `files[main]` declares `run`. It must give `expected` on main, and in a goroutine that never stays put. */
async function assertEverywhere(files, expected) {
  const [main] = Object.keys(files);
  const ending = "(async () => console.log(JSON.stringify([await run(), await go(run)])))();";
  const options = { gosched: restlessRuntime(), env: { GOMAXPROCS: "2" } };
  assert.deepEqual(await outputOf({ ...files, [main]: `${files[main]}\n${ending}` }, options), [expected, expected]);
}

describe("modules", () => {
  it("TypeScript's enums, namespaces and parameter properties", () => {
    const main = `import { go } from "gosched";
      import { Colour, Geometry, Level } from "./kinds.ts";
      abstract class Base { constructor(protected readonly base: number, public label = "b") {} }
      class Box extends Base {
        #scale = 2;
        constructor(private size: number) { super(1); }
        total(): number { for (;;) return (this.size + this.base) * this.#scale; }
      }
      const box = new Box(4);
      async function run() {
        enum Local { A = 3, B = A * 2 }
        const area = Geometry.Circle.area(2) satisfies number;
        return [Colour.Green, Colour[0], Level.High, Local[6], area, Geometry.unit, box.total(), new Box(1).total(), box.label];
      }`;
    const kinds = `export enum Colour { Red, Green }
      export const enum Level { High = "high" }
      export namespace Geometry { export const unit = "cm"; export namespace Circle { export function area(r: number) { return pi * r * r; } } const pi = 3; }`;
    return assertEverywhere({ "main.ts": main, "kinds.ts": kinds }, [1, "Red", "high", "B", 12, "cm", 10, 4, "b"]);
  });

  it("the named exports of CommonJS, in every form that Node finds", async () => {
    const files = {
      "main.js": `for (const file of ["./a.cjs", "./b.cjs", "./c.cjs"])
        console.log(Object.keys(await import(file)).filter((name) => name !== "module.exports").join());`,
      "a.cjs": `const b = require("./b.cjs"); exports.one = () => 1; module.exports.two = 2;
        Object.defineProperty(exports, "three", { enumerable: true, get: function () { return b.four; } });`,
      "b.cjs": "const four = () => 4; module.exports = { four };",
      "c.cjs": 'module.exports = require("./b.cjs");',
    };
    const { stdout, stderr } = await runProject(files);
    assert.equal(stdout, "default,one,three,two\ndefault,four\ndefault,four\n", stderr);
  });

  it("every form of import", () => {
    const files = {
      "main.js": `import { go } from "gosched";
        import Anonymous, * as all from "./barrel.js";
        import { even } from "./even.js";
        import old, { named } from "./old.cjs";
        import data from "./data.json" with { type: "json" };
        async function run() {
          const { odd } = await import("./odd.js");
          const file = import.meta.url.split("/").at(-1);
          return [new Anonymous().read(), all.renamed(3), all.inner.odd(3), even(4), odd(4), old.twice(2), named, data.list, file];
        }`,
      "barrel.js": `export { even as renamed } from "./even.js"; export * as inner from "./odd.js";
        export default class { #n = 1; read() { for (;;) return [this.#n, this.constructor.name]; } }`,
      "even.js": 'import { odd } from "./odd.js"; export const even = (n) => n === 0 || odd(n - 1);',
      "odd.js": 'import { even } from "./even.js"; export function odd(n) { return n !== 0 && even(n - 1); }',
      "old.cjs": "exports.named = 7; exports.twice = function (n) { return n * 2 + exports.named - this.named; };",
      "data.json": '{ "list": [1, 2] }',
    };
    return assertEverywhere(files, [[1, "default"], false, true, true, false, 4, 7, [1, 2], "main.js"]);
  });

  it("classes with private members in a per-thread module", () => {
    const files = {
      "main.js": `import { go } from "gosched";
        import Anonymous, { Derived } from "./classes.js";
        async function run() { return [new Anonymous().reader()(), Anonymous.name, await go((mine) => mine.sum(), new Derived())]; }`,
      "classes.js": `"use per-thread";
        class Base { sum() { return 1; } }
        export class Derived extends Base { static #factor = 3; #n = 2; sum() { return super.sum() + this.#n * Derived.#factor; } }
        export default class { #n = 4; reader() { return () => this.#n; } }`,
    };
    return assertEverywhere(files, [4, "default", 7]);
  });

  it("CommonJS", () => {
    const files = {
      "main.cjs": `const { go } = require("gosched");
        const { basename } = require("node:path");
        const twice = require("./twice.cjs"), { list } = require("./data.json");
        async function run() { return [twice(2), twice.label, list, require("./twice.cjs")(4), basename(__filename)]; }`,
      "twice.cjs": 'module.exports = (n) => 2 * n; module.exports.label = "twice";',
      "data.json": '{ "list": [1, 2] }',
    };
    return assertEverywhere(files, [4, "twice", [1, 2], 8, "main.cjs"]);
  });
});

describe("using", () => {
  it("disposes in reverse order, on every way out", () => {
    const main = `import { go } from "gosched";
      async function run() {
        const seen: unknown[] = [];
        const sync = (name: string) => ({ [Symbol.dispose]() { seen.push(name); if (name === "bad") throw "late"; } });
        const later = (name: string) => ({ async [Symbol.asyncDispose]() { await null; seen.push(name); } });
        async function mixed() {
          using a = sync("a"), none = null;
          await using b = later("b"), c = sync("c");
          for (using item of [sync("first"), sync("second")]) continue;
          return seen.push("body");
        }
        seen.push(await mixed());
        try {
          using bad = sync("bad");
          throw "early";
        } catch ({ name, error, suppressed }: any) {
          seen.push([name, error, suppressed]);
        }
        try { using wrong = {} as Disposable; } catch (error) { seen.push(error instanceof TypeError); }
        return seen;
      }`;
    const expected = ["first", "second", "body", "c", "b", "a", 3, "bad", ["SuppressedError", "late", "early"], true];
    return assertEverywhere({ "main.ts": main }, expected);
  });

  it("lets disposers finish in a goroutine that is cancelled", async () => {
    const main = `import { chan, go, sleep } from "gosched";
      const events = chan<string>(8);
      function count(limit: number) { let n = 0; for (let i = 0; i < limit; i++) n++; return n; }
      const task = go(async () => {
        using first = { [Symbol.dispose]() { events.trySend(\`sync \${count(1000)}\`); } };
        await using second = { async [Symbol.asyncDispose]() { await sleep(5); await events.send(\`async \${count(1000)}\`); } };
        await events.send("started");
        for (;;);
      });
      await events.recv();
      task.cancel("stop");
      console.log(JSON.stringify([await task.catch((reason) => reason), await events.recv(), await events.recv()]));`;
    assert.deepEqual(await outputOf({ "main.ts": main }), ["stop", "async 1000", "sync 1000"]);
  });
});

describe("a receive in Promise.race", () => {
  it("is a compile error with a code frame, if the module shows that it is a channel's", async () => {
    const programs = {
      "a.ts":
        'import { chan as make } from "gosched";\r\nconst jobs = make<number>();\r\n\tPromise.race([jobs.recv(), 1]);',
      "b.js": 'import * as lib from "gosched";\nconst jobs = lib.chan();\n\tPromise.any([jobs.recv().then(String)]);',
      "c.cjs": 'const { chan } = require("gosched");\nconst jobs = chan();\n\tPromise.race([jobs.recv()]);',
    };
    for (const [name, text] of Object.entries(programs)) {
      const { code, stdout, stderr } = await runProject({ [name]: `${text}\nconsole.log("ran");` }, { timeout });
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, /\.\w+:3 has `jobs\.recv\(\)` in Promise\.\w+\(\).*select\(/);
      assert.match(stderr, /\n +3 \| \tPromise\..*\n +\| \t {13,14}\^\n/);
    }
  });

  it("is otherwise refused when it runs, before it takes a message, and only for a channel", async () => {
    const main = `import { chan, go } from "gosched";
      const first = async (source) => await Promise.race([source.recv(), "timeout"]);
      const any = (sources) => Promise.any(sources.map((source) => source.next()));
      const outcome = async (start) => { try { return await start(); } catch (error) { return /select/.test(error.message) && error.code; } };
      const jobs = chan(1), socket = { recv: () => "packet", next: () => "packet" };
      await jobs.send("kept");
      const starts = [jobs, socket].flatMap((source) => [() => first(source), () => go(first, source), () => go(any, [source])]);
      const outcomes = [];
      for (const start of starts) outcomes.push(await outcome(start));
      console.log(JSON.stringify([...outcomes, await jobs.recv()]));`;
    const expected = [...Array(3).fill("ERR_GO_UNSUPPORTED"), ...Array(3).fill("packet"), "kept"];
    assert.deepEqual(await outputOf({ "main.js": main }), expected);
  });
});

it("preempts and cancels real parsers that are compiled as project code", async () => {
  const copy = (path) => readFileSync(join(root, "node_modules", path), "utf8");
  const files = {
    "main.js": `import { readFileSync } from "node:fs";
      import { go, shared } from "gosched";
      import { parse } from "./acorn.js";
      import { Lexer, Parser } from "./marked.js";
      const read = (name) => readFileSync(name, "utf8");
      const jobs = [
        [(text) => JSON.stringify(parse(text, { ecmaVersion: 2025, sourceType: "module" })), read("marked.js"), "a = b + 1;"],
        [(text) => Parser.parse(Lexer.lex(text, { gfm: true }), {}), read("text.md"), "a *b*\\n\\n"],
      ];
      const outcomes = [];
      for (const [job, text, piece] of jobs) {
        const isSame = job(text) === await go(job, text);
        const stage = shared(Int32Array, 1);
        const long = go(() => { const huge = piece.repeat(1e6); stage[0] = 1; job(huge); stage[0] = 2; });
        while ((await go(() => stage[0])) === 0);
        long.cancel("stop");
        outcomes.push([isSame, await long.catch((reason) => reason), stage[0]]);
      }
      console.log(JSON.stringify(outcomes));`,
    "acorn.js": copy("acorn/dist/acorn.mjs"),
    // It keeps caches at the top level.
    "marked.js": `"use per-thread";\n${copy("marked/lib/marked.esm.js")}`,
    "text.md": copy("marked/README.md"),
  };
  assert.deepEqual(await outputOf(files, { env: { GOMAXPROCS: "1" } }), Array(2).fill([true, "stop", 1]));
});

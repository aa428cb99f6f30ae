/** What compiled code must do where plain Node is no guide: threads, snapshots, and functions that cannot cross. */
import assert from "node:assert/strict";
import { it } from "node:test";
import { compile } from "../dist/compiler.js";
import { restlessRuntime } from "./support/differential.js";
import { runProject } from "./support/process.js";

async function outputOf(files, options) {
  const { code, stdout, stderr } = await runProject(files, { timeout: 15_000, ...options });
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

/** Makes a program that runs each of `functions` as a goroutine, and prints their results or their errors' codes. */
function outcomesProgram(declarations, functions) {
  return `${declarations}
    (async () => {
      const outcomes = {};
      for (const [text, start] of [${functions.map((text) => `[${JSON.stringify(text)}, () => go(${text})]`)}]) {
        try { outcomes[text] = await start(); } catch (error) { outcomes[text] = error.code ?? error.name; }
      }
      console.log(JSON.stringify(outcomes));
    })();`;
}

async function assertOutcomes(name, declarations, expected, { files, ...options } = {}) {
  const program = outcomesProgram(declarations, Object.keys(expected));
  assert.deepEqual(await outputOf({ [name]: program, ...files }, options), expected);
}

it("keeps a suspended goroutine mobile unless an object is live", async () => {
  const declarations = `import { go, stats } from "gosched";
    function pinned() { for (let i = 0; i < 2; i++); return stats().pinned; }`;
  const expected = {
    "() => { const text = 'a', n = 1.5; return pinned() + text + n; }": "0a1.5",
    "() => { const dead = new Map(); dead.set(1, 2); return pinned() + 0; }": 0,
    "() => { const [{ size }] = [new Map()]; return pinned() + size; }": 0,
    "() => new Number(pinned()) + 0": 0,
    "async () => { try { return await pinned(); } finally { pinned(); } }": 0,
    "() => pinned?.() + 0": 0,
    "() => { const live = new Map(); return pinned() + live.size; }": 1,
  };
  await assertOutcomes("main.js", declarations, expected, { gosched: restlessRuntime() });
});

it("moves a goroutine at each safepoint in the test mode, past a local that is dead", async () => {
  const program = `import { go, stats } from "gosched";
    async function wander() {
      const large = new Uint8Array(1 << 24), unmovable = new WeakMap();
      const size = large.length + (unmovable.has(large) ? 1 : 0);
      await null;
      const before = stats().migrations, copied = stats().bytesCopied;
      for (let i = 0; i < 20; i++) for (let j = 0; j < 1; j++);
      return [size, stats().migrations - before >= 30, stats().bytesCopied - copied < 1 << 20];
    }
    console.log(JSON.stringify(await go(wander)));`;
  const options = { gosched: restlessRuntime(), env: { GOMAXPROCS: "2" } };
  assert.deepEqual(await outputOf({ "main.js": program }, options), [1 << 24, true, true]);
});

it("frees its thread inside the calls that twins cover", async () => {
  const declarations = `import { go, stats } from "gosched";
    function unwinds() { const before = stats().preemptions; for (let i = 0; i < 9; i++) for (const _ of [1]); return stats().preemptions - before >= 9; }
    class Base { inherited() { return unwinds(); } }
    class Derived extends Base {
      #hidden() { return unwinds(); }
      viaPrivate(other) { return other?.#hidden(); }
      viaSuper() { return super.inherited(); }
      get viaGetter() { return unwinds(); }
    }
    function viaArguments() { return arguments[0](); }`;
  const expected = {
    "() => new Derived().viaPrivate(new Derived())": true,
    "() => new Derived().viaSuper()": true,
    "() => ({ unwinds })?.unwinds?.()": true,
    "() => viaArguments(unwinds)": true,
    "() => { using none = null; return unwinds(); }": true,
    "() => new Derived().viaGetter": false,
  };
  await assertOutcomes("main.js", declarations, expected, { gosched: restlessRuntime() });
});

it("refuses a write to module-level data, however it is spelt", async () => {
  const declarations = `import { go } from "gosched";
    import { aliased } from "#data";
    const data = { list: [1], inner: { n: 1 }, bytes: new Uint8Array(4), set: new Set() };
    let count = 0;
    function same(value) { return value; }`;
  const writes = [
    "count++",
    "count = same(1)",
    "[count] = [1]",
    "for (count of [1]);",
    "data.inner.n += same(1)",
    "same(data).inner.n++",
    "({ n: data.inner.n } = {})",
    "delete data.inner.n",
    "delete data?.inner.n",
    "data.list.push(same(1))",
    "data?.list.push(1)",
    "same(data)?.list?.push(1)",
    "same(data)?.list.sort().at(0)",
    "data.list.push.apply(data.list, [1])",
    "[].push.call(data.list, same(1))",
    "Object.assign(data, same({ a: 1 }))",
    "aliased.push(1)",
    "data.list.push.bind(data.list)(1)",
    "Reflect.apply(data.list.push, data.list, [1])",
    "[1].forEach(data.set.add, data.set)",
    "Atomics.add(data.bytes, 0, same(1))",
    "Buffer.from('a').copy(data.bytes)",
    "new TextEncoder().encodeInto('a', data.bytes)",
    "crypto.getRandomValues(data.bytes)",
    "new DataView(data.bytes.buffer).setUint8(0, 1)",
    "const view = new Int8Array(same(data).bytes.buffer); view[0] = 1",
    "Buffer.from(data.bytes.buffer).fill(1)",
  ];
  // A constructor runs natively, so this tries both forms.
  const functions = writes.flatMap((write) => [
    `() => { same(); ${write}; }`,
    `() => { new (class { constructor() { ${write}; } })(); }`,
  ]);
  const files = {
    "package.json": '{ "type": "module", "imports": { "#data": "./data.js" } }',
    "data.js": "export const aliased = [0];",
  };
  const expected = Object.fromEntries(functions.map((text) => [text, "ERR_GO_CAPTURE"]));
  await assertOutcomes("main.js", declarations, expected, { files });
});

it("refuses functions whose names are resolved at run time", async () => {
  const declarations = `const { go } = require("gosched");
    var name = "outer", inside;
    with ({ name: "inner" }) inside = () => name;`;
  const outcomes = await outputOf({ "main.cjs": outcomesProgram(declarations, ["inside", "() => eval('name')"]) });
  for (const outcome of Object.values(outcomes)) assert.match(outcome, /^ERR_GO_/);
});

it("still loads a module that is nested too deeply to compile", async () => {
  assert.equal(await outputOf({ "main.js": `const x = 1; console.log(x${" + x".repeat(4999)});` }), 5000);
});

it("keeps the meaning of TypeScript, default exports and circular imports", async () => {
  const files = {
    "main.ts": `#!/usr/bin/env node
      import { go } from "gosched";
      import describe, { Counter, early } from "./counter.js";
      import Anonymous from "./partner.js";
      async function run() { return [describe.name, Anonymous.name, early, describe(new Counter(2)!.next() as number)]; }
      console.log(JSON.stringify([await run(), await go(run)]));`,
    "counter.ts": `import { seen } from "./partner.js";
      enum Step { One = 1, Two }
      export const early = seen;
      export class Counter { constructor(private value: number) {} next<T>(): T | number { return this.value + Step.Two; } }
      export default function /* function */ (value: number): string { return ((n) => \`got \${n}\`)(value); }`,
    "partner.ts": `import describe from "./counter.js";
      export const seen = describe(0);
      export default class {}`,
  };
  const expected = ["default", "default", "got 0", "got 4"];
  assert.deepEqual(await outputOf(files), [expected, expected]);
});

it("misses no event between starting a child process and listening to it", async () => {
  const program = `import { spawn } from "node:child_process";
    import { existsSync } from "node:fs";
    import { go, shared, stats } from "gosched";

    function heavy(isDone) { while (!isDone()); }

    async function watch(marker) {
      const child = spawn(process.execPath, ["-e", "fs.writeFileSync(process.argv[1], ''); process.exit(7)", marker]);
      heavy(() => existsSync(marker));
      const enough = stats().preemptions + 12;
      heavy(() => stats().preemptions >= enough);
      if (child.exitCode !== null) return "missed";
      return new Promise((resolve) => child.on("exit", resolve));
    }

    const stop = shared(Int32Array, 1);
    const rivals = [1, 2].map(() => go(() => heavy(() => Atomics.load(stop, 0) === 1)));
    const codes = await Promise.all([go(watch, "twin"), go(() => Reflect.apply(watch, undefined, ["native"]))]);
    Atomics.store(stop, 0, 1);
    await Promise.all(rivals);
    console.log(JSON.stringify(codes));`;
  assert.deepEqual(await outputOf({ "main.js": program }, { env: { GOMAXPROCS: "1" } }), [7, 7]);
});

it("loses no update between branches while other goroutines compete", async () => {
  const program = `import { go, shared, stats } from "gosched";

    function heavy() {
      for (const before = stats().preemptions; stats().preemptions < before + 2; );
      return 1;
    }

    async function count() {
      let total = 0;
      await Promise.all([1, 2, 3].map(async () => {
        for (let i = 0; i < 2; i++) {
          total += heavy();
          await null;
        }
      }));
      return total;
    }

    const stop = shared(Int32Array, 1);
    const rivals = [1, 2].map(() => go(() => { while (Atomics.load(stop, 0) === 0); }));
    const total = await go(count);
    Atomics.store(stop, 0, 1);
    await Promise.all(rivals);
    console.log(total);`;
  assert.equal(await outputOf({ "main.js": program }, { env: { GOMAXPROCS: "1" } }), 6);
});

it("gives output that grows in proportion to the source", () => {
  function sizeFor(count) {
    const text = `export const table = () => [${"entry(1), ".repeat(count)}];`;
    return compile({ text, path: "table.js", url: "file:///table.js", format: "module" }).code.length;
  }
  assert.ok(sizeFor(1000) < 2.5 * sizeFor(500));
});

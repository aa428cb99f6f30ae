import assert from "node:assert/strict";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { makeProject, root, runNode } from "./support/process.js";

const explain = (files, ...args) =>
  runNode([join(root, "dist/cli.js"), "explain", ...args], { cwd: makeProject(files) });

const PROJECT = {
  "app.ts": `import { chan, go as spawn, group, parallel } from "gosched";
import { readFileSync } from "node:fs";
import { count, rank } from "./lib/index.js";
import * as shapes from "./lib/shapes.ts";
import legacy from "./legacy.cjs";
console.log("the program ran");
const limits = { most: 3 };
let hits = 0;
function neverReached() { for (;;); }
async function collect(jobs: any) {
  const seen: number[] = [];
  for await (const job of jobs) seen.push(job);
  return seen;
}
function handle(req: any, pick: () => void) {
  return spawn(function reply() { return count(req.body.n) + limits.most; }), spawn(pick);
}
function load(path: string) { return readFileSync(path); }
async function tally(n: number) { await spawn.main(function onMain() { hits += n; }); return n; }
spawn(collect, chan());
spawn.with({ name: "x" }).blocking(load, "a"); spawn(function outer() { return load("b"); });
spawn(tally, 1);
parallel([[1]], rank);
group(({ go }) => { go(function area() { return new shapes.Square(2).area(); }); });
spawn(legacy.sum, [1, 2]);
spawn(readFileSync, "a");
import("./missing.js");
`,
  "lib/index.ts": `export * from "./count.ts";\nexport * from "./index.ts";\nexport { default as rank } from "./rank.ts";\n`,
  "lib/count.ts": `\ufeffexport function count(n: number) {\r\n  let sum = 0;\r\n  for (let i = 0; i < n; i++) sum += i;\r\n  return sum;\r\n}\r\n`,
  "lib/rank.ts": `function byCost(a: number, b: number) { while (a > 9) a /= 2; return a - b; }
export default function rank(rows: number[], more: any) { more.unknowable(); return rows.sort(byCost); }`,
  "lib/shapes.ts": `export class Square {
  side: number;
  constructor(side: number) { this.side = side; }
  area() { return [...sides(this.side)].length; }
  unused() { for (;;); }
}
function* sides(n: number) { yield n; }`,
  "legacy.cjs": `const { twice } = require("./twice.cjs");
module.exports = { sum(list) { let total = 0; for (let i = 0; i < list.length; i++) total += twice(list[i]); return total; } };`,
  "twice.cjs": "exports.twice = function twice(n) { return 2 * n; };",
};

describe("gosched explain", { timeout: 60_000 }, () => {
  let text;
  before(async () => {
    const { stdout, stderr, code } = await explain(PROJECT, "app.ts");
    assert.equal(code, 0, stderr);
    text = stdout.replaceAll("\\", "/");
  });
  const linesOf = (head) =>
    text
      .trim()
      .split("\n\n")
      .find((entry) => entry.startsWith(head))
      ?.split("\n    ")
      .slice(1);

  test("lists what goroutines reach through imports, and runs nothing", () => {
    const names = [...text.matchAll(/^(\S.*) \(\S+:\d+\)$/gm)].map(([, name]) => name);
    const expected = `Square.area,Square.constructor,area,byCost,class Square,collect,count,load,outer,rank,reply,sides,sum,tally,twice`;
    assert.deepEqual(names.sort(), expected.split(","));
    assert.doesNotMatch(text, /the program ran/);
  });

  test("tells preemptible code from native and opaque", () => {
    assert.equal(linesOf("count (lib/count.ts:1)")[0], "preemptible in its loops");
    assert.match(linesOf("sides")[0], /^native, since it is a generator/);
    assert.match(linesOf("Square.constructor")[0], /^native, since it is a constructor/);
    assert.equal(linesOf("byCost")[1], "native under rows.sort() at lib/rank.ts:2");
    assert.deepEqual(linesOf("load"), [
      "started at app.ts:21",
      "opaque in readFileSync() at app.ts:18",
      "pinned for good by readFileSync() at app.ts:18",
      "captures nothing",
    ]);
  });

  test("names the variable that pins, and says when only a run can tell", () => {
    assert.equal(linesOf("collect")[2], "pinned by `seen` (an array)");
    assert.equal(linesOf("sum")[2], "pinned by `list` (an array)");
    assert.match(linesOf("count")[1], /^may be pinned by `n`,/);
    assert.equal(linesOf("outer")[2], "pinned for good by readFileSync() at app.ts:18");
    assert.ok(linesOf("tally").includes("mobile"), text);
  });

  test("names what is captured", () => {
    assert.deepEqual(linesOf("reply").slice(-2), ["captures `req.body.n`", "reads module-level `limits`"]);
    assert.equal(linesOf("tally").at(-1), "captures nothing");
  });

  test("says what it cannot follow", () => {
    assert.deepEqual(linesOf("Started from a package"), ["readFileSync (app.ts:26)"]);
    assert.deepEqual(linesOf("Could not follow"), [
      "app.ts:27: the import of ./missing.js",
      "app.ts:16: the function of a goroutine, `pick`",
      "lib/rank.ts:2: the call of `more.unknowable`",
    ]);
  });

  test("refuses a missing file and a syntax error", async () => {
    const missing = await explain({}, "none.ts");
    assert.equal(missing.code, 2);
    assert.match(missing.stderr, /takes the file/);
    const broken = await explain({ "a.ts": 'import "./b.ts";', "b.ts": "let = ;" }, "a.ts");
    assert.equal(broken.code, 1);
    assert.match(broken.stderr, /b\.ts/);
  });
});

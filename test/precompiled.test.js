import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { makeProject, root, runNode, scratchFolder } from "./support/process.js";
import { APP, CLI, limit, OUTPUT, runsApp, succeeds } from "./tools/support.js";

/** The package with no dependencies, and so with no parser. */
function copyOfGosched(folder = scratchFolder()) {
  mkdirSync(folder, { recursive: true });
  for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(folder, name), { recursive: true });
  return folder;
}

const withoutParser = copyOfGosched();

async function built(files) {
  const cwd = makeProject(files, withoutParser);
  await succeeds([CLI, "build", "src"], cwd);
  rmSync(join(cwd, "src"), { recursive: true });
  return cwd;
}

describe("gosched build", limit, () => {
  test("makes an app that needs no hook, parser or source", async () => {
    const cwd = await built(APP);
    await runsApp(["dist/app.js"], cwd);
    await runsApp(["--import", join(root, "dist/register.js"), "dist/app.js"], cwd);
  });

  test("gives modules an extension that Node takes for their format", async () =>
    runsApp(["dist/app.mjs"], await built({ ...APP, "package.json": "{}" }), OUTPUT));

  test("rewrites specifiers, copies data, and keeps a shebang", async () => {
    const cwd = await built({
      "src/my app.ts": `#!/usr/bin/env gosched\r
        import { go } from "gosched"; import { one } from "@/é/one"; import two from "./two.cjs";
        import data from "./data.json" with { type: "json" };
        console.log(await go(async () => one() + two() + (await import("./late.ts")).four + data.eight));`,
      "src/é/one/index.ts": "\ufeffexport const one = (): number => 1;",
      "src/two.cts": 'import inner = require("./100%"); export = (): number => inner.two;',
      "src/100%.ts": "export const two = 2;",
      "src/late.ts": "export const four: number = 4;",
      "src/data.json": '{ "eight": 8 }',
      "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
    });
    assert.match(readFileSync(join(cwd, "dist/my app.js"), "utf8"), /^#!\/usr\/bin\/env node\n/);
    await runsApp(["--no-warnings", "dist/my app.js"], cwd, "15\n");
  });

  test("loads the same files as the command", async () => {
    const cwd = makeProject({
      "package.json": '{ "imports": { "#own/*": "./src/own/*" } }',
      "src/app.ts": `import type { Shape } from "../types.ts";
        import { go } from "gosched"; import { own } from "#own/work.ts";
        import { dot } from "./db/query"; import { linked } from "./linked/user";
        import plain from "./plain.js"; import assigned from "./assigned.ts"; import typed from "./typed.cts";
        console.log(dot, ...plain, linked, assigned, typed, await go(own), (await import(\`./db\`)).name);`,
      "types.ts": "export type Shape = 1;",
      "src/own/work.ts": 'export const own = () => "own";',
      "src/db.ts": 'export const name = "file";',
      "src/db/index.ts": 'export const name = "index";',
      "src/db/query.ts": 'export { name as dot } from ".";',
      "src/plain.js": 'module.exports = [require("./config"), require("./lib")]; return;',
      "src/config.json": '"json"',
      "src/config/index.js": 'module.exports = "wrong";',
      "src/lib/package.json": '{ "main": "main.js" }',
      "src/lib/main.js": 'module.exports = "main";',
      "src/lib/index.js": 'module.exports = "wrong";',
      "src/assigned.ts":
        'import type { Shape } from "../types.ts"; import os = require("node:os"); export = typeof os;',
      "src/typed.cts": 'import type { Shape } from "../types.ts"; module.exports = "typed";',
      "src/far/away/user.ts": 'export { linked } from "../value";',
      "src/far/value.ts": 'export const linked = "real";',
      "src/value.ts": 'export const linked = "wrong";',
    });
    symlinkSync(join(cwd, "src/far/away"), join(cwd, "src/linked"), "junction");
    const expected = "index json main real object typed own file\n";
    await runsApp([CLI, "src/app.ts"], cwd, expected);
    assert.match((await succeeds([CLI, "explain", "src/app.ts"], cwd)).stdout, /own.*work\.ts:1/);
    await succeeds([CLI, "build", "src"], cwd);
    rmSync(join(cwd, "src"), { recursive: true });
    await runsApp(["dist/app.mjs"], cwd, expected);
  });

  test("removes its former output when a module changes format", async () => {
    const cwd = makeProject({ "package.json": "{}", "src/app.ts": "console.log(1);" });
    await succeeds([CLI, "build", "src"], cwd);
    assert.deepEqual(readdirSync(join(cwd, "dist")), ["app.js", "app.js.map"]);
    writeFileSync(join(cwd, "src/app.ts"), "export const two = 2;");
    await succeeds([CLI, "build", "src"], cwd);
    assert.deepEqual(readdirSync(join(cwd, "dist")), ["app.mjs", "app.mjs.map"]);
  });

  test("does not write over a source through a link", async () => {
    const cwd = makeProject({ "src/lib/a.js": "export const a = 1;", "dist/keep": "" });
    symlinkSync(join(cwd, "src/lib"), join(cwd, "dist/lib"), "junction");
    assert.match((await runNode([CLI, "build", "src"], { cwd })).stderr, /leads to the source/);
    assert.equal(readFileSync(join(cwd, "src/lib/a.js"), "utf8"), "export const a = 1;");
  });

  test("messages and stack traces name the source", async () => {
    const cwd = await built({
      "src/app.ts": `import { go } from "gosched";
        type Gone = 1;
        const list: number[] = [];
        console.log(await go(() => list.push(1)).catch((error) => error.message));
        throw new Error("on main");`,
    });
    const { stdout, stderr } = await runNode(["--enable-source-maps", "dist/app.js"], { cwd });
    assert.match(stdout, /`list` \(src.app\.ts:3\)/);
    assert.match(stderr, /Error: on main\n +at .*src.app\.ts:5:15/);
  });

  test("refuses what it cannot do, and says why", async () => {
    for (const [files, args, code, message] of [
      [{}, [], 2, /takes the folder/],
      [{ "src/a.ts": "" }, ["src/a.ts"], 2, /takes the folder/],
      [{ "src/a.ts": "" }, ["src", "--fast"], 2, /Unknown option '--fast'/],
      [{ "src/a.ts": "" }, ["src", "--out-dir", "."], 2, /holds the sources/],
      [{ "src/a.ts": "", "src/a.js": "" }, ["src"], 1, /would both become/],
      [{ "src/a.ts": 'import "../b.js";', "b.ts": "" }, ["src"], 1, /b\.ts, which is outside the folder/],
      [{ "src/a.ts": "\nconst x = ;" }, ["src"], 1, /a\.ts:2/],
    ]) {
      const cwd = makeProject(files);
      const result = await runNode([CLI, "build", ...args], { cwd });
      assert.deepEqual([result.code, existsSync(join(cwd, "a.js"))], [code, false]);
      assert.match(result.stderr, message);
    }
  });
});

describe("a precompiled library with its own copy of gosched", limit, () => {
  async function project() {
    const cwd = makeProject({
      "lib/index.ts": `import { chan, go, stats } from "gosched";
        console.log("once");
        export class Box { constructor(readonly n: number) {} }
        export function spin(): never { for (;;); }
        export const doubled = (n: number) => go(() => new Box(2 * n));
        export { chan, stats };`,
      "node_modules/lib/package.json": '{ "type": "module", "exports": "./index.js" }',
      "app.ts": `import { go, stats } from "gosched"; import * as lib from "lib";
        const boxes = lib.chan<lib.Box>();
        go(async () => boxes.send(await lib.doubled(2)));
        for await (const box of boxes) { console.log(box instanceof lib.Box, box.n, stats === lib.stats); break; }
        console.log(await go.with({ timeout: 20 })(() => lib.spin()).catch((error) => error.name));`,
      "plain.js": 'import { doubled } from "lib"; console.log((await doubled(3)).n);',
    });
    await succeeds([CLI, "build", "lib", "--out-dir", "node_modules/lib"], cwd);
    return [cwd, copyOfGosched(join(cwd, "node_modules/lib/node_modules/gosched"))];
  }

  test("shares the program's scheduler, and serves a program with no hook", async () => {
    const [cwd] = await project();
    await runsApp(["--import", "gosched/register", "app.ts"], cwd, "once\ntrue 4 true\nTimeoutError\n");
    await runsApp(["plain.js"], cwd, "once\n6\n");
  });

  test("is refused if either is of an incompatible version", async () => {
    const [cwd, copy] = await project();
    const edit = (file, text, replacement) =>
      writeFileSync(file, readFileSync(file, "utf8").replace(text, replacement));
    edit(join(cwd, "node_modules/lib/index.js"), /precompiled [\d.]+"/, 'precompiled 99"');
    assert.match((await runNode(["plain.js"], { cwd })).stderr, /compiled by gosched 99.*Build it again/);
    edit(join(copy, "dist/runtime.cjs"), /series: "[\d.]+"/, 'series: "99"');
    assert.match((await runNode(["plain.js"], { cwd })).stderr, /both gosched 99 and gosched \d/);
  });
});

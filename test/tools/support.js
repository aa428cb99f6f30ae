import assert from "node:assert/strict";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeProject, root, runNode, scratchFolder } from "../support/process.js";

export const CLI = join(root, "dist/cli.js");
export const limit = { timeout: 120_000, concurrency: 2 };

/** The path of a file of one of the tools that are installed here. */
export const tool = (path) => join(import.meta.dirname, "node_modules", path);

export function projectWith(tools, files, gosched = root) {
  const cwd = makeProject(files, gosched);
  for (const name of tools) {
    mkdirSync(dirname(join(cwd, "node_modules", name)), { recursive: true });
    symlinkSync(tool(name), join(cwd, "node_modules", name), "junction");
  }
  return cwd;
}

export async function succeeds(args, cwd, env) {
  const result = await runNode(args, { cwd, env, timeout: 60_000 });
  assert.equal(result.code, 0, result.stdout + result.stderr);
  return result;
}

export function moved(folder) {
  const empty = scratchFolder();
  cpSync(folder, empty, { recursive: true });
  return empty;
}

/** One program for every tool. It has no top-level await, so that it can become CommonJS. */
export const APP = {
  "src/app.ts": `import { createHash } from "node:crypto";
import { chan, go } from "gosched";
import { Mutex } from "gosched/sync";
import legacy from "legacy";
import { mainOnly } from "main-only";
import shout, { Tally } from "modern";
import { next } from "./counter.js";
import { Circle, fail } from "./shapes.js";

console.log("top level", mainOnly());
const SCALE = { factor: 3 };
const log: string[] = [];

async function main(): Promise<void> {
  const results = chan<Circle>(1);
  const lock = new Mutex();
  const radius = 2;
  go(async (shared: Mutex) => {
    await results.send(new Circle(shared instanceof Mutex ? radius * SCALE.factor : 0));
  }, lock);
  for await (const circle of results) {
    console.log(circle instanceof Circle, circle.area());
    break;
  }
  console.log(await go(() => shout(legacy("a")) + new Tally().add(2) + createHash("md5").update("").digest("hex")[0]));
  console.log(await go(shout, "passed"), await go(() => next() < next()));
  console.log(await go(() => go.main((entry: string) => log.push(entry), "entry")), log.join());
  const stack: string = await go(fail, 3).catch((error) => error.stack);
  console.log(/shapes\\.ts:\\d+/.exec(stack)?.[0]);
}
main();
`,
  "src/shapes.ts": `interface Shape {
  area(): number;
}
export class Circle implements Shape {
  constructor(private readonly radius: number) {}
  area(): number {
    return 3 * this.radius ** 2;
  }
}
export function fail(rounds: number): never {
  for (let i = 0; i < rounds; i++);
  throw new Error("here");
}
`,
  "src/counter.ts": '"use per-thread";\nlet count = 0;\nexport const next = (): number => ++count;\n',
  "node_modules/modern/package.json": '{ "type": "module", "exports": { "import": "./a.js", "default": "./a.js" } }',
  "node_modules/modern/a.js": `export default (text) => text.toUpperCase();
    export class Tally { #sum = 1; add(n) { return this.#sum += n; } }`,
  "node_modules/legacy/package.json": "{}",
  "node_modules/main-only/package.json": "{}",
  "node_modules/legacy/index.js": 'module.exports = (text) => text + require("node:path").extname("a.b");',
  "node_modules/main-only/index.js": `if (!require("node:worker_threads").isMainThread) console.log("loaded on a thread");
    exports.mainOnly = () => "once";`,
};

export const OUTPUT = "top level once\ntrue 108\nA.B3d\nPASSED true\n1 entry\nshapes.ts:12\n";

export async function runsApp(args, cwd, expected = OUTPUT) {
  const { stdout, stderr } = await succeeds(args, cwd);
  assert.deepEqual({ stdout, stderr }, { stdout: expected, stderr: "" });
}

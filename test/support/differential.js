/** Runs the same functions in plain Node and in each form that the compiler gives them, and compares their traces. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { makeProject, root, runNode } from "./process.js";
import { makeVariant } from "./variant.js";

export const programs = join(root, "test/programs/language");

export function readPrograms(...paths) {
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(programs, path), "utf8")]));
}

let restless;

/** A runtime in which a goroutine is suspended at every safepoint. */
export function restlessRuntime() {
  restless ??= makeVariant(
    ["[Global.flag]: ", "[Global.flag]: Int32Array.of(1) ?? "],
    ["if (isFlagRaised())", "if (true)"],
    ["const isOver = answerFlag();", "const isOver = answerFlag() || processor !== 0;"],
  );
  return restless;
}

const FORMS = [
  { title: "on main", place: "main" },
  { title: "in a goroutine", place: "goroutine" },
  { title: "in a goroutine that is suspended at every safepoint", place: "goroutine", isRestless: true },
  { title: "under a native frame", place: "native" },
];

/** Declares a test for each form of each of `files`, which are `{ path: text }`. */
export function compareForms(files, timeout) {
  const paths = Object.keys(files);
  // Compiled modules are cached by path, so forms that share a folder compile once.
  const cwd = makeProject({ ...readPrograms("run.js", "trace.js"), ...files });

  async function run(place, gosched) {
    const dist = gosched && pathToFileURL(join(gosched, "dist"));
    const hook = gosched ? ["--import", `${dist}/register.js`] : [];
    const args = [...hook, "run.js", place, `${dist}/index.js`, ...paths];
    const { code, stdout, stderr } = await runNode(args, { cwd, timeout });
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  }

  let expected;
  for (const { title, place, isRestless } of FORMS) {
    describe(title, () => {
      let actual;
      before(async () => {
        expected ??= await run("main");
        actual = await run(place, isRestless ? restlessRuntime() : root);
      });
      for (const path of paths) {
        it(`${path} does what it does in plain Node`, () => {
          const cases = Object.entries(expected.traces[path]);
          assert.notEqual(cases.length, 0);
          for (const [name, trace] of cases) assert.deepEqual({ [name]: actual.traces[path][name] }, { [name]: trace });
        });
      }
      if (!isRestless) return;
      it("is really suspended", () => {
        const cases = Object.values(expected.traces).flatMap(Object.keys).length;
        assert.ok(actual.preemptions > 5 * cases, `${actual.preemptions} preemptions in ${cases} cases`);
      });
    });
  }
}

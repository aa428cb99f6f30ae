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

/** A copy of the runtime that suspends a goroutine at every safepoint, and then moves it unless it is pinned. */
export function restlessRuntime() {
  restless ??= makeVariant(
    ["[Global.flag]: ", "[Global.flag]: Int32Array.of(1) ?? "],
    ["if (isFlagRaised())", "if (true)"],
    ["const isOver = answerFlag();", "const isOver = answerFlag() || processor !== 0;"],
    // The monitor would take back a goroutine that waits for a thread to boot.
    ["function evictArrivals(thread) {", "function evictArrivals(thread) { return;"],
    ["function place(g) {", "function place(g, mustMove) {"],
    [
      "if (isLessCrowded(thread, best, g) &&",
      "if (mustMove ? thread !== thisThread : isLessCrowded(thread, best, g) &&",
    ],
    ["if (isHog) requeue(", "if (running.pinned === undefined && !place(g, true));\nelse if (isHog) requeue("],
  );
  return restless;
}

export const FORMS = [
  { title: "on main", place: "main" },
  { title: "in a goroutine", place: "goroutine" },
  { title: "in a goroutine that is suspended and moved at every safepoint", place: "goroutine", isRestless: true },
  { title: "under a native frame", place: "native" },
];

/**
 * @param files `{ path: text }`.
 * @returns A function that runs them in one of the forms, or with none in plain Node.
 */
export function runnerFor(files, timeout) {
  // Compiled modules are cached by path, so forms that share a folder compile once.
  const cwd = makeProject({ ...readPrograms("run.js", "trace.js", "props.js"), ...files });
  return async (form) => {
    const dist = form && pathToFileURL(join(form.isRestless ? restlessRuntime() : root, "dist"));
    const hook = form ? ["--import", `${dist}/register.js`] : [];
    const args = [...hook, "run.js", form?.place ?? "main", `${dist}/index.js`, ...Object.keys(files)];
    const { code, stdout, stderr } = await runNode(args, { cwd, timeout, env: { GOMAXPROCS: "2" } });
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  };
}

export function assertRestless({ traces, preemptions, migrations }) {
  const cases = Object.values(traces).flatMap(Object.keys).length;
  assert.ok(preemptions > 2 * cases, `${preemptions} suspensions in ${cases} cases`);
  assert.ok(migrations > cases, `${migrations} moves in ${cases} cases`);
}

/** Declares a test for each form of each of `files`. */
export function compareForms(files, timeout) {
  const run = runnerFor(files, timeout);
  let expected;
  for (const form of FORMS) {
    describe(form.title, () => {
      let actual;
      before(async () => {
        expected ??= await run();
        actual = await run(form);
      });
      for (const path of Object.keys(files)) {
        it(`${path} does what it does in plain Node`, () => {
          const cases = Object.entries(expected.traces[path]);
          assert.notEqual(cases.length, 0);
          for (const [name, trace] of cases) assert.deepEqual({ [name]: actual.traces[path][name] }, { [name]: trace });
        });
      }
      if (form.isRestless) it("is really suspended and moved", () => assertRestless(actual));
    });
  }
}

// Counters have 32 bits, which turn negative at 2³¹ and return to zero at 2³². The clock takes 25 and 50 days to get there.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { root, runNode } from "./support/process.js";
import { MOVABLE_CLOCK, makeVariant } from "./support/variant.js";

function makeRunner(edge) {
  const cwd = makeVariant(
    MOVABLE_CLOCK,
    ["var messages = 0;", `var messages = ${edge - 20};`],
    ["MAX_ARENA_BYTES = 2 ** 32", "MAX_ARENA_BYTES = 2 ** 28"],
  );
  for (const path of ["test/programs", "test/support", "src/memory"]) {
    cpSync(join(root, path), join(cwd, path), { recursive: true });
  }
  return async (name, procs) => {
    const args = ["--expose-gc", "--import", "./dist/register.js", "test/programs/wrap.js", name, `${edge}`];
    const { code, stdout, stderr } = await runNode(args, { cwd, env: { GOMAXPROCS: `${procs}` }, timeout: 60_000 });
    assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
    return stdout;
  };
}

for (const bits of [31, 32]) {
  describe(`at 2 ** ${bits}`, { concurrency: 2 }, () => {
    const run = makeRunner(2 ** bits);

    test("rings, ticks, progress counts and the clock wrap under chaos", () => run("chaos", 4));
    test("goroutines are still counted", () => run("liveCount", 2));
    test("a full arena still waits for another thread's collection", () => run("collection", 2));
    test("timers of that many milliseconds are not early", () => run("longTimers", 2));

    test("changed variables still reach goroutines, and their output keeps its order", async () => {
      assert.equal(await run("republishing", 2), "0\n1\n2\n3\n4\n5\n");
    });
  });
}

describe("after more than 2 ** 31 ms", { concurrency: 2 }, () => {
  const run = makeRunner(0);

  test("in which the process stood still, preemption works and the process exits", () => run("longPause", 1));

  test("in one blocking call, the dump and the metrics give its length", async () => {
    assert.match(await run("longCall", 1), /blocking call, 40320 min/);
  });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { runNode } from "./support/process.js";

/** For each number of Ps to start with. A failure prints the seed of its round. */
const SECONDS = Number(process.env.CHAOS_SECONDS ?? 1.5);
const SEED = process.env.CHAOS_SEED;

for (const procs of [1, 4]) {
  test(`in a chaos that starts with ${procs} Ps, each goroutine, finally and message counts once`, async (t) => {
    const args = ["--expose-gc", "--import", "./dist/register.js", "test/programs/chaos.js"];
    const { code, stdout, stderr } = await runNode([...args, SEED ?? `${procs * 1e6}`, `${SECONDS}`], {
      env: { GOMAXPROCS: `${procs}` },
      timeout: 1000 * (SECONDS + 60),
    });
    assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
    t.diagnostic(stdout.trim());
    const { completed, cancelled, messages, children } = JSON.parse(stdout);
    assert.ok(Math.min(completed, cancelled, messages, children) > 0, stdout);
  });
}

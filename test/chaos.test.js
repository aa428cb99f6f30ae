import assert from "node:assert/strict";
import { test } from "node:test";
import { runNode } from "./support/process.js";

/** For each number of Ps to start with. A failure prints the seed of its round. */
const SECONDS = Number(process.env.CHAOS_SECONDS ?? 2);

for (const procs of [1, 4]) {
  test(`in a chaos that starts with ${procs} Ps, each goroutine, finally, lock and message counts once`, async (t) => {
    const args = ["--expose-gc", "--import", "./dist/register.js", "test/programs/chaos/main.js"];
    const { code, stdout, stderr } = await runNode(args, {
      env: {
        GOMAXPROCS: `${procs}`,
        CHAOS_SECONDS: `${SECONDS}`,
        CHAOS_SEED: process.env.CHAOS_SEED ?? `${procs}000000`,
      },
      timeout: 1000 * (SECONDS + 90),
    });
    assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
    const lines = stdout.trim().split("\n");
    for (const line of lines) t.diagnostic(line);
    assert.ok(Math.min(...Object.values(JSON.parse(lines.at(-1)))) > 0, stdout);
  });
}

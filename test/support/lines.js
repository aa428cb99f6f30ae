import assert from "node:assert/strict";
import { runProject } from "./process.js";

/** What a project prints, if it ends by itself with no complaint. It has two Ps, unless `env` says otherwise. */
export async function linesOf(files, env = {}) {
  const { code, stdout, stderr } = await runProject(files, { timeout: 25_000, env: { GOMAXPROCS: "2", ...env } });
  assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
  return stdout.trimEnd().split("\n");
}

/** Source for `onTwoThreads(fn)`, which gives the results of `fn` from two goroutines that are on different threads. */
export const ON_TWO_THREADS = `import { go, shared } from "gosched";
  export function onTwoThreads(fn) {
    const arrived = shared(Int32Array, 1);
    const meet = () => {
      // The live array pins it. A preemption could otherwise bring both to one thread after they have met.
      const results = [];
      if (Atomics.add(arrived, 0, 1) === 0) Atomics.wait(arrived, 0, 1);
      else Atomics.notify(arrived, 0);
      results.push(fn());
      return results[0];
    };
    return Promise.all([go(meet), go(meet)]);
  }`;

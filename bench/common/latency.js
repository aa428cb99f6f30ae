import { setTimeout } from "node:timers/promises";

const INTERVAL_MS = 5;

/**
 * Submits a task every 5 ms, whether or not the earlier ones have finished. Each is timed from when it was due, so a
 * stall counts against every task that it delays.
 *
 * @param {import("./submit.js").Submit} submit
 * @param {(submitted: number) => boolean} shouldGoOn
 */
export async function measureLatency(submit, shouldGoOn) {
  const start = performance.now();
  const latencies = [];
  const tasks = [];
  for (let n = 0; shouldGoOn(n); n++) {
    const due = start + n * INTERVAL_MS;
    while (performance.now() < due) await setTimeout(due - performance.now());
    tasks.push(
      submit(n).then((result) => {
        latencies.push(performance.now() - due);
        return result;
      }),
    );
  }
  const result = (await Promise.all(tasks)).reduce((sum, each) => sum + each, 0);
  return { result, p99Ms: latencies.sort((a, b) => a - b)[Math.ceil(0.99 * latencies.length) - 1] };
}

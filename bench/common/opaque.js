import { measureLatency } from "./latency.js";
import { allAtOnce } from "./submit.js";

/**
 * Submits the long tasks all at once, and short ones until those are done. Only the second round is reported.
 *
 * @param {{ long: import("./submit.js").Submit, short: import("./submit.js").Submit, countThreads: () => number }} pool
 * @param {{ warmUp: number, size: number }} sizes
 */
export async function measureOpaque(pool, { warmUp, size }) {
  let threads = 0;
  async function round(count) {
    const start = performance.now();
    let ms;
    const batch = allAtOnce(pool.long, count).finally(() => {
      ms = performance.now() - start;
    });
    const { p99Ms } = await measureLatency(pool.short, () => {
      threads = Math.max(threads, pool.countThreads());
      return ms === undefined;
    });
    return { result: await batch, ms, p99Ms, threads };
  }
  await round(warmUp);
  return round(size);
}

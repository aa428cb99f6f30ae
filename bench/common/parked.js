import { setTimeout } from "node:timers/promises";
import { readArguments, report } from "./protocol.js";

// A task checks in just before it parks, so the last few need a moment more.
const SETTLE_MS = 100;

/**
 * `park` starts the tasks. It gives a function that releases them, and counts those that then ran.
 *
 * @param {(count: number) => Promise<() => PromiseLike<number>>} park
 */
export async function reportParked(park) {
  async function round(count) {
    const before = process.memoryUsage.rss();
    const start = performance.now();
    const release = await park(count);
    const parkedAt = performance.now();
    await setTimeout(SETTLE_MS);
    const rssGrowth = process.memoryUsage.rss() - before;
    const pause = performance.now() - parkedAt;
    return { rssGrowth, result: await release(), ms: performance.now() - start - pause };
  }
  const { warmUp, size } = readArguments();
  await round(warmUp);
  report(await round(size));
}

import { setTimeout } from "node:timers/promises";
import { measureIdleCpu } from "./idle-cpu.js";

/** Threads that the first result did not wait for are still starting, which is not idleness. */
const SETTLE_MS = 500;

/** @param {PromiseLike<number>} firstTask */
export async function measureStartUp(firstTask) {
  const result = await firstTask;
  // This clock starts with the process.
  const ms = performance.now();
  await setTimeout(SETTLE_MS);
  return { result, ms, idleCpuPercent: await measureIdleCpu() };
}

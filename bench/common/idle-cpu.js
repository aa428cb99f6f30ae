import { setTimeout } from "node:timers/promises";

/** The CPU time of all the process's threads over the next second, as a percentage of one core. */
export async function measureIdleCpu() {
  const start = performance.now();
  const before = process.cpuUsage();
  await setTimeout(1000);
  const { user, system } = process.cpuUsage(before);
  return (100 * (user + system)) / 1000 / (performance.now() - start);
}

import { availableParallelism } from "node:os";

/** tinypool is a fork of piscina, and takes the same options. */
const { default: Pool } = await import(process.env.BENCH_POOL ?? "piscina");

export const procs = Number(process.env.GOMAXPROCS ?? availableParallelism());

/** A fixed size, since piscina's performance notes warn about the cost of starting and stopping threads under load. */
export function startPool(file = "tiny-task.js", name = "double", threads = procs) {
  const filename = new URL(`../common/${file}`, import.meta.url).href;
  return new Pool({ filename, name, minThreads: threads, maxThreads: threads });
}

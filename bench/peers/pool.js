import { availableParallelism } from "node:os";
import { Piscina } from "piscina";

const threads = Number(process.env.GOMAXPROCS ?? availableParallelism());

/** A fixed size, since piscina's performance notes warn about the cost of starting and stopping threads under load. */
export function startPool(file = "tiny-task.js", name = "double") {
  const filename = new URL(`../common/${file}`, import.meta.url).href;
  return new Piscina({ filename, name, minThreads: threads, maxThreads: threads });
}

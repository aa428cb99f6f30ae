import { availableParallelism } from "node:os";
import { Piscina } from "piscina";

const threads = Number(process.env.GOMAXPROCS ?? availableParallelism());

// A fixed size, since piscina's performance notes warn about the cost of starting and stopping threads under load.
export const pool = new Piscina({
  filename: new URL("../common/tiny-task.js", import.meta.url).href,
  name: "double",
  minThreads: threads,
  maxThreads: threads,
});

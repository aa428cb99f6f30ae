import { procsSetting } from "../host/procs.ts";
import { words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import { P, processorAt, Root, Thread } from "../memory/layout.ts";
import { gauge, histogramOf, liveGoroutines, loadOf, sumOverThreads, totalOf } from "../scheduler/metrics.ts";
import { ringLength } from "../scheduler/ring.ts";
import { lengthOf } from "../scheduler/shared-queues.ts";
import type { Stats } from "../types.ts";

export function stats(): Stats {
  const processors = Array.from({ length: procsSetting() }, (_, index) => processorAt(index));
  const localQueues = processors.map(ringLength);
  const globalQueue = lengthOf(Root.GlobalQueue);
  const local = processors.reduce((count, p, index) => count + localQueues[index] + Math.sign(words[p + P.RunNext]), 0);
  return {
    goroutines: liveGoroutines(),
    runnable:
      local +
      globalQueue +
      lengthOf(Root.ExpiredQueue) +
      lengthOf(Root.BlockingQueue) +
      lengthOf(Root.SlowQueue) +
      sumOverThreads((record) => Math.sign(words[record + Thread.Heir])) +
      gauge(Thread.OwnFresh) +
      gauge(Thread.OwnExpired),
    pinned: gauge(Thread.Pinned),
    threads: load(Root.Machines),
    globalQueue,
    localQueues,
    steals: totalOf(Thread.Steals),
    migrations: totalOf(Thread.Migrations),
    preemptions: totalOf(Thread.Preemptions),
    handoffs: totalOf(Thread.Handoffs),
    bytesCopied: totalOf(Thread.BytesCopied),
    runnableTime: histogramOf(Thread.RunnableTimes),
    runningTime: histogramOf(Thread.RunningTimes),
    processors: processors.map(loadOf),
  };
}

import { procsSetting } from "../host/procs.ts";
import { floats, MAIN_THREAD, words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import type { Total } from "../memory/counters.ts";
import { P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { machinesEnd } from "../scheduler/machines.ts";
import { ringLength } from "../scheduler/ring.ts";
import { lengthOf } from "../scheduler/shared-queues.ts";
import type { Stats } from "../types.ts";

function sum(read: (record: number) => number): number {
  let total = 0;
  for (let thread = MAIN_THREAD, end = machinesEnd(); thread < end; thread++) total += read(threadRecord(thread));
  return total;
}

function gauge(field: Thread): number {
  return sum((record) => load(record + field)) | 0;
}

function total(field: Total): number {
  return sum((record) => floats[(record + field) >> 1]);
}

export function stats(): Stats {
  const processors = Array.from({ length: procsSetting() }, (_, index) => processorAt(index));
  const localQueues = processors.map(ringLength);
  const globalQueue = lengthOf(Root.GlobalQueue);
  const local = processors.reduce((count, p, index) => count + localQueues[index] + Math.sign(words[p + P.RunNext]), 0);
  // Finished is read first, so a goroutine that comes and goes meanwhile cannot make the difference negative.
  const finished = gauge(Thread.Finished);
  return {
    goroutines: (gauge(Thread.Spawned) - finished) | 0,
    runnable:
      local +
      globalQueue +
      lengthOf(Root.ExpiredQueue) +
      lengthOf(Root.BlockingQueue) +
      lengthOf(Root.SlowQueue) +
      gauge(Thread.OwnFresh) +
      gauge(Thread.OwnExpired),
    pinned: gauge(Thread.Pinned),
    threads: load(Root.Machines),
    globalQueue,
    localQueues,
    steals: total(Thread.Steals),
    migrations: total(Thread.Migrations),
    preemptions: total(Thread.Preemptions),
    handoffs: total(Thread.Handoffs),
    bytesCopied: total(Thread.BytesCopied),
  };
}

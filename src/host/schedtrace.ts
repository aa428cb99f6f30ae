/** GOSCHED_SCHEDTRACE: Go's summary of the scheduler, which the monitor prints at intervals. */
import { badArgument } from "../arguments.ts";
import { FIRST_MACHINE, words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import { processorAt, Root } from "../memory/layout.ts";
import { machinesEnd, stateOf } from "../scheduler/machines.ts";
import { ringLength } from "../scheduler/ring.ts";
import { lengthOf, SHARED_QUEUES } from "../scheduler/shared-queues.ts";
import { isSleeping } from "../scheduler/threads.ts";
import { idleProcessors, SPINNER } from "../scheduler/wakeup.ts";
import { writeError } from "./output.ts";

/** @returns Milliseconds, or 0 if it is off. */
export function schedtraceInterval(): number {
  const variable = process.env.GOSCHED_SCHEDTRACE || "0";
  if (/^\d+$/.test(variable)) return Number(variable);
  throw badArgument("GOSCHED_SCHEDTRACE must be a whole number of milliseconds, such as 1000", variable);
}

function summarise(elapsed: number): string {
  let idleThreads = 0;
  for (let thread = FIRST_MACHINE; thread < machinesEnd(); thread++) if (isSleeping(stateOf(thread))) idleThreads++;
  const fields = {
    gomaxprocs: words[Root.Procs],
    idleprocs: idleProcessors(),
    threads: load(Root.Machines),
    spinningthreads: Math.floor(load(Root.Idleness) / SPINNER),
    idlethreads: idleThreads,
    runqueue: SHARED_QUEUES.reduce((sum, queue) => sum + lengthOf(queue), 0),
  };
  const rings = Array.from({ length: fields.gomaxprocs }, (_, index) => ringLength(processorAt(index)));
  const pairs = Object.entries(fields).map(([name, value]) => `${name}=${value}`);
  return `SCHED ${Math.floor(elapsed)}ms: ${pairs.join(" ")} [${rings.join(" ")}]\n`;
}

/** @returns A function for each pass of the monitor, which gives the milliseconds until it has more to print. */
export function schedtracer(start: number): (time: number) => number {
  const interval = schedtraceInterval();
  let due = interval === 0 ? Number.POSITIVE_INFINITY : start;
  return (time) => {
    if (time >= due) {
      writeError(summarise(time - start));
      due = time + interval - ((time - start) % interval);
    }
    return due - time;
  };
}

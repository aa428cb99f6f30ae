/** What the monitor adds to a trace at each tick: changes in the lengths of queues, and in which threads are stuck. */
import { FIRST_MACHINE, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { Event, record } from "./events.ts";
import { machinesEnd } from "./machines.ts";
import { ringLength } from "./ring.ts";
import { lengthOf, SHARED_QUEUES } from "./shared-queues.ts";
import { Stuck, stallOf } from "./stalls.ts";

/** What this trace was last told. Absent means 0. */
const gauges = new Map<number, number>();
const stuckThreads = new Map<number, Stuck>();

function sampleGauge(address: number, value: number): void {
  if (value === (gauges.get(address) ?? 0)) return;
  gauges.set(address, value);
  record(Event.Gauge, address, value);
}

function sampleThread(thread: number, time: number): void {
  const { isBlocked, isOpaque, since } = stallOf(thread);
  const stuck = isBlocked ? Stuck.Blocked : isOpaque ? Stuck.Opaque : Stuck.No;
  if (stuck === (stuckThreads.get(thread) ?? Stuck.No)) return;
  stuckThreads.set(thread, stuck);
  record(Event.Stuck, thread, stuck, time - since, words[threadRecord(thread) + Thread.Callee]);
}

export function sampleForTrace(time: number): void {
  // Only at the start of a trace is it without a chunk.
  if (words[self + Thread.TraceChunk] === 0) for (const told of [gauges, stuckThreads]) told.clear();
  sampleGauge(Root.Procs, words[Root.Procs]);
  for (let index = 0; index < words[Root.MostProcs]; index++)
    sampleGauge(processorAt(index), ringLength(processorAt(index)));
  for (const queue of SHARED_QUEUES) sampleGauge(queue, lengthOf(queue));
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) sampleThread(thread, time);
}

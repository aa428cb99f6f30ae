/** What the monitor measures at each tick: how busy each P is, and for a trace, how long the queues are. */
import { FIRST_MACHINE, floats, words } from "../memory/arena.ts";
import { P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { Event, isTracing, record } from "./events.ts";
import { ownerOf, ringLength } from "./ring.ts";
import { lengthOf, SHARED_QUEUES } from "./shared-queues.ts";

let sampledAt = 0;
let wasResting = true;
const lengths = new Map<number, number>();

function noteLength(queue: number, length: number): void {
  if (lengths.get(queue) !== length) record(Event.QueueLength, queue, length);
  lengths.set(queue, length);
}

export function sampleLoad(time: number): void {
  const elapsed = wasResting ? 0 : time - sampledAt;
  sampledAt = time;
  wasResting = words[Root.MonitorResting] !== 0;
  for (let index = 0; index < words[Root.Procs]; index++) {
    const p = processorAt(index);
    const owner = ownerOf(p);
    if (owner >= FIRST_MACHINE && words[threadRecord(owner) + Thread.Current] !== 0)
      floats[(p + P.BusyMs) >> 1] += elapsed;
    if (isTracing()) noteLength(p, ringLength(p));
  }
  if (isTracing()) for (const queue of SHARED_QUEUES) noteLength(queue, lengthOf(queue));
  else lengths.clear();
}

/** What the monitor measures at each tick: how busy each P is. */
import { FIRST_MACHINE, floats, words } from "../memory/arena.ts";
import { P, processorAt, Root, Thread, threadRecord } from "../memory/layout.ts";
import { ownerOf } from "./ring.ts";

let sampledAt = 0;
let wasResting = true;

/** An M that may have callbacks does not spin, so between goroutines it keeps its P only to run those. */
function isAtWork(record: number): boolean {
  return words[record + Thread.Current] !== 0 || words[record + Thread.LoopBusy] !== 0;
}

export function sampleLoad(time: number): void {
  const elapsed = wasResting ? 0 : time - sampledAt;
  sampledAt = time;
  wasResting = words[Root.MonitorResting] !== 0;
  for (let index = 0; index < words[Root.Procs]; index++) {
    const p = processorAt(index);
    const owner = ownerOf(p);
    if (owner >= FIRST_MACHINE && isAtWork(threadRecord(owner))) floats[(p + P.BusyMs) >> 1] += elapsed;
  }
}

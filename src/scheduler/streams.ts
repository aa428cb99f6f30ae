/**
 * Goroutines that do little but pass values to each other run fastest on one core: apart, each value costs both of them
 * cache misses. So a thief leaves a P alone while its owner streams values, and its short queue keeps turning over.
 */
import { words } from "../memory/arena.ts";
import { MAX_PROCS, P, processorAt, Thread, threadRecord } from "../memory/layout.ts";
import { ownerOf, ringLength } from "./ring.ts";

/** Per millisecond: one in 350 ns, which is about what crossing cores adds to a small message. */
const STREAMING_TRANSFERS = 2800;
const WINDOW_MS = 0.01;
/** A stream that has lasted is more likely paused, by the collector or the optimiser, than over. */
const SHORTEST_GRACE_MS = 0.3;
const LONGEST_GRACE_MS = 10;
const LONGEST_RING = 2;

const seenTransfers = new Int32Array(MAX_PROCS);
const seenTurnover = new Int32Array(MAX_PROCS);
const seenAt = new Float64Array(MAX_PROCS);
const streamingSince = new Float64Array(MAX_PROCS);
const sparedUntil = new Float64Array(MAX_PROCS);

function spare(index: number, time: number): void {
  if (time > sparedUntil[index]) streamingSince[index] = time;
  sparedUntil[index] = time + Math.min(SHORTEST_GRACE_MS + (time - streamingSince[index]) / 2, LONGEST_GRACE_MS);
}

export function isStreaming(index: number, time: number): boolean {
  const p = processorAt(index);
  const queued = ringLength(p);
  if (queued > LONGEST_RING) return false;
  const elapsed = time - seenAt[index];
  if (elapsed >= WINDOW_MS) {
    const owner = threadRecord(ownerOf(p));
    const transfers = words[owner + Thread.Transfers];
    const turnover = words[p + P.Head] + (queued === 0 ? words[owner + Thread.Progress] : 0);
    const isQuick = ((transfers - seenTransfers[index]) | 0) >= STREAMING_TRANSFERS * elapsed;
    if (isQuick && (turnover | 0) !== seenTurnover[index]) spare(index, time);
    seenTransfers[index] = transfers;
    seenTurnover[index] = turnover;
    seenAt[index] = time;
  }
  return time < sparedUntil[index];
}

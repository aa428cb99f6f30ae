/**
 * Goroutines that do little but pass values to each other run fastest on one core: apart, each value costs both of them
 * cache misses. So a thief leaves a P alone while its owner streams values, and its short queue keeps turning over.
 */
import { words } from "../memory/arena.ts";
import { MAX_PROCS, P, processorAt, Thread, threadRecord } from "../memory/layout.ts";
import { ownerOf, ringLength } from "./ring.ts";

/** Per millisecond: one in 250 ns, which is about what a value costs when it crosses cores. */
const STREAMING_TRANSFERS = 4000;
const WINDOW_MS = 0.01;
/** Long enough to outlast a minor collection. */
const GRACE_MS = 0.5;
const LONGEST_RING = 2;

const seenTransfers = new Int32Array(MAX_PROCS);
const seenTurnover = new Int32Array(MAX_PROCS);
const seenAt = new Float64Array(MAX_PROCS);
const sparedUntil = new Float64Array(MAX_PROCS);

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
    if (isQuick && (turnover | 0) !== seenTurnover[index]) sparedUntil[index] = time + GRACE_MS;
    seenTransfers[index] = transfers;
    seenTurnover[index] = turnover;
    seenAt[index] = time;
  }
  return time < sparedUntil[index];
}

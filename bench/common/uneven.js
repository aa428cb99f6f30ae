// The workers of uneven-workers, which go/uneven_workers.go mirrors.
import { churn } from "./long-tasks.js";
import { record } from "./tally.js";

/** Dealt out in turn to two threads, these would give one of them six times the other's work. */
export const LOADS = [8, 1, 8, 1, 4, 1, 4, 1];

/**
 * About 0.1 ms for each unit of load.
 *
 * @param {import("./tally.js").Tally} tally
 * @param {number} load
 * @param {number} round
 */
export function step(tally, load, round) {
  record(tally, churn(round + 1, load * 100_000) & 0xff);
}

/** @param {import("./tally.js").Tally} tally */
export function checksumOf(tally) {
  let sum = 0;
  for (const [key, count] of tally) sum += key * count;
  return sum;
}

/** For a pool, in which a worker is one task. */
export function work({ load, rounds }) {
  const tally = new Map();
  for (let round = 0; round < rounds; round++) step(tally, load, round);
  return checksumOf(tally);
}

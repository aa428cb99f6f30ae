import { setTimeout } from "node:timers/promises";
import { churn } from "./long-tasks.js";
import { readArguments, report } from "./protocol.js";

/** A cache line for each hog's count. */
const STRIDE = 16;
const ROUND_STEPS = 25_000;
const UNDISTURBED_MS = 500;
const WARM_UP_HOGS = 4;

/**
 * @param {Int32Array} rounds
 * @param {number} index
 * @param {Int32Array} stop
 */
export function hog(rounds, index, stop) {
  let state = index + 1;
  while (Atomics.load(stop, 0) === 0) {
    state = churn(state, ROUND_STEPS);
    Atomics.add(rounds, index * STRIDE, 1);
  }
  return state;
}

/** Runs `during` once every hog has had a slice, and gives the hogs' time per round meanwhile. */
async function withHogs({ startHog, share }, count, during) {
  const rounds = share(count * STRIDE);
  const stop = share(1);
  const hogs = Array.from({ length: count }, (_, index) => startHog(rounds, index, stop));
  const counts = () => hogs.map((_, index) => Atomics.load(rounds, index * STRIDE));
  const total = () => counts().reduce((sum, each) => sum + each);
  while (counts().includes(0)) await setTimeout(10);
  const [start, before] = [performance.now(), total()];
  const outcome = await during();
  const roundMs = (performance.now() - start) / (total() - before);
  Atomics.store(stop, 0, 1);
  await Promise.all(hogs);
  return { outcome, roundMs };
}

/**
 * The hogs' best time is that of one per P, with nothing else to do, in either round.
 *
 * @param {{ procs: number, startHog: Function, share: (length: number) => Int32Array }} runtime
 * @param {(count: number) => Promise<object>} probe
 */
export async function reportBesideHogs(runtime, probe) {
  const { warmUp, size, variant } = readArguments();
  let bestMs = Number.POSITIVE_INFINITY;
  async function round(count, hogs) {
    const undisturbed = await withHogs(runtime, runtime.procs, () => setTimeout(UNDISTURBED_MS));
    bestMs = Math.min(bestMs, undisturbed.roundMs);
    const { outcome, roundMs } = await withHogs(runtime, hogs, () => probe(count));
    return { ...outcome, hogSlowdown: roundMs / bestMs };
  }
  await round(warmUp, WARM_UP_HOGS);
  report(await round(size, Number(variant)));
}

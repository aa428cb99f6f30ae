import { setTimeout } from "node:timers/promises";
import { go, maxProcs, shared } from "gosched";
import { churn } from "../common/long-tasks.js";
import { readArguments, report } from "../common/protocol.js";

/** A cache line for each hog's count. */
const STRIDE = 16;
const ROUND_STEPS = 25_000;
const UNDISTURBED_MS = 1000;

function hog(rounds: Int32Array, index: number, stop: Int32Array): number {
  let state = index + 1;
  while (Atomics.load(stop, 0) === 0) {
    state = churn(state, ROUND_STEPS);
    Atomics.add(rounds, index * STRIDE, 1);
  }
  return state;
}

/** Runs `during` once every hog has had a slice, and gives the hogs' time per round meanwhile. */
async function withHogs<T>(count: number, during: () => Promise<T>): Promise<{ outcome: T; roundMs: number }> {
  const rounds = shared(Int32Array, count * STRIDE);
  const stop = shared(Int32Array, 1);
  const hogs = Array.from({ length: count }, (_, index) => go(hog, rounds, index, stop));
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

/** The hogs' best time is that of one per P, with nothing else to do, in either round. */
export async function reportBesideHogs(probe: (count: number) => Promise<object>): Promise<void> {
  const { warmUp, size, variant } = readArguments();
  let bestMs = Number.POSITIVE_INFINITY;
  async function round(count: number): Promise<object> {
    const undisturbed = await withHogs(maxProcs(), () => setTimeout(UNDISTURBED_MS));
    bestMs = Math.min(bestMs, undisturbed.roundMs);
    const { outcome, roundMs } = await withHogs(Number(variant), () => probe(count));
    return { ...outcome, hogSlowdown: roundMs / bestMs };
  }
  await round(warmUp);
  report(await round(size));
}

/**
 * Sharing a P between fresh and expired work. Fresh work goes first and cuts expired slices short, but runs up a debt.
 * Once that is a whole slice, expired work gets one slice undisturbed. So each has about half under load.
 */
import { FIRST_MACHINE, words } from "../memory/arena.ts";
import { P, processorAt, Root } from "../memory/layout.ts";
import { coarseNow, coarseSince, SLICE_MS } from "./clock.ts";
import { expiryFlag, raiseFlag } from "./flag.ts";
import { ownerOf } from "./ring.ts";

function debtOf(p: number): number {
  return Math.min(words[p + P.Debt] + coarseSince(words[p + P.ExpiredAt]), SLICE_MS);
}

export function isExpiredWorkOwed(p: number): boolean {
  return debtOf(p) === SLICE_MS;
}

export function beginExpiredSlice(p: number): void {
  words[p + P.Debt] = debtOf(p);
  words[p + P.ExpiredAt] = coarseNow();
  words[p + P.ExpiredTick] = words[p + P.Tick];
}

function runsExpiredWork(p: number): boolean {
  return words[p + P.ExpiredTick] === words[p + P.Tick];
}

/** For a slice that was preempted. While no expired work waits, nothing is owed. */
export function settleDebt(p: number, othersAreExpired: boolean): void {
  if (othersAreExpired && !runsExpiredWork(p)) return;
  words[p + P.Debt] = othersAreExpired ? Math.max(words[p + P.Debt] - coarseSince(words[p + P.ExpiredAt]), 0) : 0;
  words[p + P.ExpiredAt] = coarseNow();
}

export function yieldsToFreshWork(p: number): boolean {
  return runsExpiredWork(p) && words[p + P.Debt] < SLICE_MS;
}

/** For whoever has put fresh work in the global queue when no P is idle. */
export function cutExpiredSlice(): void {
  for (let index = 0; index < words[Root.Procs]; index++) {
    const p = processorAt(index);
    if (!yieldsToFreshWork(p)) continue;
    const owner = ownerOf(p);
    if (owner >= FIRST_MACHINE && raiseFlag(owner, expiryFlag(p))) return;
  }
}

/**
 * Plays rounds of chaos for CHAOS_SECONDS, from the seed CHAOS_SEED, and fails unless every goroutine, `finally` block,
 * lock and message is accounted for. A run of a minute or more also prints its progress, and fails if memory grows.
 */
import assert from "node:assert/strict";
import { stats } from "gosched";
import { arenaBytes } from "../../support/arena.js";
import { playRound, totals } from "./round.js";

const SECONDS = Number(process.env.CHAOS_SECONDS ?? 2);
const FIRST_SEED = Number(process.env.CHAOS_SEED ?? 1);
const IS_LONG = SECONDS >= 60;
const PERIODS = 12;
const MB = 2 ** 20;

/** Garbage and spare threads come and go, so a period counts with the least that it needed after any round. */
async function playUntil(end) {
  const least = { rss: Number.POSITIVE_INFINITY, arena: Number.POSITIVE_INFINITY };
  do {
    await playRound(FIRST_SEED + totals.rounds);
    least.rss = Math.min(least.rss, process.memoryUsage.rss() / MB);
    least.arena = Math.min(least.arena, arenaBytes() / MB);
  } while (performance.now() < end);
  return least;
}

/** The first half is for threads, heaps and compiled code to reach their size. */
function assertFlat(name, sizes, allowance) {
  const before = Math.max(...sizes.slice(0, PERIODS / 2));
  const after = Math.min(...sizes.slice(-2));
  assert.ok(after <= allowance * before, `${name} grew from ${before.toFixed(1)} to ${after.toFixed(1)} MB`);
}

const start = performance.now();
if (IS_LONG) {
  const periods = [];
  for (let period = 1; period <= PERIODS; period++) {
    const { rss, arena } = await playUntil(start + (1000 * SECONDS * period) / PERIODS);
    periods.push({ rss, arena });
    const seconds = Math.round((performance.now() - start) / 1000);
    const memory = `RSS ${rss.toFixed(0)} MB, arena ${arena.toFixed(2)} MB`;
    console.log(`${seconds} s: ${totals.rounds} rounds, ${stats().threads} threads, ${memory}`);
  }
  assertFlat(
    "RSS",
    periods.map(({ rss }) => rss),
    1.2,
  );
  assertFlat(
    "the arena",
    periods.map(({ arena }) => arena),
    1.2,
  );
} else {
  await playUntil(start + 1000 * SECONDS);
}
console.log(JSON.stringify(totals));

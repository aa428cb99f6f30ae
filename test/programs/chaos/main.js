/**
 * Plays rounds of chaos for CHAOS_SECONDS, from the seed CHAOS_SEED, and fails unless every goroutine, `finally` block,
 * lock and message is accounted for. A run of a minute or more also prints its progress, and fails if memory grows.
 */
import assert from "node:assert/strict";
import { stats } from "gosched";
import { arenaBytesInUse } from "../../support/arena.js";
import { playRound, totals } from "./round.js";

const SECONDS = Number(process.env.CHAOS_SECONDS ?? 2);
const FIRST_SEED = Number(process.env.CHAOS_SEED ?? 1);
const PERIODS = 12;
const RSS_ALLOWANCE = 1.2;
const ARENA_ALLOWANCE_KB = 32;

const start = performance.now();

async function playUntil(seconds) {
  do await playRound(FIRST_SEED + totals.rounds);
  while (performance.now() < start + 1000 * seconds);
}

/** The first half is for threads, heaps and compiled code to reach their size. */
function assertFlat(name, sizes, limitAfter) {
  const before = Math.max(...sizes.slice(0, PERIODS / 2));
  assert.ok(Math.min(...sizes.slice(-2)) <= limitAfter(before), `${name} grew: ${sizes.join(" ")}`);
}

async function playLong() {
  const [rssMb, arenaKb] = [[], []];
  for (let period = 1; period <= PERIODS; period++) {
    await playUntil((SECONDS * period) / PERIODS);
    arenaKb.push(Math.round((await arenaBytesInUse()) / 2 ** 10));
    rssMb.push(Math.round(process.memoryUsage.rss() / 2 ** 20));
    const progress = `${Math.round(process.uptime())} s: ${totals.rounds} rounds, ${stats().threads} threads`;
    console.log(`${progress}, RSS ${rssMb.at(-1)} MB, ${arenaKb.at(-1)} KB of the arena in use`);
  }
  assertFlat("RSS in MB", rssMb, (before) => RSS_ALLOWANCE * before);
  assertFlat("The arena in KB", arenaKb, (before) => before + ARENA_ALLOWANCE_KB);
}

await (SECONDS >= 60 ? playLong() : playUntil(SECONDS));
console.log(JSON.stringify(totals));

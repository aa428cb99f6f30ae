import assert from "node:assert/strict";
import { setTimeout as nodeSleep } from "node:timers/promises";
import { inspect } from "node:util";
import { configure, go, maxProcs, stats } from "gosched";
import { dump } from "gosched/debug";
import { playActors } from "./actors.js";
import { draw } from "./common.js";
import { playLocks } from "./locks.js";
import { playStream } from "./stream.js";
import { playSwarm } from "./swarm.js";

const STUCK_MS = 60_000;

// Spares would otherwise keep coming for minutes, and their memory would look like a leak.
configure({ maxThreads: 40 });

export const totals = { rounds: 0, completed: 0, cancelled: 0, messages: 0, children: 0, lockings: 0 };

async function disturb(seed, isOver) {
  for (let turn = 0; !isOver(); turn++) {
    await nodeSleep(draw(seed, turn, 80));
    maxProcs([1, 2, 4, 16][draw(seed + 1, turn, 4)]);
    const choice = draw(seed + 2, turn, 128);
    if (choice < 4) globalThis.gc();
    else if (choice < 8) await go(() => void globalThis.gc());
    else if (choice === 8) assert.match(await dump(), /goroutines?\b/);
  }
}

/** The seed fixes what the round does, but not how its threads interleave. Needs --expose-gc. */
export async function playRound(seed) {
  const report = () => console.error(`Replay with CHAOS_SEED=${seed}.`, inspect(stats(), { depth: 0, compact: true }));
  process.on("exit", report);
  const watchdog = setTimeout(() => assert.fail("the round is stuck"), STUCK_MS).unref();
  let isOver = false;
  const disturbance = disturb(draw(seed, 4, 2 ** 30), () => isOver);
  const plays = [playActors, playLocks, playSwarm, playStream];
  const [finishActors] = await Promise.all(plays.map((play, index) => play(draw(seed, index, 2 ** 30), totals)));
  isOver = true;
  await disturbance;
  await finishActors();
  assert.equal(stats().pinned, 0);
  clearTimeout(watchdog);
  process.off("exit", report);
  totals.rounds++;
}

// Each side pins itself with a Map, and they are on different threads, so every hit crosses between cores.
import { threadId } from "node:worker_threads";
import { type Chan, chan, go, gosched, maxProcs, shared } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { record, type Tally, total } from "../common/tally.js";

/** Keeps its thread busy until the other side has started too, on another. */
async function play(side: number, threads: Int32Array, inbox: Chan<number>, outbox: Chan<number>, rounds: number) {
  const tally: Tally = new Map();
  Atomics.store(threads, side, threadId);
  while (Atomics.load(threads, 1 - side) === 0);
  await gosched();
  let ball = 0;
  for (let i = 0; i < rounds; i++) {
    if (side === 0) await outbox.send(ball);
    ball = (await inbox.recv()) as number;
    record(tally, ball);
    if (side === 1) await outbox.send(ball + 1);
  }
  return total(tally) + (side === 0 ? ball : 0);
}

async function rally(rounds: number): Promise<number> {
  const [ping, pong] = [chan<number>(), chan<number>()];
  for (;;) {
    const threads = shared(Int32Array, 2);
    const scores = await Promise.all([
      go(play, 0, threads, pong, ping, rounds),
      go(play, 1, threads, ping, pong, rounds),
    ]);
    if (threads[0] !== threads[1]) return scores[0] + scores[1];
    // Only the warm-up may find the second thread still starting.
    if (rounds === sizes.size) throw new Error("Both sides ran on one thread");
  }
}

const sizes = readArguments();
if (maxProcs() < 2) throw new Error("This needs two Ps");
report(await measure(rally, sizes));

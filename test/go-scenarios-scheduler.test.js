// Scenarios from Go's tests of fairness and progress. A scheduler that fails one of these mostly never ends it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { chan, go, gosched, maxProcs, select, shared, sleep, stats } from "gosched";
import { dump } from "gosched/debug";
import { lockThread } from "gosched/sync";
import { fromEveryCaller, limit } from "./support/callers.js";
import { atEveryProcCount } from "./support/procs.js";

/** A module-level view pins nobody. */
const counts = shared(Int32Array, 4);

function times(length, action) {
  return Promise.all(Array.from({ length }, (_, index) => action(index)));
}

function scenario(title, body) {
  test(title, limit, () => body(counts.fill(0)));
}

/** Each player busy-waits for its turn. @returns How many turns were taken. */
async function takeTurns(players, rounds) {
  await times(players, (player) =>
    go(() => {
      for (let turn = player; turn < players * rounds; turn += players) {
        while (Atomics.load(counts, 0) !== turn);
        Atomics.add(counts, 0, 1);
      }
    }),
  );
  return counts[0];
}

function work(steps) {
  let hash = 1;
  for (let step = 0; step < steps; step++) hash = Math.imul(hash, 31) ^ step;
  return hash;
}

/** `counts[pair]` is its work so far, in thousands of steps. Both pairs stop when either has done `goal`. */
async function returnBalls(ball, pair, thousands, goal) {
  for await (const _ of ball) {
    Atomics.add(counts, pair, thousands);
    if (Math.max(counts[0], counts[1]) >= goal) return ball.close();
    await ball.send(work(1000 * thousands));
  }
}

async function rally(pair, thousands) {
  const ball = chan();
  await Promise.all([ball.send(0), times(2, () => go(returnBalls, ball, pair, thousands, 200_000))]);
}

atEveryProcCount((procs) => {
  scenario("four goroutines that busy-wait on each other all finish, just after others have parked", async () => {
    const gate = chan();
    const parked = times(2 * procs, () => go(() => gate.recv()));
    assert.equal(await takeTurns(4, 3), 12);
    gate.close();
    await parked;
  });

  scenario("two busy loops that await each other both finish", async () => assert.equal(await takeTurns(2, 5), 10));

  scenario("ping-pong pairs whose work per turn is 1000 to 1 get totals within a factor of 20", async () => {
    await Promise.all([rally(0, 1000), rally(1, 1)]);
    const [heavy, light] = counts;
    assert.ok(heavy < 20 * light && light < 20 * heavy, `heavy ${heavy}, light ${light}`);
  });

  fromEveryCaller("a timer fires beside endless channel traffic on every P", "fired", async () => {
    const stop = chan();
    async function play(ball) {
      while ((await select({ in: ball, out: ball.sending(0), stop })).key !== "stop");
    }
    const pairs = times(procs, (_, ball = chan()) => times(2, () => go(play, ball)));
    await sleep(20);
    stop.close();
    await pairs;
    return "fired";
  });

  for (const [kind, wrap] of Object.entries({ free: (fn) => fn(), locked: lockThread })) {
    scenario(`others progress beside a gosched loop on every P, in ${kind} goroutines`, async () => {
      async function yieldUntilDone() {
        Atomics.add(counts, 0, 1);
        while (Atomics.load(counts, 1) < 20) await gosched();
      }
      const yielders = times(procs, () => go(() => wrap(yieldUntilDone)));
      while (Atomics.load(counts, 0) < procs) await sleep(1);
      for (let i = 0; i < 20; i++) assert.equal(await go(() => Atomics.add(counts, 1, 1)), i);
      await yielders;
    });
  }

  // Nothing stops the world here. These are what Go stops it for.
  scenario("resizes and dumps beside endless spawning neither hang nor lose a goroutine", async () => {
    const ended = chan(procs);
    function spawnNext() {
      Atomics.add(counts, 0, 1);
      if (Atomics.load(counts, 1) === 0) go(spawnNext);
      else ended.trySend();
    }
    for (let chain = 0; chain < procs; chain++) go(spawnNext);
    for (let round = 0; round < 50; round++) {
      const before = Atomics.load(counts, 0);
      assert.equal(maxProcs(1 + (round % 3)), procs);
      if (round % 25 === 0) assert.match(await dump(), /goroutines?: /);
      maxProcs(procs);
      while (Atomics.load(counts, 0) === before) await turn();
    }
    Atomics.store(counts, 1, 1);
    await times(procs, () => ended.recv());
    while (stats().goroutines > 0) await sleep(1);
  });
});

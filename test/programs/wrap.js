// Usage: wrap.js <case> <edge>. Sets counters in the arena near an edge, and crosses it. Needs the variant of
// wrap.test.js, whose clock can be set.
import assert from "node:assert/strict";
import { setTimeout as nodeSleep } from "node:timers/promises";
import { after, chan, go, select, shared, sleep, stats, ticker } from "gosched";
import { dump } from "gosched/debug";
import { P, processorAt, Root, Thread, threadRecord } from "../../src/memory/layout.ts";
import { arenaBytesInUse, threadRecords, words } from "../support/arena.js";
import { block } from "./chaos/common.js";
import { playRound } from "./chaos/round.js";
import { spinUntil } from "./scheduler/helpers.js";
import { raise, raised, until } from "./scheduler/record.js";

const DAY_MS = 86_400_000;
const MAIN = 1;
const THREADS_END = 64;
const edge = Number(process.argv[3]);
const clockOffset = new Float64Array(words.buffer, 0, 2).subarray(1);

function setClock(ms) {
  clockOffset[0] = ms - Number(process.hrtime.bigint()) / 1e6;
}

async function passDays(days) {
  clockOffset[0] += days * DAY_MS;
  await go(sleep, 5);
}

/** Each P and each thread is at another distance, so that they cross at different moments. */
function approachEdge() {
  for (let index = 0; index < 16; index++) {
    const [p, start] = [processorAt(index), edge - 300 - 97 * index];
    words[p + P.Tick] = words[p + P.Head] = start;
    words[p + P.Control] = start & 0xffff;
    words[p + P.Tenures] = edge - 2;
  }
  // Only threads that have existed have counts. Else a sum would jump when a new one starts.
  words[Root.MachinesEnd] = THREADS_END;
  for (let thread = MAIN; thread < THREADS_END; thread++) {
    for (const field of [Thread.Progress, Thread.Transfers, Thread.Spawned, Thread.Finished]) {
      words[threadRecord(thread) + field] = edge - 5 * thread;
    }
    words[threadRecord(thread) + Thread.CollectedEpoch] = edge - 2;
  }
  for (const field of [Root.LinkEpoch, Root.CollectionEpoch, Root.KeeperMail]) words[field] = edge - 2;
  for (const turn of [Root.StdoutTurn, Root.StderrTurn]) words.fill(edge - 2, turn, turn + 2);
  setClock(edge - DAY_MS);
}

function assertCrossed(name, ...addresses) {
  assert.ok(
    addresses.some((address) => ((words[address] - edge) | 0) > 0),
    `${name} never reached the edge`,
  );
}

let setting = 0;

const cases = {
  async chaos() {
    approachEdge();
    await playRound(edge);
    setClock(edge - 40);
    await playRound(edge + 1);
    await arenaBytesInUse();
    assertCrossed("the clock", Root.Clock);
    assertCrossed("the keeper's mail", Root.KeeperMail);
    assertCrossed("the epoch of collections", Root.CollectionEpoch);
    for (const name of ["Tick", "Head", "Tenures"]) assertCrossed(name, processorAt(0) + P[name]);
    for (const name of ["Progress", "Transfers", "Spawned", "Finished"]) {
      assertCrossed(name, ...threadRecords().map((record) => record + Thread[name]));
    }
  },

  async republishing() {
    approachEdge();
    for (; setting < 6; setting++) await go(() => console.log(setting));
    assertCrossed("the epoch of module-level data", Root.LinkEpoch);
    assertCrossed("the ticket for stdout", Root.StdoutTurn);
  },

  /** Main's count of spawns wraps, and no count of ends does. */
  async liveCount() {
    approachEdge();
    const gate = chan();
    const tasks = Array.from({ length: 10 }, () => go(() => gate.recv()));
    assertCrossed("Spawned", threadRecord(MAIN) + Thread.Spawned);
    assert.equal(stats().goroutines, 10);
    gate.close();
    await Promise.all(tasks);
    assert.equal(stats().goroutines, 0);
  },

  /** The arena is full of what a busy thread has dropped, and main must wait for that thread's collection. */
  async collection() {
    const message = new ArrayBuffer(20 * 2 ** 20);
    const fill = (channel, length) => {
      assert.throws(
        () => {
          while (channel.trySend(new ArrayBuffer(length)));
        },
        { code: "ERR_GO_LIMIT" },
      );
    };
    const channel = chan(100);
    // Memory that has come and gone puts off the next collection.
    fill(channel, message.byteLength);
    while (channel.length > 0) await channel.recv();
    await go((length) => {
      fill(chan(100), length);
      setImmediate(() => block(150, raise(0)));
    }, message.byteLength);
    spinUntil(() => raised(0) > 0);
    for (const record of threadRecords()) words[record + Thread.CollectedEpoch] = edge - 1;
    words[Root.CollectionEpoch] = edge - 1;
    assert.ok(channel.trySend(message));
  },

  /** As after a checkpoint. A loop under a constructor is preempted by the coarse clock, and the process exits by it. */
  async longPause() {
    await go(sleep, 1);
    await passDays(30);
    class Spinner {
      constructor() {
        spinUntil(() => raised(0) > 0);
      }
    }
    await go(() => {
      go(raise, 0);
      new Spinner();
    });
  },

  async longCall() {
    const gate = shared(Int32Array, 1);
    const call = go.blocking(() => Atomics.wait(gate, 0, 0, raise(0)));
    await until(() => raised(0) > 0);
    for (let week = 0; week < 4; week++) await passDays(7);
    const text = await dump();
    Atomics.store(gate, 0, 1);
    Atomics.notify(gate, 0);
    await call;
    // It is counted just after the result is sent. Any other goroutine that ran as the clock moved adds its week.
    await until(() => stats().runningTime.sumMs >= 28 * DAY_MS);
    console.log(text);
  },

  /** Node's own timers fire at once if they are longer than 2³¹ − 1 ms. */
  async longTimers() {
    const ms = edge + DAY_MS;
    const ticks = ticker(ms);
    const waits = [go(sleep, ms), go(() => select({ late: after(ms) })), go(() => ticks.recv())];
    const limited = go.with({ timeout: ms })(() => nodeSleep(50, "in time"));
    assert.equal(await limited, "in time");
    await go(sleep, 1);
    await until(() => stats().runnable === 0);
    for (let left = ms; left > 2 * DAY_MS; left -= DAY_MS) await passDays(1);
    assert.equal(stats().goroutines, waits.length);
    do await passDays(ms / DAY_MS / 4);
    while (stats().goroutines > 0);
    await Promise.all(waits);
  },
};

await cases[process.argv[2]]();

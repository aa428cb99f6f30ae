/** The monitor takes a P, or a private heir, from an M that may come back at any moment. */
import { regainProcessor } from "../../../src/execution/safepoint.ts";
import { words } from "../../../src/memory/arena.ts";
import { wait } from "../../../src/memory/atomics.ts";
import { self } from "../../../src/memory/counters.ts";
import { processorAt, Thread } from "../../../src/memory/layout.ts";
import { chan } from "../../../src/primitives/channel.ts";
import { measurePace } from "../../../src/scheduler/heir.ts";
import { retake, watch } from "../../../src/scheduler/monitor.ts";
import { answerFlag, processor } from "../../../src/scheduler/processor.ts";
import { resize } from "../../../src/scheduler/resize.ts";
import { ownerOf } from "../../../src/scheduler/ring.ts";
import { observeMachines } from "../../../src/scheduler/stalls.ts";
import { SCRATCH } from "../engine/limits.js";
import { M1, M2, MAIN, MONITOR } from "./support/basics.js";
import { blockAt, goroutine, open, receive, safepoint, send, spawn } from "./support/goroutines.js";
import {
  afterMachines,
  afterRunners,
  queue,
  runMachine,
  runQueued,
  share,
  startMachines,
  startRunners,
} from "./support/runtime.js";

const child = goroutine("child", () => {});
const opener = goroutine("opener", open(0));
const yielding = goroutine("parent", spawn(child), spawn(child), safepoint);
const holding = goroutine("parent", spawn(child), regainProcessor, spawn(child));
const blocking = goroutine("parent", spawn(opener), blockAt(0), regainProcessor);
const heir = goroutine("heir", receive, open(0));
const waker = goroutine("waker", send(1), safepoint);
const stuckWaker = goroutine("waker", send(1), blockAt(0));

/** It says so of any M that has made no progress. */
const allBlocked = { isWaiting: () => true, cpuMs: () => 0 };
/** Longer than any of the monitor's grace periods. */
const TICK_MS = 30;

function retaken(parent, outcome) {
  return {
    bounds: [1, 2],
    setUp: [...startMachines(1, M1, M2), queue(MAIN, parent)],
    threads: { [MONITOR]: () => retake(processorAt(0), M1), [M1]: runMachine, [M2]: runMachine },
    check: afterMachines([M1, M2], outcome),
  };
}

function speedUp() {
  words[self + Thread.Progress] += 1e6;
  measurePace();
}

/** The heir is parked on M1, which is in a rapid exchange, and has the waker in its queue. */
function withHeir(fn) {
  return [
    ...startRunners(M1, M2),
    share(() => [chan()]),
    queue(M1, heir),
    [M1, runQueued],
    [M1, speedUp],
    queue(M1, fn),
  ];
}

function untilOpen(tick) {
  for (let time = 0; words[SCRATCH] === 0; time += TICK_MS) {
    tick(time);
    wait(SCRATCH, 0, TICK_MS);
  }
}

function expectToKnow() {
  const knows = processor === 0 || ownerOf(processor) === M1 || words[self + Thread.Flag] !== 0;
  if (!knows) throw new Error("The M has lost its P, and does not know");
}

export const scenarios = {
  "an M finds out that its P is gone": {
    bounds: [4, 8],
    setUp: startRunners(M1),
    threads: {
      [MONITOR]: () => retake(processorAt(0), M1),
      [M1]() {
        answerFlag();
        answerFlag();
      },
    },
    check: [[M1, expectToKnow]],
  },

  "a goroutine loses its P, and steps aside": retaken(yielding, "child(- -) parent(- - -)"),
  "a goroutine loses its P, and waits for one in place": retaken(holding, "child(- -) parent(- - -)"),

  "the monitor finds a blocked M, and passes its P on": {
    bounds: [undefined, 1],
    setUp: [...startMachines(1, M1, M2), queue(MAIN, blocking)],
    threads: {
      [MONITOR]: () => untilOpen((time) => watch(allBlocked, 2, time)),
      [M1]: runMachine,
      [M2]: runMachine,
    },
    check: afterMachines([M1, M2], "opener(-) parent(- - -)"),
  },

  "a P is retired under its M": {
    bounds: [1, 2],
    setUp: [...startMachines(2, M1, M2), queue(MAIN, yielding)],
    threads: { [MAIN]: () => resize(1), [M1]: runMachine, [M2]: runMachine },
    check: afterMachines([M1, M2], "child(- -) parent(- - -)"),
  },

  "an heir is taken, published or rescued": {
    bounds: [2, 5],
    setUp: withHeir(waker),
    threads: {
      [MONITOR]() {
        for (let tick = 0; tick < 3; tick++) observeMachines(allBlocked, 0);
      },
      [M1]: runQueued,
    },
    check: afterRunners([M1, M2], "heir(1 -) waker(- -)"),
  },

  "the heir of a blocked M is rescued": {
    bounds: [1, 2],
    setUp: withHeir(stuckWaker),
    threads: {
      [MONITOR]: () => untilOpen(() => observeMachines(allBlocked, 0)),
      [M1]: runQueued,
      [M2]: () => untilOpen(runQueued),
    },
    check: afterRunners([M1, M2], "heir(1 -) waker(- -)"),
  },
};

/** A P's queue and its `runnext`. Whatever goes in must come out exactly once. */

import { allocate } from "../../../src/memory/allocator.ts";
import { words } from "../../../src/memory/arena.ts";
import { store } from "../../../src/memory/atomics.ts";
import { G, P, processorAt, RING_SIZE, Root } from "../../../src/memory/layout.ts";
import { now } from "../../../src/scheduler/clock.ts";
import { acquireProcessor, idleProcessor, processor } from "../../../src/scheduler/processor.ts";
import { ready } from "../../../src/scheduler/ready.ts";
import { changeOwner, grabHalf, hasQueuedWork, ownerOf, popRing, pushRing } from "../../../src/scheduler/ring.ts";
import { nextRunnable } from "../../../src/scheduler/search.ts";
import { takeOne } from "../../../src/scheduler/shared-queues.ts";
import { steal } from "../../../src/scheduler/steal.ts";
import { SCRATCH } from "../engine/limits.js";
import { expectEqual, M1, M2, M3, MAIN, MONITOR, startScheduler } from "./support/basics.js";

const P1 = processorAt(0);
const WAS_TAKEN = SCRATCH;
const loot = new Int32Array(RING_SIZE);

/** The first `queued` records go in M1's ring, whose head and tail wrap two places later. */
function withRecords(machines, count, queued) {
  const makeRecords = (shared) => {
    shared.records = Array.from({ length: count }, () => allocate(G.Size));
    for (const g of shared.records) words.fill(0, g, g + G.Size);
    words[P1 + P.Head] = 2 ** 31 - 2;
    words[P1 + P.Control] = 2 ** 16 - 2;
  };
  const fill = ({ records }) => {
    for (const g of records.slice(0, queued)) pushRing(P1, g);
  };
  const owners = machines.map((thread) => [thread, acquireProcessor]);
  return [startScheduler(machines.length, machines.length), [MAIN, makeRecords], ...owners, [M1, fill]];
}

function took({ notes }, g) {
  if (g !== 0) notes.push(g);
}

function grab(shared, p = P1) {
  const taken = grabHalf(p, loot);
  for (let i = 0; i < taken; i++) took(shared, loot[i]);
  return taken;
}

function checkEachCameOutOnce(shared) {
  for (let index = 0; index < words[Root.Procs]; index++) {
    while (grab(shared, processorAt(index)) !== 0);
    took(shared, words[processorAt(index) + P.RunNext]);
  }
  for (let g = takeOne(Root.GlobalQueue); g !== 0; g = takeOne(Root.GlobalQueue)) took(shared, g);
  const indexes = (records) => records.map((g) => shared.records.indexOf(g)).sort();
  expectEqual("The goroutines that came out", `${indexes(shared.notes)}`, `${indexes(shared.records)}`);
}

const check = [[MAIN, checkEachCameOutOnce]];

function putGetSteal(length) {
  return {
    bounds: [2, 4],
    setUp: withRecords([M1, M2, M3], length + 3, length),
    threads: {
      [M1](shared) {
        pushRing(P1, shared.records[length]);
        pushRing(P1, shared.records[length + 1]);
        took(shared, popRing(P1));
        pushRing(P1, shared.records[length + 2]);
        took(shared, popRing(P1));
      },
      [M2]: (shared) => grab(shared),
      [M3]: (shared) => took(shared, steal(now())),
    },
    check,
  };
}

export const scenarios = {
  ...Object.fromEntries(
    Array.from({ length: RING_SIZE + 1 }, (_, length) => [`put, get and steal from ${length}`, putGetSteal(length)]),
  ),

  "runnext is displaced, taken and stolen": {
    bounds: [3, 6],
    setUp: withRecords([M1, M2], 3, 0),
    threads: {
      [M1](shared) {
        ready(shared.records[0], true);
        ready(shared.records[1], true);
        took(shared, nextRunnable());
        ready(shared.records[2], true);
        took(shared, nextRunnable());
      },
      [M2](shared) {
        for (let round = 0; round < 3; round++) took(shared, nextRunnable() || steal(now()));
      },
    },
    check,
  },

  "a queue that is never empty never looks empty": {
    bounds: [4, 8],
    setUp: [...withRecords([M1, M2], 3, 0), [M1, ({ records }) => ready(records[0], true)]],
    threads: {
      // Its `runnext` is full until the one that it displaced is in the ring, and the other way round.
      [M1](shared) {
        ready(shared.records[1], true);
        took(shared, nextRunnable());
        ready(shared.records[2], true);
        took(shared, popRing(P1));
      },
      [M2]: () => expectEqual("The queue has work", hasQueuedWork(P1), true),
    },
    check,
  },

  "the ring changes hands while its owner puts and gets": {
    bounds: [3, 6],
    setUp: withRecords([M1], 5, 1),
    threads: {
      [M1](shared) {
        pushRing(processor, shared.records[1]);
        took(shared, popRing(processor));
        pushRing(processor, shared.records[2]);
      },
      [MONITOR]: () => idleProcessor(P1, M1) && store(WAS_TAKEN, 1),
      [M2](shared) {
        changeOwner(P1, 0, M2);
        pushRing(P1, shared.records[3]);
        pushRing(P1, shared.records[4]);
        took(shared, popRing(P1));
      },
    },
    check: [...check, [MAIN, () => expectEqual("M1 has the P", ownerOf(P1) === M1, words[WAS_TAKEN] === 0)]],
  },
};

/** No wake-up is lost. There is no monitor here to make up for one. */
import { onBeforeExit } from "../../../src/host/deadlock.ts";
import { sleep } from "../../../src/host/main-thread.ts";
import { words } from "../../../src/memory/arena.ts";
import { MAX_UNITS, Thread, threadRecord, UNIT_FALSE_ALARMS } from "../../../src/memory/layout.ts";
import { chan } from "../../../src/primitives/channel.ts";
import { markDrained } from "../../../src/scheduler/idle.ts";
import { SCRATCH } from "../engine/limits.js";
import { isAlive, runEventLoop } from "../stand-ins/event-loop.js";
import { M1, M2, MAIN } from "./support/basics.js";
import { blockAt, goroutine, note, open, pinnedGoroutine, receive, send, spawn } from "./support/goroutines.js";
import { afterMachines, handlesOf, queue, runMachine, share, start, startMachines } from "./support/runtime.js";

const nothing = () => {};
const first = goroutine("first", nothing);
const second = goroutine("second", nothing);
const opener = goroutine("opener", open(0));
const blocker = goroutine("blocker", blockAt(0));
const parent = goroutine("parent", spawn(opener), blockAt(0));
const pinned = pinnedGoroutine("pinned", receive);
const waker = goroutine("waker", send(1));
const sender = goroutine("sender", send(1), send(2), open(0));

function receiveTwiceOnMain(shared) {
  const [channel] = handlesOf(shared);
  channel.recv().then((value) => {
    note("main", value);
    channel.recv().then((next) => note("main", next));
  });
}

/** What Node does with an event loop that has nothing in it. @returns Whether the process ends. */
function exitIfEmpty() {
  if (!isAlive()) onBeforeExit();
  if (isAlive()) return false;
  note("exit", words[SCRATCH] === 0 ? "early" : "in time");
  return true;
}

export const scenarios = {
  "main gets its mail, and exits only after the last goroutine": {
    bounds: [2, 4],
    setUp: [
      ...startMachines(1, M1),
      share(() => [chan(1)]),
      queue(MAIN, sender),
      [MAIN, receiveTwiceOnMain],
      [MAIN, sleep],
    ],
    threads: { [MAIN]: () => runEventLoop(exitIfEmpty), [M1]: runMachine },
    check: afterMachines([M1], "exit(in time) main(1 2) sender(- - -)"),
  },

  "work arrives as the only M goes to sleep": {
    bounds: [2, 5],
    setUp: [...startMachines(1, M1), queue(MAIN, first)],
    threads: { [MAIN]: (shared) => start(shared, second), [M1]: runMachine },
    check: afterMachines([M1], "first(-) second(-)"),
  },

  "a goroutine spawns and blocks, as the other M goes to sleep": {
    bounds: [1, 3],
    setUp: [...startMachines(2, M1, M2), queue(MAIN, parent)],
    threads: { [M1]: runMachine, [M2]: runMachine },
    check: afterMachines([M1, M2], "opener(-) parent(- -)"),
  },

  "two goroutines from main need both Ms": {
    bounds: [1, 2],
    setUp: startMachines(2, M1, M2),
    threads: {
      [MAIN](shared) {
        start(shared, blocker);
        start(shared, opener);
      },
      [M1]: runMachine,
      [M2]: runMachine,
    },
    check: afterMachines([M1, M2], "blocker(-) opener(-)"),
  },

  "mail for a pinned goroutine arrives as its M goes to sleep": {
    bounds: [2, 5],
    setUp: [...startMachines(1, M1), share(() => [chan(1)]), queue(MAIN, pinned)],
    threads: { [MAIN]: (shared) => handlesOf(shared)[0].trySend(1), [M1]: runMachine },
    check: afterMachines([M1], "pinned(1)"),
  },

  "a pinned goroutine needs the P that another M has": {
    bounds: [1, 3],
    // A drained M is the first to be summoned.
    setUp: [
      ...startMachines(1, M1, M2),
      share(() => [chan()]),
      queue(MAIN, pinned),
      [M1, () => runEventLoop(() => true)],
      [M2, markDrained],
      queue(MAIN, waker),
    ],
    threads: { [M1]: runMachine, [M2]: runMachine },
    check: afterMachines([M1, M2], "pinned(1) waker(-)"),
  },

  "a goroutine is placed on an M that goes to sleep": {
    bounds: [undefined, 2],
    setUp: [
      ...startMachines(2, M1, M2),
      [MAIN, () => words.fill(0, UNIT_FALSE_ALARMS, UNIT_FALSE_ALARMS + MAX_UNITS)],
      [MAIN, () => words[threadRecord(M1) + Thread.Residents]++],
      queue(MAIN, first, second),
    ],
    threads: { [M1]: runMachine, [M2]: runMachine },
    check: afterMachines([M1, M2], "first(-) second(-)"),
  },
};

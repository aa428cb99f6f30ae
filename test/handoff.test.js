import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { run, unpreempted } from "./support/cases.js";
import { root } from "./support/process.js";
import { makeVariant } from "./support/variant.js";

/** STRESS=1 takes about 10 GB of memory. */
const BLOCKED = process.env.STRESS ? 1000 : 50;

describe("blocking calls", () => {
  for (const isDeclared of [true, false]) {
    test(`${BLOCKED} ${isDeclared ? "declared" : "undeclared"} ones wait at once on 4 Ps, while short tasks flow, and give their threads back`, async () => {
      assert.deepEqual(await run(4, root, "handoff.manyBlocked", BLOCKED, isDeclared), {
        bytes: BLOCKED,
        whileAllBlocked: [2, 4, 6],
        wasServed: true,
        hadThreadEach: true,
        afterwards: "a spare again",
      });
    });
  }

  test("those taken for computations make way for the next, without waiting for a standstill", async () => {
    const neverGivesWay = makeVariant(["function admitSlowDetours(time) {", "function admitSlowDetours() { return;"]);
    assert.equal(await run(1, neverGivesWay, "handoff.blockedAfterComputing", 12), 12);
  });

  test("the queue behind a blocked goroutine keeps running", async () => {
    assert.deepEqual(await run(1, root, "handoff.queueBehindBlocked"), { noted: [0, 1, 2, 9], wasHandedOff: true });
  });

  test("a goroutine regains a P before it continues", async () => {
    assert.equal(await run(1, root, "handoff.regainsProcessor"), 0);
  });

  test("loops of brief calls overlap on one P", async () => {
    assert.equal(await run(1, root, "handoff.loopsOfBriefCalls", 10), 10);
  });

  test("a few slow calls do not send a whole backlog of quick ones to spare threads", async () => {
    const handoffs = await run(2, root, "handoff.quickCallsAfterBlocked", 100_000);
    assert.ok(handoffs < 2000, `${handoffs} handoffs`);
  });

  test("at maxThreads they wait their turn, and one thread stays for other work", async () => {
    assert.deepEqual(await run(1, root, "handoff.atThreadLimit"), {
      blocked: 3,
      threads: 4,
      short: "served",
      finished: 10,
    });
  });

  test("go.blocking keeps off threads with pinned goroutines", async () => {
    assert.equal(await run(1, root, "handoff.pinnedBesideBlocking"), 2);
  });

  test("so does a function that is known to block, when it is preempted on its way to the call", async () => {
    assert.equal(await run(1, root, "handoff.preemptedBeforeBlocking"), "x");
  });

  test("it does so however many threads have them", async () => {
    assert.deepEqual(await run(1, root, "handoff.blockersAwaitPinned", 8), [8, 8, 8, 8]);
  });

  test("calls that return, and stay pinned, do not cost a thread each", async () => {
    const threads = await run(1, root, "handoff.blockersThatStayPinned", 30);
    assert.ok(threads < 15, `${threads} threads`);
  });

  test("a thread that starts for a call takes it before work that would pin it", async () => {
    const added = await run(2, root, "handoff.firstCallsAmidPinning");
    // One for each of eight calls. The pool may also grow for a thread that the OS keeps off the cores.
    assert.ok(added <= 12, `${added} threads`);
  });

  test("at maxThreads it uses those threads after all", async () => {
    assert.deepEqual(await run(1, root, "handoff.blockersAtLimitBesidePinned"), [1, 1, 1]);
  });

  test("a thread that is stuck in a callback does not swallow a wake-up", async () => {
    assert.equal(await run(1, root, "handoff.stuckInCallback"), 1);
  });
});

describe("opaque computing", () => {
  test("a backlog needs few threads, and a short task overtakes it", async () => {
    const { mostThreads, overtaken } = await run(2, root, "handoff.opaqueBacklog", 60);
    assert.ok(mostThreads <= 2 * 2 + 3, `${mostThreads} threads`);
    assert.ok(overtaken <= 7, `${overtaken} opaque tasks ended while the short one waited`);
  });

  test("an endless regular expression loses the only P", async () => {
    assert.equal(await run(1, root, "handoff.endlessRegularExpression"), "served");
  });
});

describe("fairness", () => {
  test("pinned hogs that wait for each other all get the one P", async () => {
    assert.deepEqual(await run(1, root, "handoff.pinnedHogs"), [0, 1, 2, 3, 4, 5]);
  });

  test("a signal's listener runs beside a hog", async () => {
    assert.equal(await run(1, root, "handoff.listenerBesideHog"), "stopped");
  });

  test("fork-join to depth 12 ends on one P", async () => {
    assert.equal(await run(1, root, "handoff.forkJoin", 12), 4096);
  });

  for (const procs of [1, 2]) {
    test(`a sleeper beside a hog is late by less than half a slice on ${procs} Ps`, async () => {
      assert.equal(await run(procs, root, "handoff.sleeperBesideHog"), 0);
    });
  }
});

describe("maxProcs(n)", () => {
  test("under load, each goroutine still runs exactly once", async () => {
    assert.deepEqual(await run(2, root, "handoff.resizing"), { previous: [2, 4, 1, 3], wrong: 0 });
  });

  test("flushes a retired P's queue to the global queue", async () => {
    assert.deepEqual(await run(2, unpreempted, "handoff.shrinking"), { before: [4, 4], after: [4], flushed: true });
  });

  test("lets more goroutines run at once", async () => {
    assert.deepEqual(await run(1, unpreempted, "handoff.growing"), { before: 1, met: [true, true, true] });
  });
});

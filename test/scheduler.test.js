import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { NO_SYSMON, run, unpreempted } from "./support/cases.js";
import { root } from "./support/process.js";
import { makeVariant } from "./support/variant.js";

const NO_TICK_61 = ["% GLOBAL_TICK === 0", "=== -1"];
const NO_INHERITANCE = ["if (heir !== 0) return heir;", "if (heir !== 0) return beginSlice(), heir;"];

/** A working scheduler never waits this out. */
const PATIENCE = 20_000;

function range(from, to) {
  return Array.from({ length: to - from + 1 }, (_, index) => from + index);
}

/** The checks that a guard makes pass. Each runs once more below, with its guard removed. */
const guarded = {
  async tick61(gosched) {
    const { lengths, order } = await run(1, gosched, "order.overflow");
    assert.deepEqual(lengths, { global: 129, local: 128 });
    const local = [...range(128, 187), 0, ...range(188, 247), 1, ...range(248, 255)];
    assert.deepEqual(order, [257, ...local, ...range(2, 127), 256]);
  },
  async inheritance(gosched) {
    assert.deepEqual(await run(1, gosched, "order.chainAgainstGlobal"), [1, 2]);
  },
  async chainIsCut(gosched, patience) {
    assert.equal(await run(1, gosched, "preemption.pingPong", patience), true);
  },
  async loopIsCut(gosched, patience) {
    assert.equal(await run(1, gosched, "preemption.tightLoop", patience), true);
  },
};

describe("run order", () => {
  test("the newest goroutine takes runnext, and those it displaced follow in order", async () => {
    assert.deepEqual(await run(1, unpreempted, "order.spawning"), [4, 0, 1, 2, 3]);
  });

  test("a full ring sends its older half and the newcomer to the global queue, which every 61st tick serves", () =>
    guarded.tick61(unpreempted));

  test("runnext inherits the slice, so a chain of hand-offs never reaches tick 61", () =>
    guarded.inheritance(unpreempted));

  for (const isPinned of [false, true]) {
    test(`a woken ${isPinned ? "pinned" : "mobile"} goroutine runs next, after its waker`, async () => {
      assert.deepEqual(await run(1, unpreempted, "order.waking", isPinned), [1, 2, 3]);
    });
  }

  test("gosched goes behind everything that is queued", async () => {
    assert.deepEqual(await run(1, unpreempted, "order.yielding"), [2, 0, 1, 9]);
  });

  test("main's goroutines go to the global queue, of which an empty P takes length / P + 1", async () => {
    assert.deepEqual(await run(2, unpreempted, "order.globalBatch", 2, 100), {
      before: { global: 100, local: 0 },
      after: { global: 49, local: 50 },
    });
  });

  test("a global batch is at most 128", async () => {
    const { after } = await run(1, unpreempted, "order.globalBatch", 1, 300);
    assert.deepEqual(after, { global: 172, local: 127 });
  });

  test("a thief takes the older half, runs the newest of those first, and takes runnext last", async () => {
    const { order, steals } = await run(2, unpreempted, "order.stealing");
    assert.deepEqual(order, [4, 0, 1, 2, 3, 7, 5, 6, 8, 9, 10]);
    assert.equal(steals, 11);
  });
});

describe("preemption on one P", () => {
  test("ends a tight loop in a synchronous helper of another module", () => guarded.loopIsCut(root, PATIENCE));
  test("ends a ping-pong chain", () => guarded.chainIsCut(root, PATIENCE));

  for (const [title, name] of [
    ["ends recursion that has no loop", "recursion"],
    ["ends an endless chain of spawns", "spawnChain"],
    ["lets a native callback run beside a hog", "ioBesideHog"],
    ["does not let a flood of fresh work starve a hog", "hogUnderFlood"],
  ]) {
    test(title, async () => assert.equal(await run(1, root, `preemption.${name}`, PATIENCE), true));
  }

  test("does not make a function's entry a place where a cancellation is thrown", async () => {
    assert.equal(await run(1, root, "preemption.cancelledBetweenCalls", 20), 20);
  });

  test("passes the P to a second thread when the loop cannot unwind", async () => {
    assert.deepEqual(await run(1, root, "preemption.underNativeFrame", PATIENCE), { wasStopped: true, hasGrown: true });
  });

  test("rotates the P among goroutines that hold their threads", async () => {
    assert.deepEqual(await run(1, root, "preemption.heldThreads"), range(0, 5));
  });

  test("runs a short task ahead of 30 hogs", async () => {
    const slices = await run(1, root, "preemption.shortTaskAmongHogs");
    assert.ok(slices <= 1, `it waited for ${slices} slices`);
  });
});

describe("a check fails when its guard is removed", () => {
  const failure = { name: "AssertionError", operator: /^(deepStrictEqual|strictEqual)$/, generatedMessage: true };
  const WAIT = 500;

  test("tick 61", () => assert.rejects(guarded.tick61(makeVariant(...NO_SYSMON, NO_TICK_61)), failure));

  test("slice inheritance", async () => {
    await assert.rejects(guarded.inheritance(makeVariant(...NO_SYSMON, NO_INHERITANCE)), failure);
  });

  test("sysmon", async () => {
    await assert.rejects(guarded.chainIsCut(unpreempted, WAIT), failure);
    await assert.rejects(guarded.loopIsCut(unpreempted, WAIT), failure);
  });
});

describe("threads", () => {
  // On a busy machine a collection can take long enough to count as a stall, and a stalled thread goes on without its P.
  const neverRetaken = makeVariant(["if (shouldRetake) retake(p, owner);", ""]);

  for (const procs of [1, 2]) {
    test(`exactly ${procs} run at once with GOMAXPROCS=${procs}, though there are more threads`, async () => {
      const { most, threads } = await run(procs, neverRetaken, "threads.concurrency");
      assert.equal(most, procs);
      assert.ok(threads > procs);
    });
  }

  test("a goroutine starts on one thread and ends on another, with its locals intact", async () => {
    assert.deepEqual(await run(2, root, "threads.migration"), {
      hasMoved: true,
      trail: "level 0:0.25;level 1:1.25;level 2:2.25;level 3:3.25;",
      big: "1180591620717411303424",
      isNegativeZero: true,
      isSame: true,
      reply: "sent",
      counted: true,
    });
  });

  test("it also moves while it computes a value to send", async () => {
    assert.deepEqual(await run(2, root, "threads.migrationInsideSend"), [
      "level 0:0.25;",
      "level 0:0.25;level 1:1.25;",
    ]);
  });

  test("a goroutine that holds an object stays on its thread", async () => {
    assert.equal(await run(2, root, "threads.pinning"), 1);
  });

  // A thread that seems stuck is passed over on purpose, and on a busy machine any thread can seem so.
  test("four pinned workers spread evenly, also while the second thread boots", async () => {
    assert.deepEqual(await run(2, unpreempted, "threads.spreading", false), [2, 2]);
  });

  test("workers that become pinned only after their first job spread too", async () => {
    assert.deepEqual(await run(2, unpreempted, "threads.spreading", true), [2, 2]);
  });

  for (const procs of [1, 2, 4, 16]) {
    test(`each of 100,000 goroutines runs exactly once on ${procs} Ps`, async () => {
      assert.equal(await run(procs, root, "threads.exactlyOnce", 100_000), 0);
    });
  }

  test("300,000 goroutines are alive at once on a few threads", async () => {
    const count = 300_000;
    const { threads, ...counts } = await run(2, root, "threads.manyAlive", count);
    assert.deepEqual(counts, { goroutines: count, sum: (count * (count - 1)) / 2 });
    assert.ok(threads <= 7, `${threads} threads`);
  });

  test("idle threads burn no CPU", async () => {
    const share = await run(4, root, "threads.idleness");
    assert.ok(share < 0.05, `the idle process used ${share} of a core`);
  });
});

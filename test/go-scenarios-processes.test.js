// Scenarios from Go's tests that need a process of their own: the queues, the thread limit and deadlocks.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { NO_SYSMON, run, unpreempted } from "./support/cases.js";
import { runProject } from "./support/process.js";
import { PROC_COUNTS } from "./support/procs.js";
import { MOVABLE_CLOCK, makeVariant } from "./support/variant.js";

const INTERNALS = [
  "function hasSharedWork() {",
  `globalThis.internals = { hasSharedWork, steal, processorAt, skip: (ms) => floats[1] += ms };
  function hasSharedWork() {`,
];
const NO_SECOND_LOOK = ["=== control) return false;", "=== control || true) return false;"];

const exposed = makeVariant(...NO_SYSMON, MOVABLE_CLOCK, INTERNALS);

const range = (length) => Array.from({ length }, (_, i) => i);

function runProgram(procs, program) {
  const imports = `import { threadId } from "node:worker_threads";
    import { chan, configure, go, select, shared } from "gosched";
    import { lockThread, Mutex } from "gosched/sync";`;
  return runProject({ "main.js": `${imports}\n${program}` }, { env: { GOMAXPROCS: `${procs}` } });
}

for (const procs of PROC_COUNTS) {
  describe(`on ${procs} Ps`, { concurrency: 2 }, () => {
    test("eight goroutines that repeat blocking calls of 10 to 1,000 µs until all have started, all finish", async () => {
      const { stdout, stderr } = await runProgram(
        procs,
        `const cells = shared(Int32Array, 2);
        function repeat(ms) {
          Atomics.add(cells, 0, 1);
          do Atomics.wait(cells, 1, 0, ms);
          while (Atomics.load(cells, 0) < 8);
        }
        await Promise.all([0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1].map((ms) => go(repeat, ms)));
        console.log(cells[0]);`,
      );
      assert.equal(stdout + stderr, "8\n");
    });

    test("as many goroutines busy-wait on each other while the Ms go to sleep, with no preemption to help", async () => {
      const rounds = { 1: 1000, 2: 1000, 4: 60, 16: 10 }[procs];
      assert.equal(await run(procs, unpreempted, "threads.wakeUps", rounds), rounds);
    });

    test("at every length of a ring, its owner or thieves run each goroutine once", async () => {
      assert.deepEqual(await run(procs, exposed, "queues.everyRingLength"), []);
    });

    test("a queue never looks empty while runnext is displaced", async () => {
      assert.equal(await run(procs, exposed, "queues.falselyEmpty"), 0);
    });

    test("from every start, a thief visits each P once", async () => {
      const rotations = range(procs).map((start) => range(procs).map((visit) => (start + visit) % procs));
      assert.deepEqual(await run(procs, exposed, "queues.stealOrders"), rotations);
    });

    test("timers that are set out of order, or set again for earlier, fire in deadline order", async () => {
      const expected = { order: range(8), fired: range(8).map((id) => id + 1) };
      assert.deepEqual(await run(procs, exposed, "queues.timerOrder"), expected);
    });

    // Go ends the process instead.
    test("of 100 goroutines that lock a thread, those beyond the thread limit are refused", async () => {
      const maxThreads = Math.max(10, procs + 1);
      const { stdout, stderr } = await runProgram(
        procs,
        `configure({ maxThreads: ${maxThreads} });
        const [ids, stop] = [chan(), chan()];
        const hold = () => lockThread(async () => stop.recv(await ids.send(threadId)));
        const [threads, codes] = [new Set(), []];
        for (let i = 0; i < 100; i++) {
          await select({ ids, task: go(hold) }).then(({ value }) => threads.add(value), ({ code }) => codes.push(code));
        }
        stop.close();
        console.log(threads.size, codes.length, ...new Set(codes));`,
      );
      assert.equal(stdout + stderr, `${maxThreads - 1} ${101 - maxThreads} ERR_GO_LIMIT\n`);
    });

    for (const [where, wrap] of Object.entries({ "": "(fn) => fn()", ", on locked threads": "lockThread" })) {
      test(`with everything blocked${where}, a deadlock is reported`, async () => {
        const { code, stderr } = await runProgram(
          procs,
          `const [mutex, wrap] = [new Mutex(), ${wrap}];
          const waits = [() => mutex.run(() => mutex.lock()), () => chan().recv(), () => chan().send(), () => select({})];
          await Promise.all(waits.map((wait) => go(() => wrap(wait))));`,
        );
        assert.match(stderr, /ERR_GO_DEADLOCK/);
        assert.equal(code, 1);
      });
    }
  });
}

test("a queue does look empty if its tail is read only once", async () => {
  assert.ok((await run(1, makeVariant(...NO_SYSMON, INTERNALS, NO_SECOND_LOOK), "queues.falselyEmpty")) > 0);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { runProject } from "./support/process.js";

async function statsAfter(source, procs) {
  const app = `import { go, gosched, sleep, stats } from "gosched";\n${source}\nconsole.log(JSON.stringify(stats()));`;
  const { stdout, stderr } = await runProject({ "app.js": app }, { env: { GOMAXPROCS: `${procs}` } });
  assert.equal(stderr, "");
  return JSON.parse(stdout);
}

const longerThan = (ms, { buckets, count }) => count - buckets.find(({ le }) => le === ms).count;

test("the histograms count each time that a goroutine ran", { timeout: 30_000 }, async () => {
  const { runnableTime, runningTime, preemptions } = await statsAfter(
    "await go(async () => { for (let i = 0; i < 500; i++) await gosched(); });",
    1,
  );
  for (const { count, buckets } of [runnableTime, runningTime]) {
    assert.ok(count >= 501 && count <= 501 + preemptions, `${count} runs`);
    assert.equal(buckets.at(-1).count, count);
    assert.ok(buckets.every((bucket, index) => index === 0 || bucket.count >= buckets[index - 1].count));
  }
});

test("hogs on one P show as long runs, long waits and a busy P", { timeout: 30_000 }, async () => {
  const { runnableTime, runningTime, processors } = await statsAfter(
    `// Only the monitor ends a sleep, and only from its start is a P's load measured.
    await go(async () => await sleep(1));
    const hog = () => { while (stats().preemptions < 30); };
    await Promise.all([go(hog), go(hog), go(hog)]);`,
    1,
  );
  assert.ok(longerThan(4, runningTime) >= 10 && longerThan(8, runnableTime) >= 10);
  assert.ok(runnableTime.sumMs > runningTime.sumMs, "two wait while one runs");
  const [{ busyMs, utilisation }] = processors;
  assert.ok(busyMs > 15 * 10, `30 slices of 10 ms took ${busyMs} ms`);
  assert.ok(utilisation > 0 && utilisation <= 1);
});

test("a goroutine that sleeps is neither running nor runnable", { timeout: 30_000 }, async () => {
  const { runnableTime, runningTime, processors } = await statsAfter("await go(async () => await sleep(2100));", 2);
  assert.deepEqual([longerThan(2048, runnableTime), longerThan(2048, runningTime)], [0, 0]);
  assert.ok(processors.length === 2 && processors.every(({ utilisation }) => utilisation < 0.5));
});

test("fake timers do not stop the scheduler", { timeout: 30_000 }, async () => {
  const { goroutines } = await statsAfter(
    `import { mock } from "node:test";
    process.removeAllListeners("warning");
    await go(() => 1);
    mock.timers.enable();
    await go(() => sleep(5));`,
    1,
  );
  assert.equal(goroutines, 0);
});

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { runNode } from "./support/process.js";
import { CLI, eventsIn, runTraced, waitsIn } from "./support/tracing.js";

/** Each pattern must match one of the longest waits. */
async function assertNames(source, options, ...patterns) {
  const waits = waitsIn((await runTraced(source, options)).cwd).join("\n");
  for (const pattern of patterns) assert.match(waits, new RegExp(`^${pattern.source}`, "m"));
  return waits;
}

describe("the report names", { timeout: 120_000 }, () => {
  test("a send that nobody receives", () =>
    assertNames(
      `const [unread, read] = [chan(), chan()];
      go(async function producer() { await unread.send(1); });
      go(async function patient() { await read.send(1); });
      await parked(2);
      await go(async function late() { await sleep(200); await read.recv(); });`,
      {},
      /producer: A send that nobody received\./,
      /patient: A send that waited for a receiver\. It was woken by late/,
    ));

  test("a held lock, and who held it", () =>
    assertNames(
      `const [slow, lost] = [new Mutex(), new Mutex()];
      await go(async function forgetful() { await lost.lock(); });
      go(async function holder() { await slow.lock(); raise(0); await sleep(500); slow.unlock(); });
      await raised(0);
      go(async function hopeless() { await lost.lock(); });
      await go(async function waiter() { await slow.lock(); });`,
      { procs: 1 },
      /waiter: A lock that was held\. It was released by holder, which spent most of that time in sleep\./,
      /hopeless: A lock that was held\. When the trace ended it was still held by forgetful, which had ended\./,
    ));

  test("a long blocking call, and whom it kept waiting", () =>
    assertNames(
      `configure({ maxThreads: 2 });
      const [start, wake] = [chan(), chan()];
      const block = () => void Atomics.wait(flags, 3, 0, 500);
      // One thread is kept out of the way, so that the other two goroutines share the second.
      go.blocking(function spare() { raise(0); Atomics.wait(flags, 2, 0); });
      await raised(0);
      const victim = go(async function victim() { createHash("md5"); await wake.recv(); });
      go(async function blocker() { const call = await start.recv(); raise(1); call(); });
      await parked(2);
      // Had the compiler seen the call, it would have started the goroutine on a spare thread.
      await start.send(block);
      await raised(1);
      await wake.send();
      await victim;
      raise(2);
      Atomics.notify(flags, 2);`,
      { procs: 1 },
      /blocker: A thread stuck in a blocking call\./,
      /victim: A thread stuck in a blocking call\. blocker blocked M\d.*pinned to that thread/,
    ));

  test("an opaque hog", async () => {
    const waits = await assertNames(
      `configure({ maxThreads: 2 });
      go.blocking(function spare() { raise(0); Atomics.wait(flags, 2, 0); });
      await raised(0);
      const victim = go(async function listener() { raise(1); await delay(1); while (!flags[3]) await delay(1); });
      await raised(1);
      go(async function hog() { await gosched(); raise(3); pbkdf2Sync("a", "b", 1e6, 32, "sha512"); });
      await raised(3);
      await go(function victim() {});
      await victim;
      raise(2);
      Atomics.notify(flags, 2);`,
      { procs: 1 },
      /victim: An opaque hog\. hog computed on M\d in pbkdf2Sync\(\)/,
      /listener: An opaque hog\. hog computed .* pinned/,
    );
    assert.doesNotMatch(waits, /hog blocked M|blocking call\. It was in pbkdf2/);
  });

  test("too few Ps", async () => {
    const waits = await assertNames(
      `await go(() => {});
      function cruncher() { raise(1); spinUntil(0); }
      for (let i = 0; i < 30; i++) go(cruncher);
      await raised(1, 30);
      raise(0);`,
      { procs: 1 },
      /cruncher: All Ps were busy\. With 1 P, it waited behind cruncher and \d+ others\./,
    );
    assert.match(
      waits.split("\n").find((wait) => wait.startsWith("cruncher")),
      /All Ps were busy/,
    );
  });

  test("too few Ps for a flood of brief goroutines, also if the thread lost its core between two", async () => {
    const { cwd } = await runTraced(
      `await go(() => {});
      await go(function flood() { for (let i = 0; i < 30_000; i++) go(function tiny() {}); });`,
      { procs: 1 },
    );
    assert.match(waitsIn(cwd).join("\n"), /^tiny: All Ps were busy\./m);

    const pausedAt = eventsIn(cwd)
      .filter(({ cat, name }) => cat === "thread" && name === "tiny")
      .at(-10).ts;
    const delayed = (ts) => (Number(ts) < pausedAt ? ts : Number(ts) + 60e6);
    const text = readFileSync(join(cwd, "trace.json"), "utf8");
    writeFileSync(join(cwd, "trace.json"), text.replace(/(?<="ts":)[\d.]+/g, delayed));
    assert.equal((await runNode([CLI, "report", "trace.json"], { cwd })).code, 0);
    assert.match(waitsIn(cwd).join("\n"), /^tiny: All Ps were busy\./m);
  });

  test("a wait that was cancelled, and a goroutine that a group's limit held back", () =>
    assertNames(
      `await go(() => {});
      const abandoned = go(async function abandoned() { await chan().recv(); });
      await parked(1);
      await delay(20);
      abandoned.cancel();
      await abandoned.catch(() => {});
      await group((limited) => { limited.go(() => sleep(100)); limited.go(function second() {}); }, { limit: 1 });`,
      {},
      /abandoned: A receive that nobody sent to\. It waited until it was cancelled\./,
      /second: Held back from starting/,
    ));
});

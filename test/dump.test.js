import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runProject } from "./support/process.js";

const PRELUDE = `import { pbkdf2Sync } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { after, chan, configure, go, group, select, shared, sleep, stats } from "gosched";
import { dump } from "gosched/debug";
import { Mutex, WaitGroup } from "gosched/sync";
const started = shared(Int32Array, 2);
async function until(isDone) { while (!(await isDone())) await delay(5); }
const hasStarted = (count) => until(() => Atomics.load(started, 0) >= count);
const allParked = () => until(async () => / 0 running, 0 runnable/.test(await dump()));
/* On a busy machine a state can take a while to come about. If it never does, the last dump shows what there is. */
async function finish(...states) {
  let text = await dump();
  for (const end = Date.now() + 10_000; Date.now() < end && !states.every((state) => state.test(text)); await delay(20)) text = await dump();
  process.stdout.write(text, () => process.exit());
}
`;

/** The program is `stall.js`, whose first line is line 1 of `source`. */
function run(source, procs = 2) {
  const files = { "stall.js": `${source}\n`.replace(/^\n/, PRELUDE.replaceAll("\n", " ")) };
  return runProject(files, { env: { GOMAXPROCS: `${procs}` }, timeout: 80_000 });
}

async function dumpOf(source, procs) {
  const { stdout, stderr, code } = await run(source, procs);
  assert.equal(code, 0, stderr);
  return stdout;
}

/** The one entry that matches. */
function entryOf(text, pattern) {
  const entries = text.split("\n\n").filter((entry) => pattern.test(entry));
  assert.equal(entries.length, 1, `${pattern} in\n${text}`);
  return entries[0];
}

const idOf = (entry) => /^goroutine (\d+)/.exec(entry)[1];
const options = { timeout: 180_000, concurrency: 2 };

describe("a dump names the stall", options, () => {
  for (const procs of [2, 0]) {
    test(`a send that nobody receives, with GOMAXPROCS=${procs}`, async () => {
      const text = await dumpOf(
        `
        const results = chan();
        async function report(n) {
          await results.send(n);
        }
        async function work(n) {
          await report(n * 2);
          return n;
        }
        go(work, 1);
        await allParked(); await delay(300); await finish();`,
        procs,
      );
      const [head, ...lines] = entryOf(text, /chan send/).split("\n    ");
      assert.match(head, /^goroutine \d+ \[chan send, ([3-9]\d\d ms|[\d.]+ s)\]$/);
      assert.deepEqual(
        lines.map((line) => line.replace(/channel \d+/, "channel N")),
        [
          "waits for a receiver on channel N (unbuffered)",
          "at report (stall.js:3:25)",
          "  > await results.send(n);",
          "at work (stall.js:6:17)",
          "started at stall.js:9:9",
        ],
      );
    });
  }

  test("a held lock, and a lock whose holder has ended", async () => {
    const text = await dumpOf(`
      const [held, forgotten] = [new Mutex(), new Mutex()];
      async function hold() { await held.lock(); Atomics.add(started, 0, 1); await sleep(1e6); }
      async function wantHeld() { await held.lock(); }
      async function wantForgotten() { await forgotten.lock(); }
      await go(async () => { await forgotten.lock(); });
      go.with({ name: "holder" })(hold);
      await hasStarted(1);
      go(wantHeld); go(wantForgotten);
      await allParked(); await finish();`);
    const holder = idOf(entryOf(text, /at hold /));
    assert.match(entryOf(text, /wantHeld/), RegExp(`Mutex \\d+, locked by goroutine ${holder} "holder" \\[sleep\\]`));
    assert.match(entryOf(text, /wantForgotten/), /locked by a goroutine that has ended, started at stall.js:5:/);
  });

  for (const start of ["go", "go.blocking"]) {
    test(`a long blocking call, under ${start}`, async () => {
      const text = await dumpOf(`
        function block() { Atomics.add(started, 0, 1); Atomics.wait(started, 1, 0); }
        ${start}(block);
        await hasStarted(1); await finish(/blocked in wait/);`);
      assert.match(entryOf(text, /in block \(stall.js:1\)/), /\[blocking call, .*\n.*which is blocked in wait\(\)/);
    });
  }

  test("opaque hogs", async () => {
    const text = await dumpOf(`
      function hash() { Atomics.add(started, 0, 1); pbkdf2Sync("a", "b", 2e9, 64, "sha512"); }
      function match() { Atomics.add(started, 0, 1); return /^(a+)+$/.test("a".repeat(60) + "b"); }
      go(hash); go(match);
      await hasStarted(2); await finish(/opaque, .*opaque, /s, /in pbkdf2Sync/);`);
    assert.match(entryOf(text, /in hash/), /\[running, opaque, .*\n.*computes with no safepoints in pbkdf2Sync\(\)/);
    assert.match(entryOf(text, /in match/), /\[running, opaque, .*\n.*computes with no safepoints\n/);
  });

  test("too few Ps", async () => {
    const text = await dumpOf(
      `
      function spin() {
        Atomics.add(started, 0, 1);
        for (;;);
      }
      for (let i = 0; i < 6; i++) go(spin);
      await hasStarted(6); await finish(/1 of 1 P busy/, /^[56] goroutines .runnable.*\\n.*the only P is busy/m);`,
      1,
    );
    assert.match(text, /^6 goroutines: .* 1 of 1 P busy/);
    assert.match(entryOf(text, /\[runnable/), /^[56] goroutines.*\n.*the only P is busy\n.*at spin \(stall.js:3:9\)/);
  });

  test("a goroutine that is pinned to a stuck thread", async () => {
    const text = await dumpOf(
      `
      configure({ maxThreads: 2 });
      const [wake, calls] = [chan(1), chan()];
      const wait = () => { Atomics.add(started, 0, 1); Atomics.wait(started, 1, 0); };
      async function victim() { const list = [1]; await wake.recv(); return list; }
      async function block() { const call = await calls.recv(); call(); }
      // One thread is kept out of the way, so that the other two goroutines share the second.
      go.blocking(function spare() { wait(); });
      await hasStarted(1);
      go(victim); go(block);
      await until(async () => / 2 waiting/.test(await dump()));
      await calls.send(wait);
      await hasStarted(2);
      wake.trySend(1);
      await finish(/can only run on M., which is blocked in wait/);`,
      1,
    );
    const blocker = idOf(entryOf(text, /at block /));
    const cause = `\\[runnable.*\\n.*can only run on M\\d, which is blocked in wait\\(\\), for goroutine ${blocker}\\n`;
    assert.match(entryOf(text, /in victim/), RegExp(cause));
  });

  test("native code that holds its thread", async () => {
    const text = await dumpOf(`
      class Slow { constructor() { Atomics.add(started, 0, 1); for (;;); } }
      go(function build() { return new Slow(); });
      await hasStarted(1); await finish(/holding its thread/);`);
    assert.match(entryOf(text, /in build/), /\[running, holding its thread/);
  });
});

describe("a dump", options, () => {
  test("says what pins each goroutine, and what each waits for", async () => {
    const text = await dumpOf(`
      const [never, full, done] = [chan(), chan(1), new WaitGroup()];
      full.trySend(0); done.add();
      async function inner(n) { await never.recv(); return n; }
      async function withList() { const n = 1, unused = {}, rows = [n]; await inner(n); return n + rows.length; }
      async function withNode() { await readFile("package.json"); await done.wait(); }
      async function choose() { await select({ never, full: full.sending(1), late: after(1e6) }); }
      async function child() { await sleep(1e6); }
      async function parent() { await go(child); }
      go(withList); go(withNode); go(choose); go(parent);
      group(({ go }) => { for (let i = 0; i < 3; i++) go(function member() { return sleep(1e6); }); }, { limit: 1 });
      never.recv();
      await until(async () => /WaitGroup/.test(await dump())); await allParked(); await finish();`);
    assert.match(entryOf(text, /at withList/), /pinned to M\d+ by `rows` \(an array\) in withList/);
    assert.match(entryOf(text, /at withNode/), /pinned to M\d+ by its use of a package/);
    assert.match(
      entryOf(text, /at choose/),
      /one of: a sender on channel \d+ \(unbuffered\), a receiver on channel \d+ \(1 of 1 buffered\), a timer\n/,
    );
    assert.match(entryOf(text, /at parent/), RegExp(`waits for goroutine ${idOf(entryOf(text, /at child/))}\n`));
    assert.doesNotMatch(entryOf(text, /at parent/), /pinned/);
    assert.match(entryOf(text, /not started/), /^2 goroutines.*\n.*its group's limit/);
    assert.match(entryOf(text, /promise on main \[chan receive\]/), /a sender on channel/);
  });

  test("flags those that nothing can wake, and no others", async () => {
    const text = await dumpOf(`
      async function leakOrphan(c) { await c.send(1); }
      async function leakInLoop(c) { for (;;) await c.recv(); }
      async function leakInCycle(mine, theirs) { await mine.recv(); await theirs.send(1); }
      async function leakInSelect() { await select({}); }
      async function leakParent() { await go(leakInLoop, chan()); }
      async function heldByMain(c) { for (;;) await c.recv(); }
      async function heldBySleeper(c) { await c.recv(); }
      async function heldByWaiter(c) { await c.recv(); }
      async function heldInBuffer(c) { await c.recv(); }
      async function heldByTimer(c) { await select({ c, late: after(1e6) }); }
      async function sleeper(c) { await sleep(1e6); await c.send(1); }
      async function waiter(first, c) { await first.recv(); await c.send(1); }
      const [kept, box] = [chan(), chan(1)];
      (() => {
        const [a, b, c, d, e] = [chan(), chan(), chan(), chan(), chan()];
        go(leakOrphan, chan()); go(leakInCycle, a, b); go(leakInCycle, b, a); go(leakInSelect); go(leakParent);
        go(heldByMain, kept); go(heldBySleeper, c); go(sleeper, c); go(heldByWaiter, d); go(waiter, kept, d);
        box.trySend(e); go(heldInBuffer, e); go(heldByTimer, chan());
      })();
      await allParked(); await finish();
      globalThis.both = [kept, box];`);
    assert.match(text, /^13 goroutines: 0 running, 0 runnable, 13 waiting \(6 leaked\)/);
    for (const entry of text.split("\n\n").slice(1)) assert.equal(/LEAKED/.test(entry), /at leak/.test(entry), entry);
  });

  test("flags none of many that keep waking each other, and disturbs none", async () => {
    const text = await dumpOf(`
      async function relay(from, to) {
        let count = 0;
        Atomics.add(started, 0, 1);
        for await (const n of from) {
          if (n < 0 || started[1]) { await to.send(-1); return count; }
          count++;
          if (n % 64 === 0) await go(async () => { await sleep(1); });
          await to.send(n + 1);
        }
      }
      const tasks = Array.from({ length: 20 }).flatMap(() => {
        const ring = [chan(1), chan(1), chan(1)];
        ring[0].trySend(0);
        return ring.map((from, i) => go(relay, from, ring[(i + 1) % 3]));
      });
      await hasStarted(60);
      for (let i = 0; i < 15; i++) console.log(await dump());
      started[1] = 1;
      console.log("ended", (await Promise.all(tasks)).length);`);
    assert.match(text, /at relay/);
    assert.doesNotMatch(text, /leaked|undefined/i);
    assert.match(text, /ended 60\n$/);
  });

  test("groups 100,000 goroutines, each on a channel of its own", async () => {
    const text = await dumpOf(`
      async function mobile(c) { await c.recv(); }
      async function pinned(c) { const state = {}; await c.recv(); return state; }
      globalThis.channels = Array.from({ length: 100_000 }, () => chan());
      for (const [i, c] of channels.entries()) go.with({ name: "job " + i })(i % 2 ? mobile : pinned, c);
      await until(() => stats().runnable === 0 && stats().pinned === 50_000); await delay(100); await finish(/ 0 running, 0 runnable/);`);
    assert.match(entryOf(text, /at mobile/), /^50000 goroutines \[chan receive.* "job \d+" and 49996 more\n/);
    assert.match(entryOf(text, /at pinned/), /^50000 goroutines.*`state` \(an object\)/s);
    assert.ok(text.split("\n").length < 30, text);
  });

  for (const procs of [2, 0]) {
    test(`can be taken by a goroutine, with GOMAXPROCS=${procs}`, async () => {
      const text = await dumpOf(
        `
        go.with({ name: "other" })(async () => { await sleep(1e6); });
        await allParked();
        process.stdout.write(await go(async function look() { return await dump(); }), () => process.exit());`,
        procs,
      );
      assert.match(entryOf(text, /"other"/), /\[sleep/);
      assert.match(entryOf(text, /at look/), /\[await promise/);
    });
  }

  test("starts no thread, and lets the process end", async () => {
    assert.match(await dumpOf("\nconsole.log(await dump());"), /^0 goroutines.* 0 threads\.\n$/);
  });

  test("keeps names as text", async () => {
    const name = 'a\n\ngoroutine 1 [running]\u001b[2J\u2028\u009b\u202e"$&';
    const text = await dumpOf(`
      const key = ${JSON.stringify(name).replace(/[^ -~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)};
      const { "line\\nbreak": fn } = { "line\\nbreak": async () => { await sleep(1e6); } };
      go.with({ name: key })(fn);
      await allParked(); await finish();`);
    assert.equal(text.split("\n\n").length, 2, text);
    assert.match(text, /^[ -~\n]*$/);
    assert.equal(JSON.parse(/^goroutine \d+ (".*") \[sleep/m.exec(text)[1]), name);
    assert.match(text, /at line\\u000abreak/);
  });

  test("is part of the report of a deadlock", async () => {
    const { stderr, code } = await run(`
      const never = chan();
      await go(async function stuck() { const seen = new Set(); await never.recv(); return seen; });`);
    assert.equal(code, 1);
    assert.match(stderr, /ERR_GO_DEADLOCK/);
    assert.match(stderr, /\[chan receive.*at stuck \(stall.js:2:\d+\).*by `seen`/s);
  });
});

describe("SIGQUIT", { ...options, skip: process.platform === "win32" }, () => {
  const BLOCKED = `
    go(function block() { Atomics.add(started, 0, 1); Atomics.wait(started, 1, 0); });
    await until(async () => /blocking call/.test(await dump()));`;
  const QUIT = 'process.kill(process.pid, "SIGQUIT");';

  test("prints a dump and exits, though a thread is stuck", async () => {
    const { stderr, code } = await run(BLOCKED + QUIT);
    assert.match(stderr, /^SIGQUIT: 1 goroutine.*\[blocking call/s);
    assert.equal(code, 2);
  });

  test("is left to the program's listener for as long as there is one", async () => {
    const listen = `process.once("SIGQUIT", () => setTimeout(() => { console.log("survived"); ${QUIT} }, 500));`;
    for (const source of [`${BLOCKED}${listen} await delay(1); ${QUIT}`, `\n${listen}${BLOCKED}${QUIT}`]) {
      const { stdout, stderr, code } = await run(source);
      assert.equal(stdout, "survived\n");
      assert.equal(stderr.match(/SIGQUIT:/g).length, 1);
      assert.equal(code, 2);
    }
  });
});

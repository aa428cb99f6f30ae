import assert from "node:assert/strict";
import { test } from "node:test";
import { root, runNode, runProject } from "./support/process.js";

const IMPORTS = 'import { chan, configure, go, maxProcs, shared, shutdown, sleep, stats } from "gosched";\n';

function run(program, options) {
  return runProject({ "app.js": IMPORTS + program }, options);
}

async function outputOf(program, options) {
  const { stdout, stderr, code } = await run(program, options);
  assert.deepEqual({ stderr, code }, { stderr: "", code: 0 });
  return stdout;
}

async function assertFails(program, message, options) {
  const { stderr, code } = await run(program, options);
  assert.match(stderr, message);
  assert.equal(code, 1);
}

test("the process stays for goroutines that nobody awaits, whether they compute, sleep or do I/O", async () => {
  const output = await outputOf(`
    import { pbkdf2 } from "node:crypto";
    go(async () => {
      for (const end = Date.now() + 50; Date.now() < end; );
      await sleep(50);
      setTimeout(() => pbkdf2("a", "b", 100000, 8, "sha1", () => go(() => console.log("done"))), 50);
    });`);
  assert.equal(output, "done\n");
});

test("a goroutine that is parked for ever does not hold the process", async () => {
  assert.equal(await outputOf(`go(() => chan().recv()); console.log(await go(() => 1));`), "1\n");
});

test("main waiting for something that nothing can send is a deadlock", () =>
  assertFails(`const never = chan(); await go(async () => { await never.recv(); });`, /ERR_GO_DEADLOCK/));

test("so is main receiving from a channel that nothing sends on", () =>
  assertFails(`await go(() => {}); chan().recv().then(console.log);`, /ERR_GO_DEADLOCK/));

test("it is no deadlock while a timer on main can still send", async () => {
  const program = `const later = chan(1); setTimeout(() => later.trySend(7), 300);
    console.log(await go(async () => await later.recv()));`;
  assert.equal(await outputOf(program), "7\n");
});

test("nor while an AbortSignal can end the wait, after which the process exits", async () => {
  const program = `await chan().recv({ signal: AbortSignal.timeout(200) }).catch((error) => console.log(error.name));
    await go.with({ signal: AbortSignal.timeout(200) })(() => chan().recv()).catch((error) => console.log(error.name));`;
  assert.equal(await outputOf(program), "TimeoutError\nTimeoutError\n");
});

test("shutdown cancels what is left, runs its cleanup and ends the threads; go starts them again", async () => {
  const program = `
    const started = chan(4);
    const guard = async (name, work) => { try { await started.send(0); await work(); } finally { console.log(name); } };
    const waits = { parked: () => chan().recv(), asleep: () => sleep(1e6), spinning() { for (;;); }, native: () => new Promise((r) => setTimeout(r, 1e6)) };
    go(() => { go(async () => { try { await started.send(0); await chan().recv(); } finally { console.log("mobile"); } }); });
    for (const [name, work] of Object.entries(waits)) go(guard, name, work);
    for (let i = 0; i < 5; i++) await started.recv();
    await shutdown();
    console.log(stats().goroutines, stats().threads, await go(() => "again"));`;
  const lines = (await outputOf(program)).trim().split("\n");
  assert.equal(lines.pop(), "0 0 again");
  assert.deepEqual(lines.sort(), ["asleep", "mobile", "native", "parked", "spinning"]);
});

test("shutdown gives up after its timeout", async () => {
  const program = `const inside = chan();
    go(async () => { try {} finally { await inside.send(0); await chan().recv(); } });
    await inside.recv();
    await shutdown({ timeout: 100 }).catch((error) => console.log(error.code));`;
  assert.equal(await outputOf(program), "ERR_GO_LIMIT\n");
});

test("configure refuses bad values, unknown names, and a late call", async () => {
  const program = `for (const options of [{ maxProcs: 0 }, { maxProcs: 4, maxThreads: 4 }, { procs: 2 }, await go(() => ({}))]) {
      try { configure(options); } catch (error) { console.log(error.message.slice(0, 22)); }
    }`;
  const early = program.replace(", await go(() => ({}))", "");
  assert.equal(await outputOf(early), "maxProcs must be a who\nmaxThreads must be a w\nconfigure() knows maxP\n");
  assert.equal(await outputOf(program), "Call configure() befor\n".repeat(4));
});

for (const [title, program] of Object.entries({
  "main ignores": `go(fail);`,
  "a goroutine discards": `go(() => { go(fail); });`,
  "a goroutine keeps and never awaits": `await go(async () => { const task = go(fail); await sleep(50); return typeof task; });`,
  "a parked goroutine keeps": `go(async () => { const task = go(fail); await chan().recv(); await task; });`,
  "a goroutine's callback throws": `go(() => { setTimeout(fail, 1); });`,
})) {
  test(`a failure that ${title} ends the process`, () =>
    assertFails(`function fail() { throw new RangeError("planted"); }\n${program}`, /RangeError: planted/));
}

test("a goroutine may compute for a while before it awaits a task that has failed", async () => {
  const program = `console.log(await go(async () => {
      const task = go(() => { throw new Error("caught"); });
      for (const end = Date.now() + 150; Date.now() < end; );
      try { await task; } catch (error) { return error.message; }
    }));`;
  assert.equal(await outputOf(program), "caught\n");
});

test("a goroutine's output comes before what main prints after it, and survives process.exit", async () => {
  const output = await outputOf(`
    await go(() => { for (let i = 0; i < 2000; i++) console.log("line".repeat(20), i); });
    console.log("main");
    process.exit();`);
  const lines = Array.from({ length: 2000 }, (_, i) => `${"line".repeat(20)} ${i}\n`);
  assert.equal(output, `${lines.join("")}main\n`);
});

test("process.exit in a goroutine ends the process with its code", async () => {
  assert.equal((await run(`setInterval(() => {}, 1000); await go(() => process.exit(7));`)).code, 7);
});

test("goroutines see main's arguments and environment", async () => {
  const program = `process.env.LATE = "set"; console.log(await go(() => [process.argv[2], process.env.LATE].join()));`;
  assert.equal(await outputOf(program, { args: ["first"] }), "first,set\n");
});

test("a thread that runs out of memory ends the process with a report", () =>
  assertFails(
    `await go(() => { for (const all = []; ; ) all.push({ text: "x".repeat(50) + all.length }); });`,
    /ERR_GO_THREAD/,
    {
      env: { NODE_OPTIONS: "--max-old-space-size=48" },
    },
  ));

test("maxProcs follows GOMAXPROCS, and can be set before the first goroutine", async () => {
  const program = `console.log(maxProcs(), maxProcs(5), await go(maxProcs), stats().localQueues.length);`;
  assert.equal(await outputOf(program, { env: { GOMAXPROCS: "3" } }), "3 3 5 5\n");
});

test("a bad GOMAXPROCS is refused by name", () =>
  assertFails(`go(() => 1);`, /GOMAXPROCS must be a whole number from 1 to 256, but got 'many'/, {
    env: { GOMAXPROCS: "many" },
  }));

test("async recursion goes as deep as it does natively", async () => {
  const program = `async function down(n) { await null; return n === 0 ? 0 : 1 + (await down(n - 1)); }
    console.log(await go(down, 300000));`;
  assert.equal(await outputOf(program), "300000\n");
});

/** Runs `round` ten times, of which each takes about 200 MB unless memory is given back. */
async function peakMegabytes(round) {
  const program = `for (let i = 0; i < 10; i++) { ${round} } console.log(process.resourceUsage().maxRSS / 1024);`;
  return Number(await outputOf(program, { timeout: 120_000 }));
}

for (const [title, round] of Object.entries({
  "channels, and the values left in them,": `await go(async () => {
    for (let n = 0; n < 10000; n++) {
      const reply = chan(1);
      await go(() => reply.trySend(new Uint8Array(16000)));
    }
  });`,
  "shared arrays": `for (let n = 0; n < 50; n++) await go((bytes) => void bytes.fill(1), shared(Uint8Array, 4e6));`,
})) {
  test(`${title} are reclaimed`, async () => {
    const peak = await peakMegabytes(round);
    assert.ok(peak < 1000, `the process grew to ${peak} MB`);
  });
}

test("the word count's pipeline agrees with its serial run", async () => {
  const { stdout, stderr, code } = await runNode(["dist/cli.js", "examples/wordcount.ts", `${root}/src`, "1"]);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^\d\d+ files, \d{4,} words\n.*identical results/);
});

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

for (const [place, listen] of Object.entries({ main: "listen()", "a goroutine": "await go(listen)" })) {
  test(`nor while a server in ${place} can still get a request`, async () => {
    const program = `import { spawn } from "node:child_process";
      import { createServer } from "node:net";
      const requests = chan(1);
      function listen() {
        const server = createServer((socket) => { requests.trySend("request"); socket.destroy(); server.close(); });
        server.listen("socket");
      }
      ${listen};
      const client = 'setTimeout(() => require("net").connect("socket").on("error", () => {}), 300)';
      spawn(process.execPath, ["-e", client], { stdio: "ignore" }).unref();
      console.log(await go(() => requests.recv()));`;
    assert.equal(await outputOf(program), "request\n");
  });
}

test("a callback's error goes to main, and not to the task that its thread is running", async () => {
  const program = `const seen = chan(1);
    process.on("uncaughtException", (error) => seen.trySend(error.message));
    await go(() => { setTimeout(() => { throw new Error("stray"); }, 20); });
    console.log(await go(async () => { const state = new Map([[1, "unharmed"]]); return [await seen.recv(), state.get(1)].join(); }));`;
  assert.equal(await outputOf(program, { env: { GOMAXPROCS: "1" } }), "stray,unharmed\n");
});

test("main's timers keep firing while many more Ps than cores compute", async () => {
  const program = `const stop = shared(Int32Array, 1);
    const hogs = Array.from({ length: 32 }, () => go(() => { while (Atomics.load(stop, 0) === 0); return 1; }));
    for (let i = 0; i < 10; i++) await sleep(5);
    stop[0] = 1;
    console.log((await Promise.all(hogs)).length);`;
  assert.equal(await outputOf(program, { env: { GOMAXPROCS: "8" } }), "32\n");
});

test("cancelling replaces no thread, and frees a lock", async () => {
  const program = `import { threadId } from "node:worker_threads";
    import { Mutex } from "gosched/sync";
    const [mutex, holding] = [new Mutex(), chan()];
    const [hasEnded, survivor] = [shared(Int32Array, 1), chan(1)];
    // Any thread may take the next goroutine, so a timer shows that this one is still there.
    function leaveWitness() {
      const timer = setInterval(() => Atomics.load(hasEnded, 0) && survivor.trySend(threadId) && clearInterval(timer), 1);
      return threadId;
    }
    const task = go(() => mutex.run(async () => { await holding.send(leaveWitness()); for (;;); }));
    const home = await holding.recv();
    task.cancel();
    const failure = await task.catch((error) => error.name);
    Atomics.store(hasEnded, 0, 1);
    console.log(failure, mutex.tryLock(), (await survivor.recv()) === home);`;
  assert.equal(await outputOf(program, { env: { GOMAXPROCS: "1" } }), "AbortError true true\n");
});

test("it is no deadlock while an AbortSignal can end the wait, after which the process exits", async () => {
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
  const program = `for (const options of [{ maxProcs: -1 }, { maxProcs: 4, maxThreads: 4 }, { procs: 2 }, await go(() => ({}))]) {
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

test("a thread that runs out of memory ends the process with a report, and its goroutine is not run again", async () => {
  const { stdout, stderr, code } = await run(
    `await go(() => { console.log("began"); for (const all = []; ; ) all.push({ text: "x".repeat(50) + all.length }); });`,
    { env: { NODE_OPTIONS: "--max-old-space-size=48" } },
  );
  assert.match(stderr, /ERR_GO_THREAD/);
  assert.deepEqual({ stdout, code }, { stdout: "began\n", code: 1 });
});

test("resourceLimits apply to the threads that run goroutines", async () => {
  const program = `import { resourceLimits } from "node:worker_threads";
    configure({ resourceLimits: { maxOldGenerationSizeMb: 77 } });
    const read = () => resourceLimits.maxOldGenerationSizeMb;
    console.log(await go(read), await go.blocking(read));`;
  assert.equal(await outputOf(program), "77 77\n");
});

test("a goroutine that sorts its argument in place leaves the caller's array alone, on any number of Ps", async () => {
  const program = `const sort = (numbers) => numbers.sort();
    const tryBoth = async (numbers) => [await go(sort, numbers), numbers].join(" ");
    console.log(await tryBoth([3, 1, 2]), await go(tryBoth, [3, 1, 2]));`;
  for (const GOMAXPROCS of ["0", "1", "4"])
    assert.equal(await outputOf(program, { env: { GOMAXPROCS } }), "1,2,3 3,1,2 1,2,3 3,1,2\n");
});

test("GOSCHED_SCHEDTRACE prints Go's summary at intervals", async () => {
  const program = `const stop = shared(Int32Array, 1);
    for (let i = 0; i < 5; i++) go(() => { while (Atomics.load(stop, 0) === 0); });
    while (stats().preemptions < 30) await sleep(5);
    stop[0] = 1;`;
  const { stderr } = await run(program, { env: { GOSCHED_SCHEDTRACE: "20", GOMAXPROCS: "2" } });
  const lines = stderr.trim().split("\n");
  const form =
    /^SCHED \d+ms: gomaxprocs=2 idleprocs=\d threads=\d spinningthreads=\d idlethreads=\d runqueue=\d \[\d \d\]$/;
  for (const line of lines) assert.match(line, form);
  assert.ok(
    lines.some((line) => /idleprocs=0 .* runqueue=3 /.test(line)),
    stderr,
  );
  await assertFails("go(() => 1);", /GOSCHED_SCHEDTRACE must be a whole number/, { env: { GOSCHED_SCHEDTRACE: "1s" } });
});

test("maxProcs follows GOMAXPROCS, and can be set before the first goroutine", async () => {
  const program = `console.log(maxProcs(), maxProcs(5), await go(maxProcs), stats().localQueues.length);`;
  assert.equal(await outputOf(program, { env: { GOMAXPROCS: "3" } }), "3 3 5 5\n");
});

test("a bad GOMAXPROCS is refused by name", () =>
  assertFails(`go(() => 1);`, /GOMAXPROCS must be a whole number from 0 to 256, but got 'many'/, {
    env: { GOMAXPROCS: "many" },
  }));

test("async recursion goes as deep as it does natively", async () => {
  const program = `async function down(n) { await null; return n === 0 ? 0 : 1 + (await down(n - 1)); }
    console.log(await go(down, 300000));`;
  assert.equal(await outputOf(program), "300000\n");
});

test("the word count's pipeline agrees with its serial run", async () => {
  const { stdout, stderr, code } = await runNode(["dist/cli.js", "examples/wordcount.ts", `${root}/src`, "1"]);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^\d\d+ files, \d{4,} words\n.*identical results/);
});

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { runNode } from "./support/process.js";
import { CLI, eventsIn, reportIn, runTraced, waitsIn } from "./support/tracing.js";
import { makeVariant } from "./support/variant.js";

const limit = { timeout: 120_000, concurrency: 2 };
const runPlain = (source, options) => runTraced(source, { command: [], ...options });
const named = (events, name) => events.filter((event) => event.name === name);
const slicesOf = (events, name, cat = "thread") => named(events, name).filter((event) => event.cat === cat);

async function reportOn(cwd, file) {
  const { code, stderr } = await runNode([CLI, "report", file], { cwd });
  assert.equal(code, 0, stderr);
}

describe("trace()", limit, () => {
  test("has a track for each P and M, and as many events as stats() counts", async () => {
    const { cwd, stdout } = await runPlain(`const tracing = trace("trace.json");
      function hog() { raise(1); spinUntil(0); }
      const hogs = [go(hog), go(hog), go(hog)];
      await raised(1, 3);
      // One thread can start all three while the other still boots.
      await until(() => stats().processors.every(({ busyMs }) => busyMs > 0));
      raise(0);
      await Promise.all(hogs);
      await go(function parent() { go(function stolen() { raise(2); }); spinUntil(2); });
      const counts = stats();
      await tracing.stop();
      console.log(JSON.stringify(counts));`);
    const [events, counts] = [eventsIn(cwd), JSON.parse(stdout)];
    const tracks = named(events, "thread_name").map(({ args }) => args.name);
    assert.deepEqual(tracks.slice(0, 5), ["P0", "P1", "main", "M0", "M1"]);
    const spawns = named(events, "spawn").map(({ args }) => [args.name, args.by]);
    assert.deepEqual(spawns, [...Array(3).fill(["hog", "main"]), ["parent", "main"], ["stolen", 4]]);
    assert.match(named(events, "spawn")[0].args.startedAt, /app\.js:\d+:\d+$/);
    assert.equal(slicesOf(events, "hog").filter(({ args }) => args.next === "ended").length, 3);
    assert.ok(slicesOf(events, "hog", "processor").length > 3);
    assert.equal(named(events, "preemption").length, counts.preemptions);
    const stolen = named(events, "steal").reduce((sum, { args }) => sum + args.goroutines, 0);
    assert.equal(stolen, counts.steals);
    assert.equal(events[0].args.droppedEvents, 0);
  });

  test("takes no request to main for a goroutine, whatever its memory held before", async () => {
    const source = `const tracing = trace("trace.json");
      const take = (...numbers) => numbers.length;
      await go(async () => {
        for (let n = 1; n < 30; n++) {
          const x = n / 7;
          await go(take, x, x, x, x, x, x, x);
          await go(take, x, x, x, x, x, x);
          await go(take, x, x, x, x, x, x, x, x);
          await go(take, Array.from({ length: n % 12 }, () => x));
          import.meta.resolve("./" + n + ".js");
        }
      });
      await tracing.stop();`;
    const { cwd } = await runPlain(source, { procs: 1 });
    assert.deepEqual(named(eventsIn(cwd), "found"), []);
  });

  test("shows overflows, the 61st tick, wakes, handoffs and queue lengths", async () => {
    const { cwd } = await runPlain(
      `const tracing = trace("trace.json");
      await go(function flood() {
        for (let i = 0; i < 600; i++) go(() => raise(0));
        Atomics.wait(flags, 3, 0, 300);
      });
      await raised(0, 600);
      await go(function burst() { for (let i = 0; i < 600; i++) go(() => raise(1)); });
      await raised(1, 600);
      await go(rally, 10);
      await tracing.stop();`,
      { procs: 1 },
    );
    const events = eventsIn(cwd);
    for (const name of ["overflow", "tick-61", "handoff", "blocking call"])
      assert.ok(named(events, name).length > 0, name);
    const [rally, echo] = named(events, "spawn").slice(-2);
    assert.ok(
      named(events, "wake").filter(({ args }) => args.g === echo.args.g && args.by === rally.args.g).length >= 5,
    );
    for (const queue of ["global queue", "P0 queue"])
      assert.ok(
        named(events, queue).some(({ ph, args }) => ph === "C" && args.value >= 128),
        queue,
      );
  });

  test("started in the middle of a run, twice, finds what was running and waiting", async () => {
    const { cwd } = await runPlain(`go.with({ name: "old sender" })(async () => { await chan().send(1); });
      await parked(1);
      go(function hog() { while (Atomics.load(flags, 0) === 0) Atomics.store(flags, 1, 1); });
      // A brief trace can pass while it is preempted.
      const hogRuns = () => { Atomics.store(flags, 1, 0); return raised(1); };
      await hogRuns();
      const first = trace("a.json");
      await hogRuns();
      await go(function inFirst() {});
      const stopped = first.stop();
      const second = trace("b.json");
      await hogRuns();
      await go(function inSecond() {});
      await Promise.all([stopped, second.stop(), second.stop()]);
      raise(0);`);
    for (const [file, spawned] of [
      ["a", "inFirst"],
      ["b", "inSecond"],
    ]) {
      const events = eventsIn(cwd, `${file}.json`);
      assert.deepEqual(
        named(events, "spawn").map(({ args }) => args.name),
        [spawned],
      );
      assert.deepEqual(
        named(events, "found")
          .map(({ args }) => args.name)
          .sort(),
        ["hog", "old sender"],
      );
      assert.ok(slicesOf(events, "hog", "processor").length > 0);
      await reportOn(cwd, `${file}.json`);
      assert.match(waitsIn(cwd, `${file}.html`).join("\n"), /^old sender: A send that nobody received/m);
    }
  });

  test("keeps the newest events, says how many it dropped, and gives its memory back", async () => {
    const { cwd, stdout } = await runPlain(
      `go.with({ name: "ancient" })(async () => { await chan().recv(); });
      await go(rally, 1000);
      const sizes = [];
      for (let round = 0; round < 4; round++) {
        const tracing = trace("trace.json", { maxEvents: 20_000 });
        await Promise.all([go(rally, 20_000), go(rally, 20_000)]);
        await go(function last() {});
        await tracing.stop();
        sizes.push(globalThis.heapTop());
      }
      console.log(4 * (sizes[3] - sizes[0]));`,
      { gosched: makeVariant(["function heapTop() {", "globalThis.heapTop = heapTop;\nfunction heapTop() {"]) },
    );
    assert.ok(Number(stdout) < 20_000 * 32, stdout);
    const events = eventsIn(cwd);
    const { events: kept, droppedEvents } = events[0].args;
    assert.ok(kept > 10_000 && kept < 30_000 && kept + droppedEvents > 200_000, events[0].name);
    assert.equal(slicesOf(events, "last").length, 1);
    await reportOn(cwd, "trace.json");
    assert.match(waitsIn(cwd)[0], /^ancient: A receive that nobody sent to/);
  });

  test("works with no goroutine, on one thread, and without a stop()", async () => {
    const { cwd } = await runPlain(`await trace("empty.json").stop(); trace("trace.json"); await go(rally, 3);`, {
      procs: 0,
    });
    await reportOn(cwd, "empty.json");
    assert.deepEqual(waitsIn(cwd, "empty.html"), []);
    assert.equal(slicesOf(eventsIn(cwd), "rally").at(-1).args.next, "ended");
  });

  test("refuses bad input, a second trace and a goroutine", async () => {
    const { cwd, stdout } =
      await runPlain(`const refusal = (...args) => { try { trace(...args); } catch (error) { return error.code + " " + error.message; } };
      for (const args of [[], ["no/such/folder.json"], ["x.json", { maxEvents: 1.5 }]]) console.log(refusal(...args));
      trace("trace.json");
      console.log(refusal("second.json"));
      console.log(await go(refusal, "third.json"));`);
    const expected = [
      /ARGUMENT.*path/,
      /ARGUMENT.*ENOENT/,
      /ARGUMENT.*got 1\.5/,
      /ARGUMENT.*already on/,
      /UNSUPPORTED.*main/,
    ];
    for (const [index, pattern] of expected.entries()) assert.match(stdout.split("\n")[index], pattern);
    assert.equal(existsSync(join(cwd, "second.json")), false);
  });
});

describe("gosched trace writes both files", limit, () => {
  const STALL = `go(async function producer() { await chan().send(1); }); await parked(1);`;
  const INTERRUPT = `process.kill(process.pid, "SIGINT"); await delay(20_000);`;
  const endings = [
    ["at process.exit()", "process.exit(3);", 3],
    ["at process.exit() in a goroutine", "await go(() => process.exit(4));", 4],
    ["after an error", `throw new Error("boom");`, 1],
    ["after a deadlock", "await chan().recv();", 1, /ERR_GO_DEADLOCK/],
    ["at Ctrl-C", INTERRUPT, "SIGINT"],
    [
      "at a Ctrl-C that the program handles",
      `process.once("SIGINT", () => setTimeout(process.exit, 50, 5)); ${INTERRUPT}`,
      5,
    ],
    [
      "while a thread is blocked",
      "go(() => { raise(0); Atomics.wait(flags, 3, 0); }); await raised(0); process.exit(6);",
      6,
    ],
  ];
  for (const [title, ending, code, message = /wrote trace\.json and trace\.html/] of endings) {
    test(title, { skip: process.platform === "win32" && title.includes("Ctrl-C") }, async () => {
      const { cwd, stderr } = await runTraced(STALL + ending, { code });
      assert.match(stderr, message);
      assert.equal(slicesOf(eventsIn(cwd), "producer").at(-1).args.next, "chan send");
      assert.match(waitsIn(cwd).join("\n"), /^producer: A send that nobody received/m);
    });
  }

  test("where it is told, and leaves the program its arguments", async () => {
    const { cwd, stdout } = await runTraced(
      `process.chdir(".."); console.log(process.argv.slice(2).join()); await go(rally, 2000);`,
      {
        command: ["trace", "--out", "мой след.json", "--events=1000"],
        args: ["--out", "x"],
      },
    );
    assert.equal(stdout, "--out,x\n");
    assert.ok(reportIn(cwd, "мой след.html").summary.droppedEvents > 0);
  });
});

test("gosched report takes a trace with CRLF and a BOM, and refuses other files", limit, async () => {
  const { cwd } = await runTraced("await go(rally, 3);");
  const [text, expected] = [readFileSync(join(cwd, "trace.json"), "utf8"), reportIn(cwd)];
  rmSync(join(cwd, "trace.html"));
  writeFileSync(join(cwd, "trace.json"), `\ufeff${text.replaceAll("\n", "\r\n")}`);
  await reportOn(cwd, "trace.json");
  assert.deepEqual(reportIn(cwd), expected);

  writeFileSync(join(cwd, "cut.json"), text.slice(0, 900));
  const refusals = [
    [["report", "cut.json"], /cut short or damaged at line \d+/],
    [["report", "package.json"], /not a trace from gosched/],
    [["report", "absent.json"], /ENOENT/],
    [["trace"], /Name the program/],
    [["trace", "absent.js"], /no file/],
    [["trace", "--out", "app.js", "app.js"], /program itself/],
    [["trace", "--events", "many", "app.js"], /whole number/],
  ];
  for (const [args, pattern] of refusals) {
    const { code, stderr } = await runNode([CLI, ...args], { cwd });
    assert.match(`${code} ${stderr}`, new RegExp(`^2 .*${pattern.source}`));
  }
});

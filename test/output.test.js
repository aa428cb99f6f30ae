import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, test } from "node:test";
import { makeProject, scratchFolder } from "./support/process.js";

const IMPORTS = 'import { chan, go, shared, sleep } from "gosched";\n';
const SLOW_READER = `const { readSync, writeSync } = require("node:fs");
  const bytes = Buffer.alloc(30000);
  for (let count; (count = readSync(0, bytes)) > 0; ) {
    writeSync(1, bytes, 0, count);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  }`;

/** Runs `program` in a shell, for real pipes. Its exit status is added to stderr. */
async function runInto(destination, program) {
  const cwd = makeProject({ "app.js": IMPORTS + program, "slow.cjs": SLOW_READER });
  const script = `{ "$0" --import gosched/register app.js; echo "status $?" >&3; } 3>&2 ${destination}`;
  const env = { ...process.env, GOMAXPROCS: "3", GOSCHED_CACHE: scratchFolder() };
  const shell = spawn("sh", ["-c", script, process.execPath], { cwd, env, detached: true });
  const timeout = setTimeout(() => process.kill(-shell.pid, "SIGKILL"), 15_000);
  const [stdout, stderr] = await Promise.all([text(shell.stdout), text(shell.stderr), once(shell, "close")]);
  clearTimeout(timeout);
  return { stdout, stderr, cwd };
}

async function linesOf(destination, program) {
  const { stdout, stderr, cwd } = await runInto(destination, program);
  assert.equal(stderr, "status 0\n");
  const lines = (destination.startsWith(">") ? readFileSync(join(cwd, "out"), "utf8") : stdout).split("\n");
  assert.equal(lines.pop(), "", "the last line is cut short");
  // Runs are written as a character and a count, which keeps a failure readable.
  return lines.map((line) => line.replace(/([a-z])\1{9,}/g, (run, letter) => `${letter}*${run.length}`));
}

const upTo = (count, line) => Array.from({ length: count }, (_, i) => line(i));
const posixOnly = { skip: process.platform === "win32" };

for (const [title, destination] of Object.entries({
  "a file": "> out 2>&1",
  "a pipe": "2>&1 | cat",
  "a slow reader": '2>&1 | "$0" slow.cjs',
})) {
  describe(`output into ${title}`, posixOnly, () => {
    test("a pipeline into stdout leaves it open for the thread's other goroutines", async () => {
      const program = `import { pipeline } from "node:stream/promises";
        await go(async () => {
          for (let i = 0; i < 2; i++) {
            await pipeline(["piped\\n"], process.stdout);
            await sleep(1);
          }
          console.log("later");
        });`;
      assert.deepEqual(await linesOf(destination, program), ["piped", "piped", "later"]);
    });

    test("a task's lines come before main's, also when the task then spins", async () => {
      const program = `const log = () => { for (const word of ["one", "two", "three"]) console.log(word); };
        await go(log);
        console.log("main");
        const logged = chan(1);
        go(() => { log(); logged.trySend(true); for (;;); });
        await logged.recv();
        console.log("main");
        process.exit();`;
      const four = ["one", "two", "three", "main"];
      assert.deepEqual(await linesOf(destination, program), [...four, ...four]);
    });

    test("main and goroutines that take turns are in order, from before the first go until exit", async () => {
      const program = `console.log("a".repeat(300000));
        console.log("queued");
        for (let i = 0; i < 10; i++) {
          await go(() => console.log("g".repeat(20000), i));
          console.error("m".repeat(70000), i);
        }
        process.exit();`;
      const turns = upTo(10, (i) => [`g*20000 ${i}`, `m*70000 ${i}`]).flat();
      assert.deepEqual(await linesOf(destination, program), ["a*300000", "queued", ...turns]);
    });

    test("20 KB lines from three threads and main stay whole", async () => {
      const program = `function log(letter) { for (let i = 0; i < 30; i++) console.log(letter.repeat(20000), i); }
        const arrived = shared(Int32Array, 1);
        const tasks = ["a", "b", "c"].map((letter) => go(() => {
          Atomics.add(arrived, 0, 1);
          while (Atomics.load(arrived, 0) < 4);
          log(letter);
        }));
        while (Atomics.load(arrived, 0) < 3) await sleep(1);
        Atomics.add(arrived, 0, 1);
        log("m");
        await Promise.all(tasks);
        process.exit();`;
      const lines = await linesOf(destination, program);
      const expected = [..."abcm"].flatMap((letter) => upTo(30, (i) => `${letter}*20000 ${i}`));
      assert.deepEqual(
        lines.sort((a, b) => a.charCodeAt(0) - b.charCodeAt(0)),
        expected,
      );
    });

    test("exiting under a goroutine that keeps writing cuts no line", async () => {
      const program = `const begun = chan(1);
        go(() => { for (;;) { console.log("a".repeat(200000)); begun.trySend(true); } });
        await begun.recv();
        process.exit();`;
      assert.deepEqual(new Set(await linesOf(destination, program)), new Set(["a*200000"]));
    });
  });
}

describe("a reader that stops", posixOnly, () => {
  test("a closed pipe does not disturb goroutines or main", async () => {
    const program = `const count = await go(async () => {
        let i = 0;
        for (; i < 20000; i++) { console.log("line", i); if (i % 5000 === 0) await sleep(1); }
        process.stdout.write("more");
        return i;
      });
      console.log("main");
      console.error(count);`;
    const { stdout, stderr } = await runInto("| head -n 1", program);
    assert.deepEqual({ stdout, stderr }, { stdout: "line 0\n", stderr: "20000\nstatus 0\n" });
  });

  test("a closed pipe reaches listeners, on main and in a goroutine", async () => {
    const program = `function writeUntilClosed() {
        return new Promise((resolve) => {
          const timer = setInterval(() => process.stdout.write("line\\n"), 1);
          process.stdout.on("error", ({ code }) => { clearInterval(timer); resolve(code); });
        });
      }
      console.error(await go(writeUntilClosed), await writeUntilClosed());`;
    assert.equal((await runInto("| head -n 1", program)).stderr, "EPIPE EPIPE\nstatus 0\n");
  });

  test("a full pipe puts its writers to sleep, and holds up neither stderr nor exit", async () => {
    const program = `import { writeFileSync } from "node:fs";
      const begun = chan(3);
      for (let i = 0; i < 3; i++) go(() => { begun.trySend(true); console.log("a".repeat(2e6)); });
      for (let i = 0; i < 3; i++) await begun.recv();
      await sleep(100);
      // Formatting the lines and starting spare threads take CPU too, but they end.
      let cpuMs = Infinity;
      for (let i = 0; i < 15 && cpuMs >= 60; i++) {
        const before = process.cpuUsage();
        await sleep(300);
        const { user, system } = process.cpuUsage(before);
        cpuMs = (user + system) / 1000;
      }
      console.error(cpuMs < 60 ? "asleep" : cpuMs);
      writeFileSync("pid", String(process.pid));
      process.exit(3);`;
    const neverReads = "| until [ -s pid ] && ! kill -0 $(cat pid) 2>/dev/null; do sleep 0.1; done";
    assert.equal((await runInto(neverReads, program)).stderr, "asleep\nstatus 3\n");
  });
});

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { runProject, scratchFolder } from "./support/process.js";

const IMPORTS = `import { execSync } from "node:child_process";
  import { createHash, pbkdf2Sync, randomBytes } from "node:crypto";
  import { readFileSync } from "node:fs";
  import { open } from "node:fs/promises";
  import { chan, go } from "gosched";\n`;
const posixOnly = { skip: process.platform === "win32" };

function run(program, ...args) {
  return runProject({ "app.js": IMPORTS + program }, { args, env: { GOMAXPROCS: "3" }, timeout: 10_000 });
}

/** Opening a FIFO to write waits for its reader, so the call has begun. It cannot return before the process ends. */
function runWhileStuck(call, ending) {
  const fifo = join(scratchFolder(), "fifo");
  execFileSync("mkfifo", [fifo]);
  const program = `const fifo = process.argv[2];
    go(() => { ${call}; });
    globalThis.writer = await open(fifo, "w");
    process.on("exit", (code) => console.log("exit", code));
    ${ending}`;
  return run(program, fifo);
}

const INTERRUPT = `process.kill(process.pid, "SIGINT");`;

for (const [stuckIn, call] of Object.entries({
  "a read": "readFileSync(fifo)",
  execSync: `execSync("cat " + fifo)`,
})) {
  for (const [title, ending, expected, errors = /^$/] of [
    ["process.exit() on main", "process.exit();", { code: 0, stdout: "exit 0\n" }],
    ["process.exit(3) in a goroutine", "go(() => process.exit(3));", { code: 3, stdout: "exit 3\n" }],
    ["an uncaught error", `throw new RangeError("planted");`, { code: 1, stdout: "exit 1\n" }, /RangeError: planted/],
    ["Ctrl-C", INTERRUPT, { code: null, signal: "SIGINT", stdout: "" }],
    [
      "a SIGINT listener that exits",
      `process.on("SIGINT", () => process.exit(130)); ${INTERRUPT}`,
      { code: 130, stdout: "exit 130\n" },
    ],
  ]) {
    test(`${title} ends the process while a thread is stuck in ${stuckIn}`, posixOnly, async () => {
      const { stderr, ...outcome } = await runWhileStuck(call, ending);
      assert.deepEqual(outcome, { signal: null, ...expected });
      assert.match(stderr, errors);
    });
  }
}

for (const [title, call, ending, code] of [
  ["an exit listener changes the code", "", `process.on("exit", () => { process.exitCode = 9; }); process.exit(2);`, 9],
  ["a goroutine fails unobserved", "", `go(() => { throw new Error("planted"); });`, 1],
  [
    "the listener for errors throws",
    "",
    `process.on("uncaughtException", () => { throw Error("planted"); }); throw 1;`,
    7,
  ],
  ["an error is handled", "", `process.on("uncaughtException", () => setImmediate(process.exit, 4)); throw 1;`, 4],
  ["nothing holds the process", "setTimeout(() => readFileSync(fifo), 100).unref()", "process.exitCode = 8;", 8],
  ["the thread is in a timer's callback", "setTimeout(() => readFileSync(fifo), 1)", "process.exit(5);", 5],
]) {
  test(`with a thread stuck, the code is Node's when ${title}`, posixOnly, async () => {
    const outcome = await runWhileStuck(call || "readFileSync(fifo)", ending);
    assert.equal(outcome.code, code);
    assert.equal(/Error: planted/.test(outcome.stderr), code === 1 || code === 7);
  });
}

for (const [title, work] of Object.entries({
  "a loop": "for (;;);",
  "native code": `pbkdf2Sync("a", "b", 2 ** 31 - 1, 64, "sha512");`,
})) {
  test(`process.exit does not wait for ${title}`, async () => {
    const program = `const begun = chan(1); go(() => { begun.trySend(1); ${work} }); await begun.recv(); process.exit(6);`;
    assert.deepEqual(await run(program), { code: 6, signal: null, stdout: "", stderr: "" });
  });
}

test("threads that keep calling native libraries do not crash a forced exit", posixOnly, async () => {
  const ending = `const begun = chan(2);
    const hash = () => { begun.trySend(1); for (;;) createHash("sha256").update(randomBytes(9)).digest(); };
    for (let i = 0; i < 2; i++) { go(hash); await begun.recv(); }
    process.exit(6);`;
  for (let round = 0; round < 4; round++) assert.equal((await runWhileStuck("readFileSync(fifo)", ending)).code, 6);
});

test("with no thread stuck, Node itself reports an uncaught error, source line included", async () => {
  const { stderr, code } = await run(`go(() => { for (;;); }); await go(() => {});\nnull.planted;`);
  assert.match(stderr, /null\.planted;\n *\^/);
  assert.equal(code, 1);
});

const setCode = (code) => `await go(() => { process.exitCode = ${code}; });`;

for (const [title, program, code, stdout = ""] of [
  ["is the code of a natural end", `${setCode(3)} console.log(process.exitCode);`, 3, "3\n"],
  ["is used by process.exit() on main", `${setCode(3)} process.exit();`, 3],
  ["is used by process.exit() in a goroutine", `${setCode(3)} go(() => process.exit());`, 3],
  ["gives way to a later one from main", `${setCode(3)} process.exitCode = 4;`, 4],
  ["replaces main's, also when repeated", `${setCode(3)} process.exitCode = 4; ${setCode(3)}`, 3],
  ["can be cleared", `process.exitCode = 4; ${setCode(undefined)}`, 0],
  ["counts when set in a callback", "go(() => { setTimeout(() => { process.exitCode = 3; }, 1); });", 3],
  ["counts when process is imported", `import own from "node:process"; go(() => { own.exitCode = 3; });`, 3],
  [
    "is checked where it is set",
    `await go(() => process.exit("soon")).catch((error) => console.log(error.code));`,
    0,
    "ERR_INVALID_ARG_TYPE\n",
  ],
]) {
  test(`a goroutine's exit code ${title}`, async () => {
    assert.deepEqual(await run(program), { code, signal: null, stdout, stderr: "" });
  });
}

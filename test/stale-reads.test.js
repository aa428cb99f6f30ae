import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { linesOf } from "./support/lines.js";

const PRELUDE = `import { chan, go, select, sleep } from "gosched";
  import { Mutex, WaitGroup } from "gosched/sync";
  const report = (task) => task.then(String, (error) => error.code + " " + /\`(\\w+)\`/.exec(error.message)[1]);`;

const run = (program) => linesOf({ "app.js": `${PRELUDE}\n${program}` });

/** What makes `gate`, how a goroutine waits at it, and how main opens it. */
const SIGNALS = {
  send: ["chan()", "gate.recv()", "await gate.send()"],
  trySend: ["chan(1)", "gate.recv()", "gate.trySend()"],
  close: ["chan()", "gate.recv()", "gate.close()"],
  select: ["chan()", "gate.recv()", "await select({ sent: gate.sending() })"],
  unlock: ["new Mutex(); gate.tryLock()", "gate.lock()", "gate.unlock()"],
  done: ["new WaitGroup(); gate.add()", "gate.wait()", "gate.done()"],
};

const LARGE = `export const rows = Array.from({ length: 2000 }, (_, id) => ({ id }));
  const idAt = (index) => rows[index].id;`;

describe("main changes module-level data through an alias", { timeout: 30_000, concurrency: 2 }, () => {
  for (const [name, [gate, wait, open]] of Object.entries(SIGNALS)) {
    test(`a reader that waits for its ${name} gets an error, and the next one the new value`, async () => {
      const lines = await run(`export const table = [1];
        const gate = ${gate};
        const started = chan();
        const task = go(async () => { await started.send(table[0]); await ${wait}; return table[0]; });
        await started.recv();
        table[0] = 2;
        ${open};
        console.log(await report(task), await go(() => table[0]));`);
      assert.deepEqual(lines, ["ERR_GO_CAPTURE table 2"]);
    });
  }

  test("a reader that polls gets an error, rather than wait for ever", async () => {
    const lines = await run(`const state = { isDone: false };
      const finish = (target) => { target.isDone = true; };
      const polling = chan(1);
      const task = go(async () => { while (!state.isDone) { polling.trySend(); await sleep(1); } });
      await polling.recv();
      finish(state);
      console.log(await report(task));`);
    assert.deepEqual(lines, ["ERR_GO_CAPTURE state"]);
  });

  test("a goroutine that does not read it again is left alone", async () => {
    const lines = await run(`export const table = [1];
      const gate = chan();
      const task = go(async () => { const first = table[0]; await gate.send(); await gate.recv(); return first; });
      await gate.recv();
      table[0] = 2;
      await gate.send();
      console.log(await task);`);
    assert.deepEqual(lines, ["1"]);
  });

  test("a function that a worker was sent earlier gets an error", async () => {
    const lines = await run(`export const table = [1];
      const [jobs, gate] = [chan(), chan()];
      const task = go(async () => { const job = await jobs.recv(); job(); await gate.send(); await gate.recv(); return job(); });
      await jobs.send(() => table[0]);
      await gate.recv();
      table[0] = 2;
      await gate.send();
      console.log(await report(task));`);
    assert.deepEqual(lines, ["ERR_GO_CAPTURE table"]);
  });

  test("spawns with no await between them compare a large table twice in all", async () => {
    const lines = await run(`export const table = new Map(Array.from({ length: 2000 }, (_, i) => [i, i]));
      const look = (key) => table.get(key);
      await go(look, 0);
      let passes = 0;
      const { entries } = Map.prototype;
      Map.prototype[Symbol.iterator] = function () { passes += this.size === 2000; return entries.call(this); };
      const tasks = Array.from({ length: 2000 }, (_, key) => go(look, key));
      await null;
      console.log(passes, (await Promise.all(tasks)).every((value, key) => value === key));`);
    assert.deepEqual(lines, ["2 true"]);
  });

  test("if it changes among them, those that started on trust fail, however soon they end", async () => {
    const lines = await run(`${LARGE}
      await go(idAt, 0);
      const first = go(idAt, 0).catch(() => {});
      rows[0] = { id: -1 };
      const later = [go(idAt, 0), go(async () => chan().recv(idAt(0)))];
      for (const end = Date.now() + 50; Date.now() < end; );
      later.push(go(idAt, 0));
      console.log(...(await Promise.all(later.map(report))));
      await first;
      console.log(await go(idAt, 0));`);
    assert.deepEqual(lines, [Array(3).fill("ERR_GO_CAPTURE rows").join(" "), "-1"]);
  });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { runProject } from "./support/process.js";

/** Each does one thing at every level of a runaway recursion, and then shows that nothing was left half done. */
const PROGRAM = `import { chan, go, trySelect } from "gosched";
import { WaitGroup } from "gosched/sync";

function overflow(step) {
  let done = 0;
  const descend = () => { step(); done++; return descend() + 1; };
  try { descend(); } catch (error) { if (!(error instanceof RangeError)) throw error; }
  return done;
}

const cases = {
  /** It comes first, so that these are among the thread's first operations. */
  async atTheEdge() {
    const values = chan(1e6);
    const descend = () => { try { descend(); } catch { values.trySend(1); } };
    descend();
    return values.trySend(2) && values.length > 1;
  },
  /** By now V8 has inlined whatever it can. */
  async optimised() {
    const values = chan(1);
    for (let i = 0; i < 10; i++) overflow(() => values.trySend(1));
    return (await values.recv()) === 1;
  },
  async trySend() {
    const values = chan(1e6);
    const sent = overflow(() => values.trySend(1));
    values.close();
    let received = 0;
    for await (const value of values) received += value;
    return received === sent;
  },
  async trySelect() {
    const values = chan(1);
    overflow(() => trySelect({ put: values.sending(1), get: values }));
    values.close();
    await values.recv();
    return (await values.next()).done;
  },
  async go() {
    const results = chan();
    const started = overflow(() => void go(() => results.send(1)));
    for (let i = 0; i < started; i++) await results.recv();
    return trySelect({ results }) === undefined;
  },
  async slowly() {
    return overflow(() => JSON.parse("[1, 2, 3]")) < 1e6;
  },
  async waitGroup() {
    const group = new WaitGroup();
    group.add(-overflow(() => group.add(1)));
    await group.wait();
    return true;
  },
};
for (const [name, check] of Object.entries(cases)) console.log(name, await check(), await go(check));`;

for (const flags of ["", "--jitless"]) {
  test(`a stack overflow leaves no operation half done ${flags}`, { timeout: 60_000 }, async () => {
    const { stdout, stderr } = await runProject(
      { "app.js": PROGRAM },
      { env: { NODE_OPTIONS: flags }, timeout: 50_000 },
    );
    assert.equal(
      stdout,
      "atTheEdge true true\noptimised true true\ntrySend true true\ntrySelect true true\ngo true true\nslowly true true\nwaitGroup true true\n",
      stderr,
    );
  });
}

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { makeProject, root, runNode } from "./process.js";

export const CLI = join(root, "dist/cli.js");

export const PRELUDE = `import { createHash, pbkdf2Sync } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { chan, configure, go, gosched, group, shared, sleep, stats } from "gosched";
import { dump, trace } from "gosched/debug";
import { Mutex } from "gosched/sync";
const flags = shared(Int32Array, 4);
const raise = (flag) => void Atomics.add(flags, flag, 1);
const until = async (holds) => { while (!(await holds())) await delay(2); };
const raised = (flag, times = 1) => until(() => Atomics.load(flags, flag) >= times);
const parked = (count) => until(async () => (await dump()).includes(" runnable, " + count + " waiting"));
function spinUntil(flag) { while (Atomics.load(flags, flag) === 0); }
async function rally(rounds) {
  const [ping, pong] = [chan(), chan()];
  go(async function echo() { for await (const ball of ping) await pong.send(ball); });
  for (let i = 0; i < rounds; i++) { await ping.send(i); await pong.recv(); }
  ping.close();
}
`;

/** Runs `source` after the prelude, in a new project. `command` is what comes between `gosched` and the program. */
export async function runTraced(source, { procs = 2, command = ["trace"], args = [], code = 0, gosched = root } = {}) {
  const cwd = makeProject({ "app.js": PRELUDE + source }, gosched);
  const result = await runNode([join(gosched, "dist/cli.js"), ...command, "app.js", ...args], {
    cwd,
    env: { GOMAXPROCS: `${procs}` },
  });
  assert.equal(result.code ?? result.signal, code, result.stderr);
  return { ...result, cwd };
}

/** Also checks what viewers need: named tracks, and slices that either nest or do not meet. */
export function eventsIn(cwd, file = "trace.json") {
  const { traceEvents } = JSON.parse(readFileSync(join(cwd, file), "utf8"));
  const tids = traceEvents.filter(({ name }) => name === "thread_name").map(({ tid }) => tid);
  assert.equal(new Set(tids).size, tids.length);
  const openEnds = new Map(tids.map((tid) => [tid, []]));
  for (const event of traceEvents.filter(({ ph }) => ph === "X").sort((a, b) => a.ts - b.ts)) {
    const start = Math.round(1000 * event.ts);
    const end = start + Math.round(1000 * event.dur);
    const ends = openEnds.get(event.tid);
    while (ends.at(-1) <= start) ends.pop();
    const fits = event.cat === "stuck" ? !(end > ends.at(-1)) : ends.length === 0;
    if (!fits || !(start >= 0 && end >= start)) assert.fail(`${JSON.stringify(event)} overlaps another slice`);
    ends.push(end);
  }
  return traceEvents;
}

export function reportIn(cwd, file = "trace.html") {
  const page = readFileSync(join(cwd, file), "utf8");
  return JSON.parse(/<script id="data" type="application\/json">([^<]*)</.exec(page)[1]);
}

/** Each as `function: headline. detail`, without the goroutines' numbers. */
export function waitsIn(cwd, file) {
  const { waits, groups, groupOf } = reportIn(cwd, file);
  const indexes = Buffer.from(groupOf, "base64");
  return waits.map(({ goroutine, headline, detail }) =>
    `${groups[indexes.readUInt32LE(4 * goroutine)].name}: ${headline}. ${detail}`.replace(/ #\d+/g, ""),
  );
}

// What tracing costs: when it is off, against a build without its hooks, and when it is on.
// Usage: node bench/tracing.js word-count|ping-pong [runs]
import { cpSync } from "node:fs";
import { join } from "node:path";
import { makeProject, root, runNode } from "../test/support/process.js";
import { makeVariant } from "../test/support/variant.js";
import { median } from "./harness/statistics.js";

const WARM_UP_ROUNDS = 2;

/** The file would be written at exit, after the part that is timed, and for ping-pong would take most of the run. */
const RECORD = `import { trace } from "gosched/debug"; trace("trace.json"); process.removeAllListeners("exit");`;

const WORKLOADS = {
  "word-count": {
    args: ["examples/wordcount.ts", join(root, "node_modules/zod"), "8"],
    readMs: (output) =>
      median([...output.matchAll(/pipeline (\d+)/g)].slice(WARM_UP_ROUNDS).map(([, ms]) => Number(ms))),
  },
  "ping-pong": {
    args: ["bench/gosched/ping-pong.ts", "100000", "500000"],
    readMs: (output) => JSON.parse(output).ms,
  },
};

const [name, runs = "9"] = process.argv.slice(2);
if (!Object.hasOwn(WORKLOADS, name) || !/^[1-9]\d*$/.test(runs)) {
  console.error(`Usage: node bench/tracing.js ${Object.keys(WORKLOADS).join("|")} [runs]`);
  process.exit(2);
}

function side(label, gosched, ...imports) {
  const cwd = makeProject({ "on.js": RECORD }, gosched);
  for (const folder of ["examples", "bench/gosched", "bench/common"])
    cpSync(join(root, folder), join(cwd, folder), { recursive: true });
  const flags = ["gosched/register", ...imports].flatMap((module) => ["--import", module]);
  return { label, cwd, flags, times: [] };
}

const withoutHooks = makeVariant(["function isTracing() {", "function isTracing() { return false;"]);
const sides = [side("no hooks", withoutHooks), side("off", root), side("on", root, "./on.js")];

// The order rotates, so that drift in the machine's load falls on every side.
for (let turn = 0; turn < runs * sides.length; turn++) {
  const { cwd, flags, times } = sides[(turn + Math.floor(turn / sides.length)) % sides.length];
  const { code, stdout, stderr } = await runNode([...flags, ...WORKLOADS[name].args], { cwd });
  if (code !== 0) throw new Error(stderr);
  times.push(WORKLOADS[name].readMs(stdout));
}

for (const [index, { label, times }] of sides.entries()) {
  const base = sides[index - 1];
  const cost = base && `, ${(100 * (median(times) / median(base.times) - 1)).toFixed(1)}% more than ${base.label}`;
  const range = `${Math.min(...times).toFixed(1)} to ${Math.max(...times).toFixed(1)}`;
  console.log(`${label}: median ${median(times).toFixed(1)} ms (${range})${cost ?? ""}`);
}

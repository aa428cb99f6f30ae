import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { contenderNames, prepare } from "./harness/contenders.js";
import { report } from "./harness/report.js";
import { sample } from "./harness/sample.js";
import { UsageError } from "./harness/usage-error.js";
import { workloads } from "./workloads.js";

const workloadNames = [...new Set(workloads.map((workload) => workload.name))];
const kernelNames = workloads.flatMap((workload) => workload.kernel ?? []);

const HELP = `Usage: node bench/run.js [workload...] [options]

  --runs N        Fresh processes per contender (default 5)
  --only NAME     Run one contender: ${contenderNames.join(", ")}
  --kernel NAME   Run one of the kernels; may be repeated

GOMAXPROCS sets the parallelism of every contender (default: all cores).

Workloads: ${workloadNames.join(", ")}
Kernels: ${kernelNames.join(", ")}`;

function positiveInteger(what, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new UsageError(`${what} must be a positive integer, not "${text}".`);
  return Number(text);
}

function requireKnown(what, names, known) {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UsageError(`Unknown ${what} "${unknown}". Choose from: ${known.join(", ")}.`);
}

/** Pairs each chosen workload with the contenders that will run it. */
function plan(names, kernels, only) {
  requireKnown("workload", names, workloadNames);
  requireKnown("kernel", kernels, kernelNames);
  requireKnown("contender", only === undefined ? [] : [only], contenderNames);
  const isChosen = ({ name, kernel }) =>
    kernels.length > 0 && kernel ? kernels.includes(kernel) : names.includes(name);
  const jobs = (names.length + kernels.length > 0 ? workloads.filter(isChosen) : workloads)
    .map((workload) => ({ workload, sides: ["gosched", ...workload.peers].filter((side) => !only || side === only) }))
    .filter(({ sides }) => sides.length > 0);
  if (jobs.length === 0) throw new UsageError(`${only} takes part in none of the chosen workloads.`);
  return jobs;
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      runs: { type: "string", default: "5" },
      only: { type: "string" },
      kernel: { type: "string", multiple: true, default: [] },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return console.log(HELP);

  const runs = positiveInteger("--runs", values.runs);
  const procs = positiveInteger("GOMAXPROCS", process.env.GOMAXPROCS || String(availableParallelism()));
  const jobs = plan(positionals, values.kernel, values.only);
  const contenders = prepare(new Set(jobs.flatMap(({ sides }) => sides)));

  const results = [];
  for (const { workload, sides } of jobs) {
    console.error(`Running ${workload.title}`);
    const { samples, failures } = await sample(workload, sides, { contenders, runs, procs });
    for (const [side, error] of failures) console.error(`${side} failed: ${error.message}`);
    if (failures.size > 0) process.exitCode = 1;
    results.push({ workload, samples, failures });
  }
  console.log(report(results, { contenders, runs, procs }));
}

// Exiting, unlike dying of the signal, runs the handlers that remove the Go build and end the current child.
process.on("SIGINT", () => process.exit(130));
process.on("SIGTERM", () => process.exit(143));

try {
  await main();
} catch (error) {
  if (!(error instanceof UsageError || error.code?.startsWith("ERR_PARSE_ARGS"))) throw error;
  console.error(error.message);
  process.exitCode = 2;
}

import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { contenderNames, prepare, sidesOf } from "./harness/contenders.js";
import { writePage } from "./harness/page.js";
import { readResults, toResult, writeResults } from "./harness/results.js";
import { compare } from "./harness/rows.js";
import { sample } from "./harness/sample.js";
import { tables } from "./harness/tables.js";
import { UsageError } from "./harness/usage-error.js";
import { workloads } from "./workloads/index.js";

const workloadNames = [...new Set(workloads.map(({ name }) => name))];

const HELP = `Usage: node bench/run.js [workload[:variant]...] [options]

Runs the workloads, or all of them, and updates their rows in docs/performance.md.

  --runs N      Fresh processes per side (default 5)
  --no-write    Only print the results
  --only NAME   Run one contender, and write nothing: ${contenderNames.join(", ")}
  --redraw      Run nothing, and write the page from the stored results

GOMAXPROCS sets the parallelism of every contender (default: all cores).

Workloads: ${workloadNames.join(", ")}`;

function positiveInteger(what, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new UsageError(`${what} must be a positive integer, not "${text}".`);
  return Number(text);
}

function requireKnown(what, name, known) {
  if (!known.includes(name))
    throw new UsageError(`Unknown ${what} "${name}". Choose from: ${known.join(", ") || "none"}.`);
}

function workloadsNamed(choice) {
  const [name, variant] = choice.split(":");
  requireKnown("workload", name, workloadNames);
  const named = workloads.filter((workload) => workload.name === name);
  if (variant === undefined) return named;
  requireKnown(
    "variant",
    variant,
    named.flatMap((workload) => workload.variant ?? []),
  );
  return named.filter((workload) => workload.variant === variant);
}

/** Pairs each chosen workload with the sides that will run it. */
function plan(choices, only) {
  if (only !== undefined) requireKnown("contender", only, contenderNames);
  const jobs = (choices.length > 0 ? choices.flatMap(workloadsNamed) : workloads)
    .map((workload) => ({ workload, sides: sidesOf(workload).filter(({ contender }) => !only || contender === only) }))
    .filter(({ sides }) => sides.length > 0);
  if (jobs.length === 0) throw new UsageError(`${only} takes part in none of the chosen workloads.`);
  return jobs;
}

function publish(fresh) {
  const results = new Map([...readResults(), ...fresh]);
  writeResults(results);
  writePage(compare(results));
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      runs: { type: "string", default: "5" },
      "no-write": { type: "boolean" },
      only: { type: "string" },
      redraw: { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return console.log(HELP);
  if (values.redraw) return publish([]);

  const runs = positiveInteger("--runs", values.runs);
  const procs = positiveInteger("GOMAXPROCS", process.env.GOMAXPROCS || String(availableParallelism()));
  const jobs = plan(positionals, values.only);
  const contenders = prepare(new Set(jobs.flatMap(({ sides }) => sides.map(({ contender }) => contender))));
  const settings = { contenders, runs, procs };

  const results = new Map();
  for (const { workload, sides } of jobs) {
    const start = performance.now();
    const { samples, failures } = await sample(sides, settings);
    console.error(`${((performance.now() - start) / 1000).toFixed(1).padStart(6)} s  ${workload.title}`);
    for (const [{ label }, error] of failures) console.error(`${label} failed: ${error.message}`);
    if (failures.size > 0) process.exitCode = 1;
    results.set(workload.title, toResult(workload, samples, failures, settings));
    // After each workload, so that an interrupted run keeps what it has measured.
    if (!values["no-write"] && !values.only) publish(results);
  }
  console.log(tables(compare(results)));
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

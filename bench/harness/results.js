// The latest result of each workload, one to a line in results.jsonl. Ratios and verdicts are worked out from these.
import { readFileSync, writeFileSync } from "node:fs";
import { arch, cpus, platform } from "node:os";
import { workloads } from "../workloads/index.js";
import { median } from "./statistics.js";

const file = new URL("../results.jsonl", import.meta.url);

function describeMachine() {
  const model = cpus()[0]?.model;
  return `${cpus().length} × ${model && model !== "unknown" ? model : "CPU"}, ${platform()} ${arch()}`;
}

/** The median, the least and the most. Undefined if the program does not report the metric. */
function spread(values) {
  if (!values.every(Number.isFinite)) return undefined;
  return [median(values), Math.min(...values), Math.max(...values)].map((value) => Number(value.toPrecision(5)));
}

/** Each figure has a spread under each side's label, or null if that side failed. */
export function toResult({ title, figures }, samples, failures, { contenders, runs, procs }) {
  const versions = [...samples.keys()].flatMap(({ contender }) => contenders.get(contender).version ?? []);
  const spreadsOf = ({ read }) => [
    ...[...samples].map(([{ label, size }, outputs]) => [label, spread(outputs.map((output) => read(output, size)))]),
    ...[...failures.keys()].map(({ label }) => [label, null]),
  ];
  return {
    title,
    setUp: { node: process.versions.node, runs, procs, machine: describeMachine(), versions },
    figures: figures.map(({ metric }) => Object.fromEntries(spreadsOf(metric))),
  };
}

export function readResults() {
  const lines = readFileSync(file, "utf8").match(/.+/g) ?? [];
  return new Map(lines.map((line) => JSON.parse(line)).map((result) => [result.title, result]));
}

/** Drops the results of workloads that no longer exist. */
export function writeResults(results) {
  const kept = workloads.flatMap(({ title }) => results.get(title) ?? []);
  writeFileSync(file, kept.map((result) => `${JSON.stringify(result)}\n`).join(""));
}

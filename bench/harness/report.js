import { arch, cpus, platform } from "node:os";
import { kernelTargets, workloads } from "../workloads.js";
import { geometricMean, median } from "./statistics.js";
import { verdict } from "./targets.js";

const HEADINGS = ["Workload", "gosched", "Peer", "Ratio", "Target", "Verdict"];

const format = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

/** One side's median for a figure, NaN if it has none, and the cell that shows it. */
function summarize({ workload, samples, failures }, side, { unit, read }) {
  const values = samples.get(side)?.map((measurement) => read(measurement, workload.size));
  if (!values) return { value: Number.NaN, cell: failures.has(side) ? "failed" : undefined };
  const value = median(values);
  return { value, cell: `${format(value)} ${unit} (${format(Math.min(...values))}–${format(Math.max(...values))})` };
}

function judgementCells(target, ours, theirs, procs) {
  const { ratio, of, shortfall } = target.judge(ours, theirs, procs);
  return [Number.isFinite(ratio) ? `${ratio.toFixed(2)}× ${of}` : undefined, target.text, verdict(shortfall)];
}

function compare(result, figure, { contenders, procs }) {
  const { title, peers, kernel } = result.workload;
  const ours = summarize(result, "gosched", figure.metric);
  const theirs = summarize(result, peers[0], figure.metric);
  const peerCell = theirs.cell && `${contenders.get(peers[0]).label} ${theirs.cell}`;
  return {
    kernel,
    timeRatio: ours.value / theirs.value,
    cells: [
      figure.title ?? title,
      ours.cell,
      peerCell,
      ...judgementCells(figure.target, ours.value, theirs.value, procs),
    ],
  };
}

/** The targets cover the whole set, so a run that filtered or lost some kernels gets no summary. */
function kernelSummary(comparisons) {
  const kernels = comparisons.filter(({ kernel, timeRatio }) => kernel && Number.isFinite(timeRatio));
  if (kernels.length < workloads.filter(({ kernel }) => kernel).length) return [];
  const mean = geometricMean(kernels.map(({ timeRatio }) => timeRatio));
  const worst = kernels.reduce((a, b) => (b.timeRatio > a.timeRatio ? b : a));
  const row = (title, target, ratio) => [title, undefined, undefined, ...judgementCells(target, ratio, 1)];
  return [
    row(`Kernels, geometric mean of ${kernels.length}`, kernelTargets.mean, mean),
    row(`Kernels, worst (${worst.kernel})`, kernelTargets.each, worst.timeRatio),
  ];
}

function markdownTable(rows) {
  const table = [HEADINGS, ...rows].map((row) => row.map((cell) => cell ?? "–"));
  const widths = HEADINGS.map((_, column) => Math.max(...table.map((row) => row[column].length)));
  const rule = widths.map((width) => "-".repeat(width));
  return table
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}

function conditions({ contenders, runs, procs }) {
  const versions = [
    `Node ${process.versions.node}`,
    ...[...contenders.values()].flatMap(({ version }) => version ?? []),
  ];
  const model = cpus()[0]?.model;
  const cpu = `${cpus().length} × ${model && model !== "unknown" ? model : "unnamed CPU"} (${platform()} ${arch()})`;
  return `${versions.join(", ")}. ${cpu}, GOMAXPROCS=${procs}. Median (range); fresh processes per side: ${runs}.`;
}

export function report(results, settings) {
  const comparisons = results.flatMap((result) =>
    result.workload.figures.map((figure) => compare(result, figure, settings)),
  );
  const table = markdownTable([...comparisons.map(({ cells }) => cells), ...kernelSummary(comparisons)]);
  const notes = results.flatMap(({ workload, samples }) => workload.note?.(samples) ?? []);
  return [table, ...notes, conditions(settings)].join("\n\n");
}

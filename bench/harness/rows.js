// Turns results into the rows that the tables and the chart show.
import { sections } from "../workloads/index.js";
import { sidesOf } from "./contenders.js";
import { geometricMean } from "./statistics.js";

/** `speed` is the peer's cost over gosched's, and `goal` is the least that meets the target. Either may be NaN. */
function judge(ours, theirs, target, setUp) {
  const limit = target?.limit(theirs, setUp);
  const verdict = Number.isNaN(ours - limit) ? undefined : ours <= limit ? "met" : "missed";
  return { speed: theirs / ours, goal: theirs / limit, target, verdict };
}

function rowsOf(workload, { setUp, figures }) {
  return workload.figures.map(({ title = workload.title, metric, target }, index) => {
    const [subject, ...peers] = sidesOf(workload).map(({ label }) => ({ label, spread: figures[index]?.[label] }));
    const judgement = judge(subject.spread?.[0], peers[0].spread?.[0], target, setUp);
    return { title, isDetail: index > 0, unit: metric.unit, subject, peers, setUp, ...judgement };
  });
}

/** The target covers the whole section, so a part of it gets no mean. */
function meanOf(rows, { workloads, meanTarget }) {
  const speed = geometricMean(rows.map((row) => row.speed));
  if (!meanTarget || rows.length < workloads.length || Number.isNaN(speed)) return [];
  const peers = [{ label: rows[0].peers[0].label }];
  return [{ title: `Geometric mean of ${rows.length}`, peers, ...judge(1, speed, meanTarget) }];
}

/** Gives the sections that have results, each as `{ heading, rows }`. */
export function compare(results) {
  return sections.flatMap((section) => {
    const measured = section.workloads.filter(({ title }) => results.has(title));
    const rows = measured.flatMap((workload) => rowsOf(workload, results.get(workload.title)));
    return rows.length > 0 ? [{ heading: section.heading, rows: [...meanOf(rows, section), ...rows] }] : [];
  });
}

/** Red and orange are kept for trouble, so no function gets them. White text is legible on all of these. */
import { BLOCKING_CALL, OPAQUE_CODE } from "../../trace/format.ts";
import { addTimes } from "../common.ts";
import { State } from "../data.ts";
import { groupIndexes, history, report } from "./report.ts";

const FUNCTIONS = ["#3b6fd4", "#12897b", "#7c5cd6", "#ab4fae", "#5c8a22", "#2088b5", "#4f5bb8", "#8a7350"];
const BLOCKED = ["#6b7a90", "#7d8fc2", "#9581b3", "#5f97a3", "#a08a7a", "#8c939d"];
const [GREEN, AMBER, RED, ORANGE, GREY] = ["#2b9348", "#d48806", "#d6333f", "#e8590c", "#98a2b3"];
const MARKS = new Map([
  ["spawn", GREEN],
  ["steal", "#3b6fd4"],
  ["preemption", AMBER],
  ["handoff", RED],
  ["overflow", "#ab4fae"],
]);

export const COUNTER_COLOR = "#7d8fc2";

/** The groups that ran longest fill most of the timeline, so they must not share a color. */
function rankGroups(): Uint32Array {
  const running = new Float64Array(report.groups.length);
  const totals = new Float64Array(report.states.length);
  groupIndexes.forEach((group, goroutine) => {
    addTimes(history, goroutine, 0, report.summary.duration, totals.fill(0));
    running[group] += totals[State.Running];
  });
  const ranks = new Uint32Array(running.length);
  for (const [rank, group] of [...running.keys()].sort((a, b) => running[b] - running[a]).entries())
    ranks[group] = rank;
  return ranks;
}

const ranks = rankGroups();

export function colorOfGroup(group: number): string {
  return FUNCTIONS[ranks[group] % FUNCTIONS.length];
}

export function colorOfState(state: number): string {
  return [GREEN, AMBER, RED][state] ?? BLOCKED[(state - State.Ended - 1) % BLOCKED.length];
}

export function colorOfLabel(index: number): string {
  const label = report.labels[index];
  return label.startsWith(BLOCKING_CALL) ? RED : label.startsWith(OPAQUE_CODE) ? ORANGE : (MARKS.get(label) ?? GREY);
}

/** Red and orange are kept for trouble, so no function gets them. White text is legible on all of these. */
import { BLOCKING_CALL, OPAQUE_CODE } from "../../trace/format.ts";
import { State } from "../data.ts";
import { report } from "./report.ts";

const FUNCTIONS = ["#3b6fd4", "#12897b", "#7c5cd6", "#2088b5", "#5c8a22", "#ab4fae", "#4f5bb8", "#8a7350"];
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

export function colorOfGroup(group: number): string {
  return FUNCTIONS[group % FUNCTIONS.length];
}

export function colorOfState(state: number): string {
  return [GREEN, AMBER, RED][state] ?? BLOCKED[(state - State.Ended - 1) % BLOCKED.length];
}

export function colorOfLabel(index: number): string {
  const label = report.labels[index];
  return label.startsWith(BLOCKING_CALL) ? RED : label.startsWith(OPAQUE_CODE) ? ORANGE : (MARKS.get(label) ?? GREY);
}

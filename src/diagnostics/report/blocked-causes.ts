/** Says why a goroutine was blocked, from what it waited on and who ended that. */
import { UNSTARTED } from "../trace/format.ts";
import { addTimes, type History } from "./common.ts";
import { type Cause, State } from "./data.ts";
import type { Wait } from "./longest.ts";
import type { Model } from "./model.ts";

const LOCKS = /^sync\.(Mutex|RWMutex|Semaphore)\./;

/** By operation: the headline if the wait ended, and if it did not. */
const HEADLINES = new Map([
  ["chan send", ["A send that waited for a receiver", "A send that nobody received"]],
  ["chan receive", ["A receive that waited for a sender", "A receive that nobody sent to"]],
  ["select", ["A select with no case ready", "A select whose cases never became ready"]],
  ["await task", ["Waiting for another goroutine", "Waiting for a goroutine that did not end"]],
  ["group", ["Waiting for a group", "Waiting for a group that did not end"]],
  ["await promise", ["Waiting for I/O or another promise", "A promise that did not settle"]],
  [UNSTARTED, ["Held back from starting, as by a group's limit", "Never started, as under a group's limit"]],
]);

function headlineOf(operation: string, hasEnded: boolean): string {
  if (LOCKS.test(operation)) return "A lock that was held";
  return HEADLINES.get(operation)?.[hasEnded ? 0 : 1] ?? `Blocked in ${operation}`;
}

/** What `goroutine` did while `wait` went on, if that was mostly one thing. */
function activityOf(model: Model, history: History, goroutine: number, { start, end }: Wait): string {
  const totals = new Float64Array(model.states.length);
  addTimes(history, goroutine, start, end, totals);
  const state = totals.findIndex((time) => time > (end - start) / 2);
  if (state < 0) return "";
  if (state === State.Ended) return ", which had ended";
  const name = model.states[state];
  const doing =
    state <= State.Runnable || name === UNSTARTED
      ? name
      : state === State.InBlockingCall
        ? `in a ${name}`
        : `in ${name}`;
  return `, which spent most of that time ${doing}`;
}

export function explainBlocked(model: Model, history: History, wait: Wait): Cause {
  const { other, isOpen, wasCancelled } = wait;
  const operation = model.states[wait.state];
  const headline = headlineOf(operation, !isOpen && !wasCancelled);
  if (wasCancelled) return { headline, detail: "It waited until it was cancelled." };
  if (other === undefined) return { headline, detail: "It was still waiting when the trace ended." };
  const who =
    typeof other === "number"
      ? model.describe(other - 1) + activityOf(model, history, other - 1, wait)
      : other === "main"
        ? "the main thread"
        : `a timer or a callback on ${other}`;
  if (isOpen) return { headline, detail: `When the trace ended it was still held by ${who}.` };
  return { headline, detail: `${LOCKS.test(operation) ? "It was released" : "It was woken"} by ${who}.` };
}

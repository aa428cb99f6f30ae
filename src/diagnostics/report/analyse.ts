/** From a trace file to what its page shows. */
import { PROCS_COUNTER } from "../trace/format.ts";
import { explainBlocked } from "./blocked-causes.ts";
import type { History } from "./common.ts";
import { type Cause, type ExplainedWait, type PackedTrack, type ReportData, State } from "./data.ts";
import type { Wait } from "./longest.ts";
import { Model, type Track } from "./model.ts";
import { readTrace } from "./read.ts";
import { explainDeafness, explainRunnable, STUCK_THREAD } from "./runnable-causes.ts";
import { pack } from "./series.ts";

/** Explaining a wait can take a pass over the whole trace. */
const WAITS_EXPLAINED = 100;

function explain(model: Model, history: History, wait: Wait): Cause {
  if (wait.state === State.Runnable) return explainRunnable(model, wait);
  if (wait.state !== State.InBlockingCall) return explainDeafness(model, wait) ?? explainBlocked(model, history, wait);
  const call = wait.callee === undefined ? "a call" : `${wait.callee}()`;
  const thread = model.threads.get(wait.thread as number)?.name;
  return { headline: STUCK_THREAD, detail: `It was in ${call}, and nothing else could run on ${thread}.` };
}

/** Of the waits of one function that have the same cause, only the longest is listed. */
function longestWaits(model: Model, history: History): ExplainedWait[] {
  const listed = new Map<string, ExplainedWait>();
  for (const wait of model.longest.all().slice(0, WAITS_EXPLAINED)) {
    const { goroutine, state, start, end, isOpen = false } = wait;
    const cause = explain(model, history, wait);
    const key = `${model.goroutines[goroutine].group} ${state} ${cause.headline}`;
    if (!listed.has(key)) listed.set(key, { goroutine, state, start, duration: end - start, isOpen, ...cause });
  }
  return [...listed.values()];
}

function packTrack({ name, slices, stalls, marks }: Track): PackedTrack {
  return { name, slices: slices.pack(), stalls: stalls.pack(), marks: marks.pack() };
}

export function analyse(path: string): ReportData {
  const model = new Model();
  readTrace(path, (event) => model.add(event));
  const history = model.finish();
  const isUsed = ({ slices, stalls, marks }: Track): boolean =>
    [slices, stalls, marks].some((s) => s.starts.length > 0);
  return {
    summary: model.summary,
    states: model.states,
    labels: model.labels,
    groups: model.groups,
    groupOf: pack(Uint32Array.from(model.goroutines, ({ group }) => group)),
    history: { offsets: pack(history.offsets), times: pack(history.times), states: pack(history.states) },
    processors: [...model.processors.values()].map(packTrack),
    threads: [...model.threads.values()].filter(isUsed).map(packTrack),
    counters: [...model.counters]
      .filter(([name, { values }]) => name !== PROCS_COUNTER || values.length > 1)
      .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
      .map(([name, series]) => ({ name, series: series.pack() })),
    waits: longestWaits(model, history),
  };
}

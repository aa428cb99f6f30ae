/** What each thread was doing when the trace began, which shows in what it did next. */
import { Event } from "../../scheduler/event-format.ts";
import type { RawEvents } from "./raw-events.ts";
import type { Recording, Survivor } from "./recording.ts";

export type Identity = Pick<Survivor, "g" | "unit" | "places">;

export interface Beginning {
  /** By thread. */
  running: Map<number, Identity | undefined>;
  processors: Map<number, number>;
  /** By address. */
  names: Map<number, string>;
}

function setOnce<Value>(map: Map<number, Value>, thread: number, value: Value): void {
  if (!map.has(thread)) map.set(thread, value);
}

export function inferBeginning(recording: Recording, events: RawEvents): Beginning {
  const running: Beginning["running"] = new Map();
  const processors = new Map<number, number>();
  const isWhole = recording.dropped === 0;
  const names = new Map(isWhole ? recording.namesAtStart : recording.namesAtEnd);
  for (const { kind, time, thread, operands } of events) {
    if (time < recording.start) continue;
    const [first, second, third, fourth] = operands;
    if (kind === Event.Spawn && !isWhole) names.delete(first);
    else if (kind === Event.Run) {
      setOnce(running, thread, undefined);
      setOnce(processors, thread, fourth);
    } else if (kind === Event.Stop || kind === Event.End)
      setOnce(running, thread, { g: first, unit: second, places: third });
    else if (kind === Event.Acquire) setOnce(processors, thread, 0);
    else if (kind === Event.Retake) setOnce(processors, second, first);
    else if (kind === Event.Release || kind === Event.Preempt || kind === Event.Grant)
      setOnce(processors, thread, first);
  }
  for (const { thread, g, p } of recording.threads) {
    if (g !== 0 && !running.has(thread))
      running.set(
        thread,
        recording.survivors.find((survivor) => survivor.g === g),
      );
    setOnce(processors, thread, p);
  }
  return { running, processors, names };
}

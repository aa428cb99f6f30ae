/** What the runtime hands over when a trace stops. */
import type { Stuck } from "../../scheduler/stalls.ts";

/** A goroutine that was alive at the end. It may have no event at all. */
export interface Survivor {
  g: number;
  unit: number;
  /** `home << 16 | site`. */
  places: number;
  /** Undefined if it was runnable. */
  operation: number | undefined;
}

export interface ThreadAtEnd {
  thread: number;
  g: number;
  p: number;
  stuck: Stuck;
  stuckMs: number;
}

export interface Recording {
  /** Laid out by EventField. Only the events of one thread are in order. */
  events: Int32Array;
  /** For each event, the thread that recorded it. */
  writers: Uint16Array;
  /** No event is missing between these two times. */
  start: number;
  end: number;
  dropped: number;
  survivors: Survivor[];
  threads: ThreadAtEnd[];
  procs: number;
  mostProcs: number;
  /** Not for unit 0. */
  describeUnit(id: number): { name: string; source: string };
  describeSite(site: number): string;
  describeOperation(id: number): string;
}

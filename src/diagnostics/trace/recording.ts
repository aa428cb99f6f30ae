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
  /** Of the Mutex that it waits for. The record may have passed to another goroutine since. */
  holder: { g: number; site: number } | undefined;
}

export interface ThreadAtEnd {
  thread: number;
  g: number;
  p: number;
  stuck: Stuck;
  stuckMs: number;
  callee: number;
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
  /** By address, for the goroutines that main had given a name. */
  namesAtStart: Map<number, string>;
  namesAtEnd: Map<number, string>;
  mainThread: number;
  procs: number;
  mostProcs: number;
  /** Not for unit 0. */
  describeUnit(id: number): { name: string; source: string };
  describeSite(site: number): string;
  describeThread(thread: number): string;
  /** Empty for a thread that is not stuck. */
  describeStuck(stuck: Stuck): string;
  describeOperation(id: number): string;
}

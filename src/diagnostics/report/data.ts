/** What a report's page is given. Times are microseconds. Goroutines are counted from 0 here, and shown from 1. */
import type { Summary } from "../trace/format.ts";

/** The first entries of `ReportData.states`. Each of the others is an operation that a goroutine is blocked on. */
export const enum State {
  Running,
  Runnable,
  InBlockingCall,
  Ended,
}

/** The bytes of a typed array, in base64. */
export type Packed<Array> = string & { readonly array?: Array };

/** Slices in order, none of which overlap. */
export interface PackedSeries {
  starts: Packed<Float64Array>;
  durations: Packed<Float32Array>;
  values: Packed<Uint32Array>;
}

export interface PackedTrack {
  name: string;
  /** Values are goroutines. */
  slices: PackedSeries;
  /** In both, values are indexes into `ReportData.labels`. */
  stalls: PackedSeries;
  marks: PackedSeries;
}

/** Goroutines with the same name and function. */
export interface Group {
  name: string;
  source: string;
  /** Every place where one of them was started. */
  sites: string[];
}

export interface Cause {
  headline: string;
  detail: string;
}

export interface ExplainedWait extends Cause {
  goroutine: number;
  state: number;
  start: number;
  duration: number;
  /** It still waited when the trace ended. */
  isOpen: boolean;
}

export interface ReportData {
  summary: Summary;
  states: string[];
  labels: string[];
  groups: Group[];
  groupOf: Packed<Uint32Array>;
  /** Each goroutine's changes of state, from its offset to that of the next. */
  history: { offsets: Packed<Uint32Array>; times: Packed<Float64Array>; states: Packed<Uint8Array> };
  processors: PackedTrack[];
  threads: PackedTrack[];
  counters: { name: string; series: PackedSeries }[];
  waits: ExplainedWait[];
}

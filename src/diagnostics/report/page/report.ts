/** The data that the page was written with, unpacked. */
import type { History } from "../common.ts";
import { type Group, type Packed, type PackedSeries, type ReportData, State } from "../data.ts";
import { byId } from "./dom.ts";

export interface Series {
  starts: Float64Array;
  durations: Float32Array;
  values: Uint32Array | Uint8Array;
}

function unpack<Array>(packed: Packed<Array>, Type: new (buffer: ArrayBuffer) => Array): Array {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Type(bytes.buffer);
}

export function unpackSeries({ starts, durations, values }: PackedSeries): Series {
  return {
    starts: unpack(starts, Float64Array),
    durations: unpack(durations, Float32Array),
    values: unpack(values, Uint32Array),
  };
}

export const report: ReportData = JSON.parse(byId("data").textContent);
export const groupIndexes: Uint32Array = unpack(report.groupOf, Uint32Array);
export const history: History = {
  offsets: unpack(report.history.offsets, Uint32Array),
  times: unpack(report.history.times, Float64Array),
  states: unpack(report.history.states, Uint8Array),
};

export function groupOf(goroutine: number): Group {
  return report.groups[groupIndexes[goroutine]];
}

export function nameOf(goroutine: number): string {
  return `${groupOf(goroutine).name} #${goroutine + 1}`;
}

/** Values are states. */
export function lifeOf(goroutine: number): Series {
  const [first, end] = [history.offsets[goroutine], history.offsets[goroutine + 1]];
  const last = history.states[end - 1] === State.Ended ? end - 1 : end;
  const starts = history.times.subarray(first, last);
  const endOf = (change: number): number => (change + 1 < end ? history.times[change + 1] : report.summary.duration);
  const durations = new Float32Array(starts.length).map((_, index) => endOf(first + index) - starts[index]);
  return { starts, durations, values: history.states.subarray(first, last) };
}

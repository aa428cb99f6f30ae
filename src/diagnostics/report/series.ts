import { countUpTo } from "./common.ts";
import type { Packed, PackedSeries } from "./data.ts";

export function pack<Array extends ArrayBufferView>(array: Array): Packed<Array> {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString("base64");
}

/** Slices that do not overlap, each with a whole number. */
export class Series {
  readonly starts: number[] = [];
  readonly durations: number[] = [];
  readonly values: number[] = [];

  add(start: number, duration: number, value: number): void {
    this.starts.push(start);
    this.durations.push(duration);
    this.values.push(value);
  }

  /** Visits the part of each slice that is between `from` and `to`. They must have been added in order. */
  overlap(from: number, to: number, visit: (index: number, start: number, end: number) => void): void {
    const { starts, durations } = this;
    for (let index = Math.max(countUpTo(starts, from) - 1, 0); starts[index] < to; index++) {
      const start = Math.max(starts[index], from);
      const end = Math.min(starts[index] + durations[index], to);
      if (end > start) visit(index, start, end);
    }
  }

  pack(): PackedSeries {
    const { starts, durations, values } = this;
    const order = starts.map((_, index) => index).sort((a, b) => starts[a] - starts[b]);
    return {
      starts: pack(new Float64Array(order.map((index) => starts[index]))),
      durations: pack(new Float32Array(order.map((index) => durations[index]))),
      values: pack(new Uint32Array(order.map((index) => values[index]))),
    };
  }
}

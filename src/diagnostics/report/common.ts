/** For both the analysis and the page. */

export function formatDuration(microseconds: number): string {
  const [unit, size] = microseconds >= 999_500 ? ["s", 1e6] : microseconds >= 999.5 ? ["ms", 1e3] : ["µs", 1];
  const amount = microseconds / size;
  return `${amount >= 100 ? Math.round(amount) : Number(amount.toPrecision(3))} ${unit}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @returns How many of the sorted `times` are at most `time`. */
export function countUpTo(times: ArrayLike<number>, time: number): number {
  let low = 0;
  for (let high = times.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export interface History {
  offsets: Uint32Array;
  times: Float64Array;
  states: Uint8Array;
}

/** Adds the time that `goroutine` spent in each state between `from` and `to` to `totals`. */
export function addTimes(history: History, goroutine: number, from: number, to: number, totals: Float64Array): void {
  const { offsets, times, states } = history;
  for (let index = offsets[goroutine], end = offsets[goroutine + 1]; index < end; index++) {
    const until = index + 1 < end ? Math.min(times[index + 1], to) : to;
    totals[states[index]] += Math.max(until - Math.max(times[index], from), 0);
  }
}

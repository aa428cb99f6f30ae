// Sorts numbers in place on every core: a quicksort whose goroutines each own a part of one shared array.
// Usage: gosched examples/sort.ts [count]
import { type Go, group, maxProcs, shared } from "gosched";

/** Below this, the built-in sort finishes a part in a few milliseconds. */
const SMALL = 32_768;

/** Moves small values to the left and large ones to the right. @returns Where the right side begins. */
function partition(values: Float64Array): number {
  const pivot = values[Math.floor(Math.random() * (values.length - 1))];
  for (let left = 0, right = values.length - 1; ; left++, right--) {
    while (values[left] < pivot) left++;
    while (values[right] > pivot) right--;
    if (left >= right) return right + 1;
    const value = values[left];
    values[left] = values[right];
    values[right] = value;
  }
}

/** A subarray of shared memory crosses with no copy, and the parts never overlap, so there is no lock. */
function sortPart(values: Float64Array, go: Go): void {
  if (values.length <= SMALL) {
    values.sort();
    return;
  }
  const middle = partition(values);
  go(sortPart, values.subarray(0, middle), go);
  go(sortPart, values.subarray(middle), go);
}

async function millisecondsOf(run: () => unknown): Promise<string> {
  const start = performance.now();
  await run();
  return (performance.now() - start).toFixed(0);
}

const values = shared(Float64Array, Number(process.argv[2] ?? 10_000_000));
for (let i = 0; i < values.length; i++) values[i] = Math.random();
const expected = new Float64Array(values);

const serialMs = await millisecondsOf(() => expected.sort());
const parallelMs = await millisecondsOf(() => group(({ go }) => go(sortPart, values, go)));
if (!values.every((value, i) => value === expected[i])) throw new Error("The two sorts disagree");
console.log(
  `${values.length} numbers: built-in ${serialMs} ms, on ${maxProcs()} Ps ${parallelMs} ms, identical results`,
);

import { go } from "gosched";
import { fib } from "../common/kernels.js";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

// Leaves take some tens of microseconds: too short for a worker pool to pay off. Keep it equal to Go's.
const LARGEST_LEAF = 20;

async function parallelFib(n: number): Promise<number> {
  if (n <= LARGEST_LEAF) return fib(n);
  const left = go(parallelFib, n - 1);
  const right = await parallelFib(n - 2);
  return (await left) + right;
}

report(await go(measure, parallelFib, readArguments()));

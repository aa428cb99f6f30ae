// What the compiler's output costs, against the same source in plain Node.
import { milliseconds } from "../harness/metrics.js";
import { timeAtMost } from "../harness/targets.js";

/** An export of common/kernels.js, a size that takes 100–300 ms, and the checksum that plain Node computes. */
const kernels = [
  ["dotProduct", 12_000, 289_866_096_000],
  ["matrixMultiply", 420, 1_506_649_575],
  ["sieve", 20_000_000, 1_270_607],
  ["mandelbrot", 1300, 64_314_743],
  ["nBody", 2_000_000, -2_044_599],
  ["fib", 36, 14_930_352],
  ["quicksort", 1_000_000, 1_977_505_579],
  ["binaryTrees", 1200, 9_829_200],
  ["stringScan", 800, -533_451_536],
  ["wordCount", 80, 18_753_760],
  ["arrayCallbacks", 12_000, 103_921_092_000],
  ["forOf", 12_000, 44_152_176_000],
  ["methodCalls", 70_000, 32_956_628_427],
  ["collatz", 9, 96_784_560],
  ["editDistance", 4500, 2338],
  ["nQueens", 12, 14_200],
];

export const preemptibleCode = {
  heading: "Preemptible code",
  meanTarget: timeAtMost(1.15),
  workloads: kernels.map(([kernel, size, expected]) => ({
    name: "kernels",
    variant: kernel,
    title: `Kernel ${kernel}`,
    peers: ["plain"],
    warmUp: size,
    size,
    expected,
    figures: [{ metric: milliseconds, target: timeAtMost(1.6) }],
  })),
};

export const mainThreadCode = {
  heading: "Main-thread code",
  workloads: [
    ["acorn", 30, 40],
    ["marked", 60, 200],
    ["zod", 100, 400],
  ].map(([library, warmUp, size]) => ({
    name: "main-thread",
    variant: library,
    title: `${library}, compiled as project code`,
    peers: ["plain"],
    warmUp,
    size,
    expected: size,
    figures: [{ metric: milliseconds, target: timeAtMost(1.03) }],
  })),
};

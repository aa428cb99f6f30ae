// The table of workloads. To add one, add an entry here and a program of that name for gosched and for each peer.
//
// A program gets `warmUp`, `size` and any `variant` as arguments, does its work once at each size, and prints one line
// of JSON about the second: `result`, which must equal `expected`, and whatever its figures read. Figures compare
// gosched with the first of `peers`; the others serve the `note`.

import { median } from "./harness/statistics.js";
import { atMost, fromNode, speedAtLeast, threadsAtMost, timeAtMost } from "./harness/targets.js";

const milliseconds = { unit: "ms", read: ({ ms }) => ms };
const microsecondsEach = { unit: "µs", read: ({ ms }, size) => (ms * 1e3) / size };
const nanosecondsEach = { unit: "ns", read: ({ ms }, size) => (ms * 1e6) / size };
const bytesEach = { unit: "B", read: ({ rssGrowth }, size) => rssGrowth / size };
const idleCpu = { unit: "%", read: ({ idleCpuPercent }) => idleCpuPercent };
const p99 = { unit: "ms", read: ({ p99Ms }) => p99Ms };
const hogTime = { unit: "%", read: ({ hogSlowdown }) => 100 * hogSlowdown };
const mostThreads = { unit: "threads", read: ({ threads }) => threads };

const sumBelow = (n) => (n * (n - 1)) / 2;

/** Sizes, and the result of adding up `factor * i` for each `i` below the size. */
const summing = (size, factor = 1) => ({ warmUp: size / 10, size, expected: factor * sumBelow(size) });

/** Each round trip adds one to the ball. */
const rally = (size) => ({ warmUp: size / 10, size, expected: size });

/** Go readies a goroutine by different routes for I/O and for timers, so both are measured. */
const besideHogs = [
  ["requests-beside-hogs", "a request from another process"],
  ["timers-beside-hogs", "a task due on a timer"],
].flatMap(([name, task]) =>
  [4, 200].map((hogs) => ({
    name,
    variant: String(hogs),
    title: `p99 of ${task}, beside ${hogs} hogs`,
    peers: ["go"],
    ...summing(400, 2),
    figures: [
      { metric: p99, target: speedAtLeast(10) },
      { title: "The hogs' time, against their best", metric: hogTime, target: atMost(110, hogTime.unit) },
    ],
  })),
);

const blocking = ["undeclared", "declared"].map((variant) => ({
  name: "blocking",
  variant,
  title: `16 ${variant} blocking calls of 50 ms among 500 tasks of 1 ms`,
  peers: ["piscina", "go"],
  // A full round, so that every side has started the threads that it will use.
  warmUp: 516,
  size: 516,
  expected: 67_207,
  figures: [{ metric: milliseconds, target: speedAtLeast(2.3) }],
  note(samples) {
    const times = samples.get("go")?.map(({ ms }) => ms);
    const go = times ? ` Go takes ${median(times).toFixed(0)} ms.` : "";
    return `With ${variant} blocking calls, piscina has GOMAXPROCS threads; a larger pool would hide the waits too.${go}`;
  },
}));

export const kernelTargets = { mean: timeAtMost(1.15), each: timeAtMost(1.6) };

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

export const workloads = [
  {
    name: "spawn",
    title: "Spawn and join 1M tasks in a goroutine",
    peers: ["go"],
    ...summing(1_000_000, 2),
    figures: [{ metric: nanosecondsEach, target: speedAtLeast(2) }],
  },
  {
    name: "spawn-from-main",
    title: "Spawn and join 100k tasks from main",
    peers: ["piscina"],
    ...summing(100_000, 2),
    figures: [{ metric: microsecondsEach, target: speedAtLeast(12) }],
  },
  {
    name: "round-trip",
    title: "One task at a time from main",
    peers: ["piscina"],
    ...summing(20_000, 2),
    figures: [
      { metric: microsecondsEach, target: speedAtLeast(2.5) },
      { title: "CPU in the idle second after that", metric: idleCpu, target: atMost(0.2, idleCpu.unit) },
    ],
  },
  {
    name: "ping-pong",
    title: "Unbuffered ping-pong, round trip",
    peers: ["go"],
    ...rally(1_000_000),
    figures: [{ metric: nanosecondsEach, target: speedAtLeast(1.3) }],
  },
  {
    name: "ping-pong-heap",
    title: "Ping-pong, each side holding a Map",
    peers: ["go"],
    ...rally(1_000_000),
    // The ball, and both sides' tallies of their hits.
    expected: 3_000_000,
    figures: [{ metric: nanosecondsEach, target: timeAtMost(3) }],
  },
  {
    name: "buffered-channel",
    title: "Numbers through a channel of 128",
    peers: ["go"],
    ...summing(5_000_000),
    figures: [{ metric: nanosecondsEach, target: speedAtLeast(0.75) }],
  },
  {
    name: "object-channel",
    title: "Five-field objects through a channel of 128",
    peers: ["port", "go"],
    warmUp: 100_000,
    size: 1_000_000,
    // The ids, and 110.5 on average for the other fields.
    expected: sumBelow(1_000_000) + 110_500_000,
    figures: [{ metric: nanosecondsEach, target: speedAtLeast(6) }],
    note(samples) {
      const times = samples.get("go")?.map(({ ms }) => ms);
      return times ? `Go passes the same struct in ${median(times).toFixed(0)} ns.` : "";
    },
  },
  ...Object.entries({
    "short-string": 500_000,
    "1-kb-string": 200_000,
    numbers: 20_000,
    records: 60,
    strings: 10_000,
    dictionary: 4000,
    map: 3000,
    "4-kb-buffer": 60_000,
    "1-mb-buffer": 1000,
  }).map(([variant, size]) => ({
    name: "message-kinds",
    variant,
    title: `A stream of messages: ${variant}`,
    peers: ["port"],
    warmUp: size / 5,
    size,
    expected: size,
    figures: [{ metric: nanosecondsEach, target: speedAtLeast(1) }],
  })),
  {
    name: "select",
    variant: "128",
    title: "Select over two channels of 128",
    peers: ["go"],
    ...summing(3_000_000),
    figures: [{ metric: nanosecondsEach, target: speedAtLeast(0.7) }],
  },
  ...[1, 8].map((goroutines) => ({
    name: "mutex",
    variant: String(goroutines),
    title: `Lock and unlock a Mutex, ${goroutines === 1 ? "uncontended" : `among ${goroutines} goroutines`}`,
    peers: ["go"],
    ...rally(8_000_000),
    figures: [{ metric: nanosecondsEach, target: timeAtMost(2) }],
  })),
  ...["totals", "frequencies"].map((variant) => ({
    name: "word-count",
    variant,
    title: `Hash 8,000 files and return their word ${variant}, against batches made by hand`,
    peers: ["piscina", "plain"],
    warmUp: 800,
    size: 8000,
    expected: 80_930_098,
    figures: [{ metric: milliseconds, target: speedAtLeast(1.5) }],
  })),
  {
    name: "word-merge",
    title: "Hash 8,000 files and merge their word frequencies on main, against batches made by hand",
    peers: ["piscina", "plain"],
    warmUp: 800,
    size: 8000,
    expected: 1_400_667_188,
    figures: [{ metric: milliseconds, target: speedAtLeast(1.5) }],
  },
  {
    name: "skynet",
    title: "Skynet: a tree of 1M goroutines",
    peers: ["go"],
    ...summing(1_000_000),
    figures: [{ metric: milliseconds, target: speedAtLeast(2) }],
  },
  {
    name: "fork-join",
    title: "Fork-join fib(38) against serial",
    peers: ["plain", "go"],
    warmUp: 34,
    size: 38,
    expected: 39_088_169,
    figures: [{ metric: milliseconds, target: speedAtLeast(1.6) }],
    note(samples) {
      const speedUps = samples.get("go")?.map(({ ms, serialMs }) => serialMs / ms);
      const go = speedUps ? ` In Go it runs at ${median(speedUps).toFixed(2)}× the speed of serial Go.` : "";
      return `The fork-join target is for 2 cores.${go}`;
    },
  },
  {
    name: "parked-memory",
    title: "RSS per goroutine, 1M parked",
    peers: ["go"],
    // Enough to start the threads. More would leave freed memory for the measured goroutines to reuse.
    warmUp: 1000,
    size: 1_000_000,
    expected: 1_000_000,
    figures: [{ metric: bytesEach, target: atMost(400, bytesEach.unit) }],
  },
  ...besideHogs,
  ...blocking,
  {
    name: "opaque",
    title: "200 opaque tasks of 50 ms",
    peers: ["piscina"],
    warmUp: 20,
    size: 200,
    expected: 24_063,
    figures: [
      { metric: milliseconds, target: timeAtMost(1.1) },
      { title: "The most threads meanwhile", metric: mostThreads, target: threadsAtMost(2, 4) },
      { title: "A short task's p99 meanwhile", metric: p99, target: atMost(60, p99.unit) },
    ],
  },
  {
    name: "start-up",
    title: "From process start to the first result",
    peers: ["piscina"],
    needsWarmCache: true,
    warmUp: 0,
    size: 21,
    expected: 42,
    figures: [
      { metric: milliseconds, target: fromNode(22, timeAtMost(1.25)) },
      { title: "CPU when idle after that", metric: idleCpu, target: atMost(0.2, idleCpu.unit) },
    ],
  },
  ...[
    ["acorn", 30, 40],
    ["marked", 60, 200],
    ["zod", 100, 400],
  ].map(([library, warmUp, size]) => ({
    name: "main-thread",
    variant: library,
    title: `${library} as project code on the main thread`,
    peers: ["plain"],
    warmUp,
    size,
    expected: size,
    figures: [{ metric: milliseconds, target: timeAtMost(1.03) }],
  })),
  ...kernels.map(([kernel, size, expected]) => ({
    name: "kernels",
    title: `Kernel ${kernel}`,
    kernel,
    peers: ["plain"],
    warmUp: size,
    size,
    expected,
    figures: [{ metric: milliseconds, target: kernelTargets.each }],
  })),
];

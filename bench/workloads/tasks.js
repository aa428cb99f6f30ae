import { idleCpu, microsecondsEach, milliseconds, nanosecondsEach } from "../harness/metrics.js";
import { atMost, speedAtLeast } from "../harness/targets.js";
import { fewer, summing } from "./sizes.js";

export const skynet = {
  name: "skynet",
  title: "Skynet: a tree of 1M goroutines",
  peers: ["go", fewer("effect", 100_000)],
  ...summing(1_000_000),
  figures: [{ metric: nanosecondsEach, target: speedAtLeast(2) }],
};

export const forkJoin = {
  name: "fork-join",
  title: "Fork-join fib(38), against serial",
  peers: ["plain", "go", { contender: "go", label: "serial Go", program: "fib" }],
  warmUp: 34,
  size: 38,
  expected: 39_088_169,
  figures: [{ metric: milliseconds, target: speedAtLeast(1.6) }],
};

const corpus = { warmUp: 800, size: 8000, figures: [{ metric: milliseconds, target: speedAtLeast(1.5) }] };

export const tasks = {
  heading: "Tasks",
  workloads: [
    {
      name: "spawn",
      title: "Spawn and join 1M tasks in a goroutine",
      peers: ["go", fewer("effect", 200_000)],
      ...summing(1_000_000, 2),
      figures: [{ metric: nanosecondsEach, target: speedAtLeast(2) }],
    },
    {
      name: "spawn-from-main",
      title: "Spawn and join 100k tasks from main",
      peers: ["piscina", fewer("tinypool", 20_000)],
      ...summing(100_000, 2),
      figures: [{ metric: microsecondsEach, target: speedAtLeast(12) }],
    },
    {
      name: "round-trip",
      title: "One task at a time from main",
      peers: ["piscina", "tinypool", "port"],
      ...summing(20_000, 2),
      figures: [
        { metric: microsecondsEach, target: speedAtLeast(2.5) },
        { title: "CPU in the idle second after that", metric: idleCpu, target: atMost(0.2, idleCpu.unit) },
      ],
    },
    skynet,
    forkJoin,
    {
      name: "word-count",
      variant: "totals",
      title: "Hash 8,000 files, return word totals",
      peers: ["piscina", "tinypool", "plain"],
      ...corpus,
      expected: 80_930_098,
    },
    {
      name: "word-count",
      variant: "frequencies",
      title: "Hash 8,000 files, return word frequencies",
      peers: ["piscina", "plain"],
      ...corpus,
      expected: 80_930_098,
    },
    {
      name: "word-merge",
      title: "Hash 8,000 files, merge frequencies on main",
      peers: ["piscina", "plain"],
      ...corpus,
      expected: 1_400_667_188,
    },
    ...[50, 500].map((batch) => ({
      name: "word-tally",
      variant: String(batch),
      title: `Hash 8,000 files, one tally; batches of ${batch}`,
      peers: batch === 50 ? ["piscina", "plain"] : ["piscina"],
      ...corpus,
      expected: 1_400_667_188,
      ...(batch === 500 && { figures: [{ metric: milliseconds }] }),
    })),
    {
      name: "uneven-workers",
      title: "8 pinned workers with uneven loads",
      peers: ["go", "piscina"],
      warmUp: 20,
      size: 200,
      expected: 12_092,
      figures: [{ metric: milliseconds }],
    },
  ],
};

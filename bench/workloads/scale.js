import { bytesEach, idleCpu, milliseconds, nanosecondsEach } from "../harness/metrics.js";
import { atMost, fromNode, timeAtMost } from "../harness/targets.js";
import { manyProducers } from "./channels.js";
import { sumBelow } from "./sizes.js";
import { forkJoin, skynet } from "./tasks.js";

// The warm-up is enough to start the threads. More would leave freed memory for the measured goroutines to reuse.
const parked = { program: "parked-memory", warmUp: 1000, expected: (n) => n };

const on16Ps = (workload, title) => ({
  ...workload,
  name: "16-ps",
  program: workload.name,
  title: `${title} on 16 Ps`,
  procs: 16,
  peers: ["go", { contender: "gosched", label: "a P per core", procs: undefined }],
  figures: workload.figures.map(({ metric }) => ({ metric })),
});

export const scale = {
  heading: "Scale",
  workloads: [
    {
      name: "parked-memory",
      title: "Memory per goroutine, 1M parked",
      peers: ["go", { contender: "plain", label: "async functions" }, { contender: "effect", size: 200_000 }],
      ...parked,
      size: 1_000_000,
      figures: [
        { metric: bytesEach, target: atMost(400, bytesEach.unit) },
        { title: "Time to start, park and end each", metric: nanosecondsEach },
      ],
    },
    {
      name: "growth",
      title: "Time per goroutine, 10M parked against 1M",
      peers: [
        { contender: "gosched", label: "1M", size: 1_000_000 },
        { contender: "gosched", label: "100k", size: 100_000 },
      ],
      ...parked,
      size: 10_000_000,
      figures: [
        { metric: nanosecondsEach, target: timeAtMost(1.25) },
        { title: "Memory per goroutine", metric: bytesEach, target: timeAtMost(1.25) },
      ],
    },
    on16Ps(skynet, "Skynet"),
    on16Ps(forkJoin, "Fork-join fib(38)"),
    on16Ps(manyProducers, "1,000 producers"),
  ],
};

export const startUp = {
  heading: "Start-up",
  workloads: [
    {
      name: "start-up",
      title: "From process start to the first result",
      peers: ["piscina", "tinypool"],
      needsWarmCache: true,
      warmUp: 0,
      size: 21,
      expected: 42,
      figures: [
        { metric: milliseconds, target: fromNode(22, timeAtMost(1.25)) },
        { title: "CPU when idle after that", metric: idleCpu, target: atMost(0.2, idleCpu.unit) },
      ],
    },
    ...["warm", "cold"].map((variant) => ({
      name: "project",
      variant,
      title: `A project of 500 modules, ${variant} cache`,
      peers: ["plain"],
      warmUp: 0,
      size: 500,
      expected: 3 * sumBelow(500),
      figures: [{ metric: milliseconds }],
    })),
  ],
};

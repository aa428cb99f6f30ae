import { hogTime, milliseconds, mostThreads, p99 } from "../harness/metrics.js";
import { atMost, speedAtLeast, threadsAtMost, timeAtMost } from "../harness/targets.js";
import { summing } from "./sizes.js";

/** A pool answers nothing while hogs fill it, so this one has threads to spare. */
const roomyPool = { contender: "piscina", label: "piscina with 8 threads" };

/** Go readies a goroutine by different routes for I/O and for timers, so both are measured. */
const besideHogs = [
  ["requests-beside-hogs", "A request's", 4],
  ["requests-beside-hogs", "A request's", 200],
  ["timers-beside-hogs", "A timed task's", 4, roomyPool],
  ["timers-beside-hogs", "A timed task's", 200],
].map(([name, whose, hogs, ...pools]) => ({
  name,
  variant: String(hogs),
  title: `${whose} p99 beside ${hogs} hogs`,
  peers: ["go", ...pools],
  ...summing(400, 2),
  figures: [
    { metric: p99, target: speedAtLeast(10) },
    { title: "The hogs' time, against their best", metric: hogTime, target: atMost(110, hogTime.unit) },
  ],
}));

const blocking = [
  ["undeclared", "tinypool"],
  ["declared", "go"],
].map(([variant, other]) => ({
  name: "blocking",
  variant,
  title: `16 ${variant} blocking calls among 500 tasks`,
  peers: ["piscina", other],
  // A full round, so that every side has started the threads that it will use.
  warmUp: 516,
  size: 516,
  expected: 67_207,
  figures: [{ metric: milliseconds, target: speedAtLeast(2.3) }],
}));

export const latency = {
  heading: "Hogs, blocking calls and opaque code",
  workloads: [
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
  ],
};

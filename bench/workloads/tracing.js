import { milliseconds, nanosecondsEach } from "../harness/metrics.js";
import { timeAtMost } from "../harness/targets.js";
import { counting } from "./sizes.js";

const pipeline = { name: "tracing", program: "word-pipeline", warmUp: 800, size: 3000, expected: 426_691_214 };
const pingPong = { name: "tracing", program: "ping-pong", ...counting(1_000_000) };

const off = { peers: ["hookless"] };
const on = { subject: "traced", peers: [{ contender: "gosched", label: "tracing off" }] };

export const tracing = {
  heading: "Tracing",
  workloads: [
    {
      title: "Word-count pipeline, tracing off",
      ...pipeline,
      ...off,
      figures: [{ metric: milliseconds, target: timeAtMost(1.02) }],
    },
    {
      title: "Word-count pipeline, tracing on",
      ...pipeline,
      ...on,
      figures: [{ metric: milliseconds, target: timeAtMost(1.15) }],
    },
    {
      title: "Ping-pong, tracing off",
      ...pingPong,
      ...off,
      figures: [{ metric: nanosecondsEach, target: timeAtMost(1.02) }],
    },
    { title: "Ping-pong, tracing on", ...pingPong, ...on, figures: [{ metric: nanosecondsEach }] },
  ],
};

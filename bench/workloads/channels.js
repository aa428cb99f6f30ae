import { nanosecondsEach } from "../harness/metrics.js";
import { speedAtLeast, timeAtMost } from "../harness/targets.js";
import { counting, fewer, sumBelow, summing } from "./sizes.js";

export const manyProducers = {
  name: "many-producers",
  variant: "1000",
  title: "1,000 producers on one channel of 128",
  peers: ["go", fewer("effect", 200_000)],
  ...summing(2_000_000),
  figures: [{ metric: nanosecondsEach }],
};

export const channels = {
  heading: "Channels and locks",
  workloads: [
    {
      name: "ping-pong",
      title: "Unbuffered ping-pong, round trip",
      peers: ["go", fewer("effect", 100_000)],
      ...counting(1_000_000),
      figures: [{ metric: nanosecondsEach, target: speedAtLeast(1.3) }],
    },
    {
      name: "ping-pong-heap",
      title: "Ping-pong, each side holding a Map",
      peers: ["go"],
      // The ball, and both sides' tallies of their hits.
      ...counting(1_000_000, 3),
      figures: [{ metric: nanosecondsEach, target: timeAtMost(3) }],
    },
    {
      name: "ping-pong-apart",
      title: "Ping-pong, pinned to different threads",
      peers: [fewer("port", 20_000), { contender: "go", program: "ping-pong-heap" }],
      ...counting(100_000, 3),
      figures: [{ metric: nanosecondsEach }],
    },
    {
      name: "buffered-channel",
      title: "Numbers through a channel of 128",
      peers: ["go", fewer("effect", 1_000_000)],
      ...summing(5_000_000),
      figures: [{ metric: nanosecondsEach, target: speedAtLeast(0.75) }],
    },
    {
      name: "object-channel",
      title: "Five-field objects through a channel of 128",
      peers: ["port", "go", "effect"],
      warmUp: 100_000,
      size: 1_000_000,
      // The ids, and 110.5 on average for the other fields.
      expected: sumBelow(1_000_000) + 110_500_000,
      figures: [{ metric: nanosecondsEach, target: speedAtLeast(6) }],
    },
    manyProducers,
    {
      name: "held-strings",
      title: "100 workers, each holding a 100 KB string",
      peers: ["go"],
      ...counting(1_000_000),
      figures: [{ metric: nanosecondsEach }],
    },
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
      title: `Mutex, ${goroutines === 1 ? "uncontended" : `among ${goroutines} goroutines`}`,
      peers: ["go"],
      ...counting(8_000_000),
      figures: [{ metric: nanosecondsEach, target: timeAtMost(2) }],
    })),
  ],
};

export const messages = {
  heading: "Kinds of message",
  workloads: [
    ["short-string", "A short string", 500_000],
    ["1-kb-string", "A string of 1 KB", 200_000],
    ["numbers", "An array of 1,000 numbers", 20_000],
    ["records", "An array of 10,000 five-field objects", 60],
    ["strings", "An array of 1,000 strings", 10_000],
    ["dictionary", "An object with 1,000 keys", 4000],
    ["map", "A Map with 1,000 keys", 3000],
    ["4-kb-buffer", "A Buffer of 4 KB", 60_000],
    ["1-mb-buffer", "A Uint8Array of 1 MB", 1000],
  ].map(([variant, title, size]) => ({
    name: "message-kinds",
    variant,
    title,
    peers: ["port"],
    warmUp: size / 5,
    size,
    expected: size,
    figures: [{ metric: nanosecondsEach, target: speedAtLeast(1) }],
  })),
};

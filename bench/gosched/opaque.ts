import { go, stats } from "gosched";
import { deriveKey, double } from "../common/long-tasks.js";
import { measureOpaque } from "../common/opaque.js";
import { readArguments, report } from "../common/protocol.js";

const pool = {
  long: (n: number) => go(deriveKey, n),
  short: (n: number) => go(double, n),
  // The monitor is a thread too.
  countThreads: () => stats().threads + 1,
};

report(await measureOpaque(pool, readArguments()));

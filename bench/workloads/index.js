// The workloads, in the order of the page. To add one, add an entry to a section, and a program for each side.
//
// A program gets `warmUp`, `size` and any `variant` as arguments, does its work once at each size, and prints one line
// of JSON about the second: `result`, which must equal `expected` or `expected(size)`, and whatever its figures read.
//
// The sides are `subject`, which is gosched by default, and `peers`. Ratios and targets go by the first peer. A side is
// a contender's name, or an object with `contender` and what differs from the workload: its `label`, `program`, sizes
// or `procs`. The program is `name` by default. Results are stored under `title`.

import { channels, messages } from "./channels.js";
import { mainThreadCode, preemptibleCode } from "./compiled-code.js";
import { latency } from "./latency.js";
import { scale, startUp } from "./scale.js";
import { tasks } from "./tasks.js";
import { tracing } from "./tracing.js";

export const sections = [tasks, channels, messages, latency, scale, startUp, preemptibleCode, mainThreadCode, tracing];

export const workloads = sections.flatMap((section) => section.workloads);

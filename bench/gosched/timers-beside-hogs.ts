import { go } from "gosched";
import { reportBesideHogs } from "../common/hogs.js";
import { measureLatency } from "../common/latency.js";
import { double } from "../common/tiny-task.js";
import { hogRuntime } from "./hog-runtime.ts";

const submit = (n: number) => go(double, n);

await reportBesideHogs(hogRuntime, (count) => measureLatency(submit, (sent: number) => sent < count));

import { go } from "gosched";
import { measureLatency } from "../common/latency.js";
import { double } from "../common/tiny-task.js";
import { reportBesideHogs } from "./hogs.ts";

const submit = (n: number) => go(double, n);

await reportBesideHogs((count) => measureLatency(submit, (sent: number) => sent < count));

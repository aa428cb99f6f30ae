import { reportBesideHogs } from "../common/hogs.js";
import { measureLatency } from "../common/latency.js";
import { procs, startPool } from "./pool.js";

const THREADS = 8;

const pool = startPool("pooled-hogs.js", "double", THREADS);
const runtime = {
  procs,
  startHog: (...args) => pool.run(args, { name: "runHog" }),
  share: (length) => new Int32Array(new SharedArrayBuffer(4 * length)),
};
const submit = (n) => pool.run(n);

await reportBesideHogs(runtime, (count) => measureLatency(submit, (sent) => sent < count));
await pool.destroy();

import { measureIdleCpu } from "../common/idle-cpu.js";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { oneAtATime } from "../common/submit.js";
import { startPool } from "./pool.js";

const pool = startPool();
const submit = (n) => pool.run(n);

const measurement = await measure((count) => oneAtATime(submit, count), readArguments());
report({ ...measurement, idleCpuPercent: await measureIdleCpu() });
await pool.destroy();

import { go } from "gosched";
import { measureIdleCpu } from "../common/idle-cpu.js";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { oneAtATime } from "../common/submit.js";
import { double } from "../common/tiny-task.js";

const submit = (n: number) => go(double, n);

const measurement = await measure((count: number) => oneAtATime(submit, count), readArguments());
report({ ...measurement, idleCpuPercent: await measureIdleCpu() });

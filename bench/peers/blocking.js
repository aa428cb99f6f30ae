import { isBlocking } from "../common/long-tasks.js";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { allAtOnce } from "../common/submit.js";
import { startPool } from "./pool.js";

const pool = startPool("long-tasks.js", "compute");
const submit = (n) => pool.run(n, { name: isBlocking(n) ? "block" : "compute" });

report(await measure((count) => allAtOnce(submit, count), readArguments()));
await pool.destroy();

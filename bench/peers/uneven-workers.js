import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { allAtOnce } from "../common/submit.js";
import { LOADS } from "../common/uneven.js";
import { startPool } from "./pool.js";

const pool = startPool("uneven.js", "work");
const runWorkers = (rounds) => allAtOnce((index) => pool.run({ load: LOADS[index], rounds }), LOADS.length);

report(await measure(runWorkers, readArguments()));
await pool.destroy();

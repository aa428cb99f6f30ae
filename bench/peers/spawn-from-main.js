import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { allAtOnce } from "../common/submit.js";
import { startPool } from "./pool.js";

const pool = startPool();
const submit = (n) => pool.run(n);

report(await measure((count) => allAtOnce(submit, count), readArguments()));
await pool.destroy();

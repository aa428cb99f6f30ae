import { readArguments, report } from "../common/protocol.js";
import { measureStartUp } from "../common/start-up.js";
import { startPool } from "./pool.js";

const pool = startPool();

report(await measureStartUp(pool.run(readArguments().size)));
await pool.destroy();

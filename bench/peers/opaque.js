import { measureOpaque } from "../common/opaque.js";
import { readArguments, report } from "../common/protocol.js";
import { startPool } from "./pool.js";

const piscina = startPool("long-tasks.js", "deriveKey");
const pool = {
  long: (n) => piscina.run(n),
  short: (n) => piscina.run(n, { name: "double" }),
  countThreads: () => piscina.threads.length,
};

report(await measureOpaque(pool, readArguments()));
await piscina.destroy();

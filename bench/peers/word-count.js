import { measureCorpus } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { batchesOf } from "../common/summarise.js";
import { startPool } from "./pool.js";

const { variant, ...sizes } = readArguments();
const pool = startPool("summarise.js", "summariseBatch");

async function summariseAll(paths) {
  return (await Promise.all(batchesOf(paths, variant).map((batch) => pool.run(batch)))).flat();
}

report(await measureCorpus(summariseAll, sizes));
await pool.destroy();

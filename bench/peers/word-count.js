import { measureCorpus } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { startPool } from "./pool.js";

const BATCH = 50;

const { variant, ...sizes } = readArguments();
const pool = startPool("summarise.js", "summariseBatch");

async function summariseAll(paths) {
  const batches = [];
  for (let i = 0; i < paths.length; i += BATCH) batches.push(pool.run({ variant, paths: paths.slice(i, i + BATCH) }));
  return (await Promise.all(batches)).flat();
}

report(await measureCorpus(summariseAll, sizes));
await pool.close();

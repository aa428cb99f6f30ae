import { measureTallying } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { batchesOf } from "../common/summarise.js";
import { mergeTallies, newTally } from "../common/word-tally.js";
import { startPool } from "./pool.js";

const { variant: batchSize, ...sizes } = readArguments();
const pool = startPool("word-tally.js", "tallyBatch");

async function tallyAll(paths) {
  const tally = newTally();
  const mergeBatch = async (batch) => mergeTallies(tally, await pool.run(batch));
  await Promise.all(batchesOf(paths, undefined, Number(batchSize)).map(mergeBatch));
  return tally;
}

report(await measureTallying(tallyAll, sizes));
await pool.destroy();

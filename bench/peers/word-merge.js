import { measureMerging } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { batchesOf } from "../common/summarise.js";
import { startPool } from "./pool.js";

const pool = startPool("summarise.js", "summariseBatch");

function summariseEach(paths, merge) {
  const mergeBatch = async (batch) => (await pool.run(batch)).forEach(merge);
  return Promise.all(batchesOf(paths, "frequencies").map(mergeBatch));
}

report(await measureMerging(summariseEach, readArguments()));
await pool.destroy();

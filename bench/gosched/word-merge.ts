import { parallel } from "gosched";
import { measureMerging } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { summarisers } from "../common/summarise.js";

async function summariseEach(paths: string[], merge: (summary: unknown) => void): Promise<void> {
  for await (const summary of parallel(paths, summarisers.frequencies, { ordered: false })) merge(summary);
}

report(await measureMerging(summariseEach, readArguments()));

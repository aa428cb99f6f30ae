import { measureMerging } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { summarisers } from "../common/summarise.js";

function summariseEach(paths, merge) {
  for (const path of paths) merge(summarisers.frequencies(path));
}

report(await measureMerging(summariseEach, readArguments()));

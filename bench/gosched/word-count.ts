import { parallel } from "gosched";
import { measureCorpus } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { summarisers } from "../common/summarise.js";

const sizes = readArguments();
const summarise = summarisers[sizes.variant];

report(await measureCorpus((paths: string[]) => parallel(paths, summarise).toArray(), sizes));

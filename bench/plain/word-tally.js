import { measureTallying } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { tallyBatch } from "../common/word-tally.js";

report(await measureTallying((paths) => tallyBatch({ paths }), readArguments()));

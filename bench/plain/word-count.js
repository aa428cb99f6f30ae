import { measureCorpus } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { summarisers } from "../common/summarise.js";

const sizes = readArguments();

report(await measureCorpus((paths) => paths.map(summarisers[sizes.variant]), sizes));

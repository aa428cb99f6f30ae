import { load } from "../common/libraries.js";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

const { variant: library, ...sizes } = readArguments();
report(await measure(await load(library), sizes));

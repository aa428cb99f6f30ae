import { fib } from "../common/kernels.js";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

report(await measure(fib, readArguments()));

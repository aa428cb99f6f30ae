import * as kernels from "../common/kernels.js";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

const { variant: kernel, ...sizes } = readArguments();
// biome-ignore lint/performance/noDynamicNamespaceImportAccess: the command line names the kernel.
report(await measure(kernels[kernel], sizes));

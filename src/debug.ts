export { type Trace, type TraceOptions, trace } from "./diagnostics/trace/trace.ts";
export { dump } from "./runtime.ts";

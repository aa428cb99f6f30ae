export { type Trace, type TraceOptions, trace } from "./diagnostics/trace/trace.ts";

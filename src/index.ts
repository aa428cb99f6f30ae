export { after, chan, GoError, go, gosched, maxProcs, select, shared, sleep, stats, trySelect } from "./runtime.ts";
export type { Case, Cases, Chan, Go, Receiver, Selected, Sender, Stats, Task } from "./types.ts";

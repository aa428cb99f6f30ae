export type { PerThread } from "./execution/per-thread.ts";
export {
  after,
  chan,
  configure,
  currentSignal,
  GoError,
  go,
  gosched,
  maxProcs,
  perThread,
  select,
  shared,
  shutdown,
  sleep,
  stats,
  trySelect,
} from "./runtime.ts";
export type { Case, Cases, Chan, Go, Options, Receiver, Selected, Sender, Spawn, Stats, Task } from "./types.ts";

export {
  after,
  chan,
  configure,
  currentSignal,
  GoError,
  go,
  gosched,
  maxProcs,
  select,
  shared,
  shutdown,
  sleep,
  stats,
  trySelect,
} from "./runtime.ts";
export type { Case, Cases, Chan, Go, Options, Receiver, Selected, Sender, Spawn, Stats, Task } from "./types.ts";

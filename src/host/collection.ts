/** Forced garbage collection, which lets go of handles when shared memory has grown. */
import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Root, Thread } from "../memory/layout.ts";
import { wrappers } from "../values/handles.ts";

let collect: (() => void) | undefined;

export function collectIfAsked(): void {
  const epoch = words[Root.CollectionEpoch];
  if (epoch === words[self + Thread.CollectedEpoch]) return;
  words[self + Thread.CollectedEpoch] = epoch;
  if (collect === undefined) {
    process.getBuiltinModule("node:v8").setFlagsFromString("--expose-gc");
    collect = process.getBuiltinModule("node:vm").runInNewContext("gc") as () => void;
  }
  wrappers.dropCache();
  collect();
  wrappers.breakUpCohorts();
}

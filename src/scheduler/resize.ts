/** Changing the number of Ps while goroutines run. Nothing has to stop: an M may lose its P at any time anyway. */
import { FIRST_MACHINE, NO_THREAD, words } from "../memory/arena.ts";
import { add, exchange, store } from "../memory/atomics.ts";
import { P, processorAt, Root } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { Flag, forceFlag } from "./flag.ts";
import { idleProcessor, RETIRED } from "./processor.ts";
import { changeOwner, grabHalf, HALF_RING, ownerOf } from "./ring.ts";
import { append, appendBatch } from "./shared-queues.ts";
import { recheck } from "./wakeup.ts";

const batch = new Int32Array(HALF_RING);

function retire(p: number): void {
  let owner = ownerOf(p);
  while (!changeOwner(p, owner, RETIRED)) owner = ownerOf(p);
  if (owner === NO_THREAD) add(Root.Idleness, -1);
  if (owner >= FIRST_MACHINE) forceFlag(owner, Flag.NoProcessor);
  const next = exchange(p + P.RunNext, 0);
  if (next !== 0) append(Root.GlobalQueue, next);
  for (let taken = grabHalf(p, batch); taken !== 0; taken = grabHalf(p, batch))
    appendBatch(Root.GlobalQueue, batch, 0, taken);
}

/** @returns The previous number. */
export function resize(procs: number): number {
  lock(Root.ResizeLock);
  const previous = words[Root.Procs];
  for (let index = words[Root.MostProcs]; index < procs; index++) changeOwner(processorAt(index), NO_THREAD, RETIRED);
  store(Root.MostProcs, Math.max(words[Root.MostProcs], procs));
  store(Root.Procs, procs);
  for (let index = previous; index < procs; index++) idleProcessor(processorAt(index), RETIRED);
  for (let index = procs; index < previous; index++) retire(processorAt(index));
  unlock(Root.ResizeLock);
  recheck();
  return previous;
}

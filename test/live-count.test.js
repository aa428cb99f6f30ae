// The linker goes by this count too: at zero, it lets main change what goroutines have read.
import assert from "node:assert/strict";
import { test } from "node:test";
import { stats } from "gosched";
import { Root, Thread, threadRecord } from "../src/memory/layout.ts";
import { withLoadsWatched } from "./programs/scheduler/loads.js";
import { words } from "./support/arena.js";

const [MAIN, FIRST, SECOND] = [1, 3, 4].map(threadRecord);

/** Before that read, a goroutine starts a child on one thread and ends on another. Undefined if there are fewer reads. */
function countAcrossSuccession(read, spawner, finisher) {
  let reads = 0;
  const { goroutines } = withLoadsWatched(stats, () => {
    if (reads++ !== read) return;
    words[spawner + Thread.Spawned]++;
    words[finisher + Thread.Finished]++;
  });
  return reads > read ? goroutines : undefined;
}

test("a goroutine that leaves a child behind is never counted as none", () => {
  words[Root.MachinesEnd] = 5;
  words[MAIN + Thread.Spawned] = 1;
  const counts = new Set();
  for (let read = 0; !counts.has(undefined); read++) {
    counts.add(countAcrossSuccession(read, FIRST, SECOND)).add(countAcrossSuccession(read, SECOND, FIRST));
  }
  assert.deepEqual([...counts].sort(), [1, 2, undefined]);
});

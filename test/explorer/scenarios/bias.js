/** A lock that is biased to M1, which passes it with plain reads and writes while others revoke the bias. */
import { words } from "../../../src/memory/arena.ts";
import { enter, leave } from "../../../src/memory/biased-lock.ts";
import { BIASED_TO_US, lock, unlock } from "../../../src/memory/lock.ts";
import { SCRATCH } from "../engine/limits.js";
import { expectEqual, M1, M2, M3, MAIN } from "./support/basics.js";

const [LOCK, STREAK, COUNT] = [SCRATCH, SCRATCH + 1, SCRATCH + 2];

function quickly() {
  enter(LOCK);
  words[COUNT]++;
  leave(LOCK, STREAK);
}

/** As a select and a canceller do. */
function ordinarily() {
  lock(LOCK);
  words[COUNT]++;
  unlock(LOCK);
}

function becomeFavourite() {
  while (words[LOCK] !== BIASED_TO_US) quickly();
  words[COUNT] = 0;
}

/** `uses` has a list for each thread. If two overlap, an increment can be lost. */
function sharing(bounds, uses) {
  const inTurn = (list) => () => {
    for (const use of list) use();
  };
  const total = Object.values(uses).flat().length;
  return {
    bounds,
    setUp: [[M1, becomeFavourite]],
    threads: Object.fromEntries(Object.entries(uses).map(([thread, list]) => [thread, inTurn(list)])),
    check: [[MAIN, () => expectEqual("Increments under the lock", words[COUNT], total)]],
  };
}

export const scenarios = {
  "the favourite against a revoker": sharing([4, 10], { [M1]: [quickly, quickly], [M2]: [quickly] }),
  "the favourite against two revokers": sharing([2, 4], {
    [M1]: [quickly, quickly],
    [M2]: [quickly],
    [M3]: [ordinarily],
  }),
  "the favourite takes the lock in both ways": sharing([4, 8], {
    [M1]: [ordinarily, quickly, ordinarily],
    [M2]: [ordinarily, quickly],
  }),
  "the bias is lost, moves and returns": sharing([3, 5], {
    [M1]: Array(4).fill(quickly),
    [M2]: Array(4).fill(quickly),
  }),
};

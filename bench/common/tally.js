// State on the heap, which pins a goroutine that keeps it across an await.

/** @typedef {Map<number, number>} Tally */

/**
 * @param {Tally} tally
 * @param {number} ball
 */
export function record(tally, ball) {
  const key = ball % 16;
  tally.set(key, (tally.get(key) ?? 0) + 1);
}

/** @param {Tally} tally */
export function total(tally) {
  let sum = 0;
  for (const count of tally.values()) sum += count;
  return sum;
}

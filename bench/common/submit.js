// Every pool is driven by these same loops, so only `submit` differs between the sides.

/** @typedef {(n: number) => PromiseLike<number>} Submit */

/**
 * @param {Submit} submit
 * @param {number} count
 */
export async function allAtOnce(submit, count) {
  const results = await Promise.all(Array.from({ length: count }, (_, i) => submit(i)));
  return results.reduce((sum, result) => sum + result, 0);
}

/**
 * @param {Submit} submit
 * @param {number} count
 */
export async function oneAtATime(submit, count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += await submit(i);
  return sum;
}

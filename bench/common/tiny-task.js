/** @param {number} n */
export function double(n) {
  return 2 * n;
}

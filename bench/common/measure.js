/**
 * Warms `work` up, then times it. Both happen in one call so that, in a goroutine, the thread whose JIT was warmed is
 * normally the one that is timed.
 *
 * @param {(size: number) => number | PromiseLike<number>} work
 * @param {{ warmUp: number, size: number }} sizes
 */
export async function measure(work, { warmUp, size }) {
  await work(warmUp);
  const start = performance.now();
  const result = await work(size);
  return { ms: performance.now() - start, result };
}

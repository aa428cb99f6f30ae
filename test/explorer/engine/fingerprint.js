/**
 * A 53-bit digest of a run's state. A thread is deterministic, so its state follows from the values that it has read.
 * The digest is a sum, of a term for each thread's history and one for each word's value.
 */
import { THREADS } from "./limits.js";

function mixLow(seed, value) {
  const mixed = Math.imul(seed ^ (seed >>> 15) ^ value, 0x2c1b3c6d) + 0x3c6ef372;
  return Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39);
}

function mixHigh(seed, value) {
  const mixed = Math.imul((seed ^ (seed >>> 16)) + value, 0x7feb352d) + 0x1b873593;
  return Math.imul(mixed ^ (mixed >>> 15), 0x846ca68b);
}

export class Fingerprint {
  /** By thread. Entry 0 is the arena's. */
  low = new Int32Array(THREADS);
  high = new Int32Array(THREADS);

  reset() {
    for (let thread = 0; thread < THREADS; thread++) this.low[thread] = this.high[thread] = thread * 0x9e3779b1;
  }

  observe(thread, value) {
    this.low[thread] = mixLow(this.low[thread], value);
    this.high[thread] = mixHigh(this.high[thread], value);
  }

  change(word, before, after) {
    const [low, high] = [mixLow(1, word), mixHigh(1, word)];
    this.low[0] += mixLow(mixLow(low, after), 0) - mixLow(mixLow(low, before), 0);
    this.high[0] += mixHigh(mixHigh(high, after), 0) - mixHigh(mixHigh(high, before), 0);
  }

  /** `running` is the thread that would go on, or 0. */
  digest(running) {
    let [low, high] = [running, running];
    for (let thread = 0; thread < THREADS; thread++) {
      low = mixLow(low, this.low[thread]);
      high = mixHigh(high, this.high[thread]);
    }
    return (high >>> 11) * 2 ** 32 + (low >>> 0);
  }
}

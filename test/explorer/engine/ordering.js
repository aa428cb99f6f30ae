/**
 * Finds the words that threads contend for, with vector clocks. Accesses to those are the switch points, and order the
 * threads. Any two conflicting accesses to another word must be ordered by them, or that word is contended too. So
 * when a whole search has found no new one, switching at other accesses could not have changed any outcome.
 */
import { ARENA_WORDS, MOST_STEPS, THREADS } from "./limits.js";

export class Ordering {
  contended = new Uint8Array(ARENA_WORDS);
  /** Each run's times are above all earlier ones, so nothing needs to be cleared between runs. */
  origin = 0;
  clocks = new Float64Array(THREADS * THREADS);
  /** By word and thread. For a contended word, `writtenAt` is the clock that its last writer left there. */
  readAt = new Float64Array(ARENA_WORDS * THREADS);
  writtenAt = new Float64Array(ARENA_WORDS * THREADS);

  beginRun() {
    this.origin += 4 * MOST_STEPS;
    this.clocks.fill(this.origin);
    for (let thread = 0; thread < THREADS; thread++) this.clocks[thread * THREADS + thread]++;
  }

  /** For a contended word. @returns A digest of what the thread now comes after. */
  synchronise(thread, word, isWrite) {
    const { clocks, writtenAt, origin } = this;
    const [own, left] = [thread * THREADS, word * THREADS];
    let digest = 0;
    for (let other = 1; other < THREADS; other++) {
      const time = Math.max(clocks[own + other], writtenAt[left + other]);
      clocks[own + other] = time;
      if (isWrite) writtenAt[left + other] = time;
      digest = (Math.imul(digest, 1021) + (time - origin)) | 0;
    }
    if (isWrite) clocks[own + thread]++;
    return digest;
  }

  /** For any other word. @returns False if it turns out to be contended. */
  isOrdered(thread, word, isWrite) {
    const { clocks, readAt, writtenAt } = this;
    const [own, left] = [thread * THREADS, word * THREADS];
    for (let other = 1; other < THREADS; other++) {
      const seen = clocks[own + other];
      if (writtenAt[left + other] > seen || (isWrite && readAt[left + other] > seen)) return false;
    }
    (isWrite ? writtenAt : readAt)[left + thread] = clocks[own + thread];
    return true;
  }
}

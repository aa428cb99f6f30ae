// One Map of frequencies for many files, and the hash of each.
import { countInto, read } from "./summarise.js";

/** @typedef {{ hashes: string[], counts: Map<string, number> }} WordTally */

/** @returns {WordTally} */
export function newTally() {
  return { hashes: [], counts: new Map() };
}

export function tallyFile({ hashes, counts }, path) {
  const { hash, words } = read(path);
  hashes.push(hash);
  countInto(counts, words);
}

export function tallyBatch({ paths }) {
  const tally = newTally();
  for (const path of paths) tallyFile(tally, path);
  return tally;
}

/** Adds to the first, and gives it. */
export function mergeTallies(tally, { hashes, counts }) {
  tally.hashes.push(...hashes);
  for (const [word, times] of counts) tally.counts.set(word, (tally.counts.get(word) ?? 0) + times);
  return tally;
}

// The work on one file. Every side runs these same functions, and gets one summary per file back on main.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

export function read(path) {
  const bytes = readFileSync(path);
  return { hash: createHash("sha256").update(bytes).digest("hex"), words: bytes.toString().match(/[a-z]+/g) ?? [] };
}

export function countInto(counts, words) {
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

export const summarisers = {
  /** Little to send back: the pool has only to keep the cores busy. */
  totals(path) {
    const { hash, words } = read(path);
    return { hash, words: words.length, distinct: new Set(words).size };
  },
  /** A Map per file, so that copying matters too. */
  frequencies(path) {
    const { hash, words } = read(path);
    return { hash, words: words.length, counts: countInto(new Map(), words) };
  },
};

const BATCH = 50;

/** For a pool, whose users must batch by hand. */
export function batchesOf(paths, variant, size = BATCH) {
  const batches = [];
  for (let i = 0; i < paths.length; i += size) batches.push({ variant, paths: paths.slice(i, i + size) });
  return batches;
}

export function summariseBatch({ variant, paths }) {
  return paths.map(summarisers[variant]);
}

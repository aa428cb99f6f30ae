import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { measure } from "./measure.js";
import { mergeTallies, newTally } from "./word-tally.js";

/** Files of 50 to 6,400 words, mostly short, like source code. A few words are common, and most are rare. */
function writeCorpus(files) {
  let state = 1;
  const random = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
  const letter = () => String.fromCharCode(97 + 26 * random());
  const vocabulary = Array.from({ length: 20_000 }, () => Array.from({ length: 2 + 9 * random() }, letter).join(""));
  const word = () => vocabulary[Math.floor(vocabulary.length ** random()) - 1];
  const folder = mkdtempSync(join(tmpdir(), "gosched-corpus-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return Array.from({ length: files }, (_, i) => {
    const path = join(folder, `${i}.txt`);
    writeFileSync(path, Array.from({ length: 50 * 128 ** random() }, word).join(" "));
    return path;
  });
}

/**
 * @param {(paths: string[]) => object[] | Promise<object[]>} summariseAll
 * @param {{ warmUp: number, size: number }} sizes
 */
export function measureCorpus(summariseAll, sizes) {
  const paths = writeCorpus(sizes.size);
  return measure(async (count) => {
    let checksum = 0;
    for (const { hash, words, distinct, counts } of await summariseAll(paths.slice(0, count))) {
      checksum = (31 * checksum + Number.parseInt(hash.slice(0, 4), 16) + words + (distinct ?? counts.size)) % 1e9;
    }
    return checksum;
  }, sizes);
}

/**
 * Merges each file's frequencies into one Map as they arrive, in any order, and keeps nothing else of them.
 *
 * @param {(paths: string[], merge: (summary: any) => void) => unknown} summariseEach
 * @param {{ warmUp: number, size: number }} sizes
 */
export function measureMerging(summariseEach, sizes) {
  return measureTallying(async (paths) => {
    const tally = newTally();
    await summariseEach(paths, ({ hash, counts }) => mergeTallies(tally, { hashes: [hash], counts }));
    return tally;
  }, sizes);
}

/**
 * @param {(paths: string[]) => any} tallyAll
 * @param {{ warmUp: number, size: number }} sizes
 */
export function measureTallying(tallyAll, sizes) {
  const paths = writeCorpus(sizes.size);
  return measure(async (count) => {
    const { hashes, counts } = await tallyAll(paths.slice(0, count));
    let checksum = 0;
    for (const hash of hashes) checksum += Number.parseInt(hash.slice(0, 4), 16);
    for (const [word, times] of counts) checksum += word.charCodeAt(0) * times;
    return checksum;
  }, sizes);
}

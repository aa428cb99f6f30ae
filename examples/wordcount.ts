// Hashes every file under a folder and counts its words: once serially, then through a channel pipeline.
// Usage: gosched examples/wordcount.ts [folder]
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { chan, go, maxProcs, type Receiver, type Sender } from "gosched";

type Counts = Map<string, number>;
interface Report {
  hashes: Map<string, string>;
  counts: Counts;
}

function* filesUnder(folder: string): Generator<string> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) yield* filesUnder(join(folder, entry.name));
    else if (entry.isFile()) yield join(folder, entry.name);
  }
}

function isLetter(byte: number): boolean {
  return (byte | 32) >= 97 && (byte | 32) <= 122;
}

function countWords(text: string, counts: Counts): void {
  let start = 0;
  for (let end = 0; end <= text.length; end++) {
    if (end < text.length && isLetter(text.charCodeAt(end))) continue;
    if (end > start) {
      const word = text.slice(start, end);
      counts.set(word, (counts.get(word) ?? 0) + 1);
    }
    start = end + 1;
  }
}

/** Adds the words of a text file to `counts`, and returns the file's hash. */
function digest(path: string, counts: Counts): string {
  const bytes = readFileSync(path);
  if (!bytes.includes(0)) countWords(bytes.toString("latin1"), counts);
  return createHash("sha256").update(bytes).digest("hex");
}

function serial(folder: string): Report {
  const report: Report = { hashes: new Map(), counts: new Map() };
  for (const path of filesUnder(folder)) report.hashes.set(path, digest(path, report.counts));
  return report;
}

async function walk(folder: string, paths: Sender<string>): Promise<void> {
  try {
    for (const path of filesUnder(folder)) await paths.send(path);
  } finally {
    paths.close();
  }
}

async function work(paths: Receiver<string>, hashes: Sender<[string, string]>): Promise<Counts> {
  const counts: Counts = new Map();
  for await (const path of paths) await hashes.send([path, digest(path, counts)]);
  return counts;
}

async function pipeline(folder: string): Promise<Report> {
  const paths = chan<string>(256);
  const hashes = chan<[string, string]>(256);
  const walker = go(walk, folder, paths);
  const workers = Array.from({ length: maxProcs() }, () => go(work, paths, hashes));
  const finished = Promise.all([walker, ...workers]).finally(() => hashes.close());

  const report: Report = { hashes: new Map(), counts: new Map() };
  for await (const [path, hash] of hashes) report.hashes.set(path, hash);
  await finished;
  for (const worker of workers) {
    for (const [word, count] of await worker) report.counts.set(word, (report.counts.get(word) ?? 0) + count);
  }
  return report;
}

async function timed(run: () => Report | Promise<Report>): Promise<[Report, number]> {
  const start = performance.now();
  const report = await run();
  return [report, performance.now() - start];
}

const folder = process.argv[2] ?? ".";
const [expected, serialMs] = await timed(() => serial(folder));
const [actual, pipelineMs] = await timed(() => pipeline(folder));
const isSame = isDeepStrictEqual(actual, expected);

const words = [...actual.counts.values()].reduce((sum, count) => sum + count, 0);
console.log(`${actual.hashes.size} files, ${words} words, ${actual.counts.size} distinct`);
console.log(`serial ${serialMs.toFixed(0)} ms, pipeline on ${maxProcs()} Ps ${pipelineMs.toFixed(0)} ms`);
console.log(`${(serialMs / pipelineMs).toFixed(2)}x as fast, results ${isSame ? "identical" : "DIFFERENT"}`);
if (!isSame) process.exitCode = 1;

// Hashes every file under a folder and counts its words: serially, and through a channel pipeline.
// Usage: gosched examples/wordcount.ts [folder] [rounds]
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { chan, go, maxProcs, type Receiver, type Sender } from "gosched";

interface Summary {
  path: string;
  hash: string;
  words: number;
  distinctWords: number;
}
type Report = Map<string, Summary>;

function* filesUnder(folder: string): Generator<string> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) yield* filesUnder(join(folder, entry.name));
    else if (entry.isFile()) yield join(folder, entry.name);
  }
}

function summarise(path: string): Summary {
  const bytes = readFileSync(path);
  const isBinary = bytes.includes(0);
  const words = isBinary ? [] : (bytes.toString().match(/[A-Za-z]+/g) ?? []);
  const hash = createHash("sha256").update(bytes).digest("hex");
  return { path, hash, words: words.length, distinctWords: new Set(words).size };
}

function serial(folder: string): Report {
  const report: Report = new Map();
  for (const path of filesUnder(folder)) report.set(path, summarise(path));
  return report;
}

async function walk(folder: string, paths: Sender<string>): Promise<void> {
  try {
    for (const path of filesUnder(folder)) await paths.send(path);
  } finally {
    paths.close();
  }
}

async function work(paths: Receiver<string>, summaries: Sender<Summary>): Promise<void> {
  for await (const path of paths) await summaries.send(summarise(path));
}

async function collect(summaries: Receiver<Summary>): Promise<Report> {
  const report: Report = new Map();
  for await (const summary of summaries) report.set(summary.path, summary);
  return report;
}

async function pipeline(folder: string): Promise<Report> {
  const paths = chan<string>(1024);
  const summaries = chan<Summary>(1024);
  const workers = Array.from({ length: maxProcs() }, () => go(work, paths, summaries));
  const report = go(collect, summaries);
  await Promise.all([go(walk, folder, paths), ...workers]).finally(() => summaries.close());
  return report;
}

async function timed(run: () => Report | Promise<Report>): Promise<[Report, number]> {
  const start = performance.now();
  const report = await run();
  return [report, performance.now() - start];
}

const folder = process.argv[2] ?? ".";
const rounds = Number(process.argv[3] ?? 7);

// The first rounds also pay for starting threads, and for V8 optimising the code on each of them.
const speedUps: number[] = [];
for (let round = 0; round < rounds; round++) {
  const [expected, serialMs] = await timed(() => serial(folder));
  const [actual, pipelineMs] = await timed(() => pipeline(folder));
  if (!isDeepStrictEqual(actual, expected)) throw new Error("The pipeline and the serial run disagree");
  const words = [...actual.values()].reduce((sum, summary) => sum + summary.words, 0);
  if (round === 0) console.log(`${actual.size} files, ${words} words`);
  speedUps.push(serialMs / pipelineMs);
  console.log(`serial ${serialMs.toFixed(0)} ms, pipeline ${pipelineMs.toFixed(0)} ms, identical results`);
}
const median = speedUps.sort((a, b) => a - b)[rounds >> 1];
console.log(`On ${maxProcs()} Ps, the median round was ${median.toFixed(2)}x as fast.`);

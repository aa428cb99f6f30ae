// The word count with two messages per file and no batching, so that tracing has the most to record.
import { chan, go, maxProcs, type Receiver, type Sender } from "gosched";
import { measureCorpus } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { summarisers } from "../common/summarise.js";

type Job = { index: number; path: string };
type Done = { index: number; summary: object };

async function list(paths: string[], jobs: Sender<Job>): Promise<void> {
  for (let index = 0; index < paths.length; index++) await jobs.send({ index, path: paths[index] });
  jobs.close();
}

async function work(jobs: Receiver<Job>, done: Sender<Done>): Promise<void> {
  for await (const { index, path } of jobs) await done.send({ index, summary: summarisers.totals(path) });
}

async function collect(done: Receiver<Done>, count: number): Promise<object[]> {
  const summaries = new Array(count).fill(null);
  for await (const { index, summary } of done) summaries[index] = summary;
  return summaries;
}

async function summariseAll(paths: string[]): Promise<object[]> {
  const jobs = chan<Job>(1024);
  const done = chan<Done>(1024);
  const workers = Array.from({ length: maxProcs() }, () => go(work, jobs, done));
  const summaries = go(collect, done, paths.length);
  await Promise.all([go(list, paths, jobs), ...workers]);
  done.close();
  return summaries;
}

report(await measureCorpus(summariseAll, readArguments()));

// Each worker pins itself with a Map before anything can tell how much work it has.
import { chan, go, type Receiver } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { allAtOnce } from "../common/submit.js";
import type { Tally } from "../common/tally.js";
import { checksumOf, LOADS, step } from "../common/uneven.js";

async function work(load: number, jobs: Receiver<number>): Promise<number> {
  const tally: Tally = new Map();
  for await (const round of jobs) step(tally, load, round);
  return checksumOf(tally);
}

async function feed(load: number, rounds: number): Promise<number> {
  const jobs = chan<number>(16);
  const worker = go(work, load, jobs);
  for (let round = 0; round < rounds; round++) await jobs.send(round);
  jobs.close();
  return worker;
}

const runWorkers = (rounds: number) => allAtOnce((index) => feed(LOADS[index], rounds), LOADS.length);

report(await measure(runWorkers, readArguments()));

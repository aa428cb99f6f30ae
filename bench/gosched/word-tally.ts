import { chan, go, maxProcs, type Receiver } from "gosched";
import { measureTallying } from "../common/corpus.js";
import { readArguments, report } from "../common/protocol.js";
import { mergeTallies, newTally, tallyFile, type WordTally } from "../common/word-tally.js";

async function work(paths: Receiver<string>): Promise<WordTally> {
  const tally = newTally();
  for await (const path of paths) tallyFile(tally, path);
  return tally;
}

async function tallyAll(all: string[]): Promise<WordTally> {
  const paths = chan<string>(1024);
  const workers = Array.from({ length: maxProcs() }, () => go(work, paths));
  for (const path of all) await paths.send(path);
  paths.close();
  return (await Promise.all(workers)).reduce(mergeTallies);
}

report(await measureTallying(tallyAll, readArguments()));

import { type Chan, chan, go, type Receiver, type Sender, sleep } from "gosched";
import { readArguments, report } from "../common/protocol.js";

// A goroutine checks in just before it parks, so the last few need a moment more.
const SETTLE_MS = 100;

async function waitAtGate(gate: Receiver<number>, checkIns: Sender<number>): Promise<void> {
  await checkIns.send(1);
  await gate.recv();
  await checkIns.send(1);
}

async function countCheckIns(checkIns: Receiver<number>, count: number): Promise<number> {
  let total = 0;
  for (let i = 0; i < count; i++) total += (await checkIns.recv()) as number;
  return total;
}

async function fill(gate: Receiver<number>, checkIns: Chan<number>, count: number): Promise<void> {
  for (let i = 0; i < count; i++) go(waitAtGate, gate, checkIns);
  await countCheckIns(checkIns, count);
}

async function measureParked(count: number) {
  const gate = chan<number>();
  const checkIns = chan<number>();
  const before = process.memoryUsage.rss();
  await go(fill, gate, checkIns, count);
  await sleep(SETTLE_MS);
  const rssGrowth = process.memoryUsage.rss() - before;
  gate.close();
  return { rssGrowth, result: await go(countCheckIns, checkIns, count) };
}

const { warmUp, size } = readArguments();
await measureParked(warmUp);
report(await measureParked(size));

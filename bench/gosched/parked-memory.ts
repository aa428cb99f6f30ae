import { type Chan, chan, go, type Receiver, type Sender } from "gosched";
import { reportParked } from "../common/parked.js";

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

await reportParked(async (count) => {
  const gate = chan<number>();
  const checkIns = chan<number>();
  await go(fill, gate, checkIns, count);
  return () => {
    gate.close();
    return go(countCheckIns, checkIns, count);
  };
});

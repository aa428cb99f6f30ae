import { chan, go, type Sender } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

async function produce(numbers: Sender<number>, first: number, step: number, end: number): Promise<void> {
  for (let i = first; i < end; i += step) await numbers.send(i);
}

async function gather(count: number, producers: number): Promise<number> {
  const numbers = chan<number>(128);
  for (let first = 0; first < producers; first++) go(produce, numbers, first, producers, count);
  let sum = 0;
  for (let i = 0; i < count; i++) sum += (await numbers.recv()) as number;
  return sum;
}

const sizes = readArguments();
const producers = Number(sizes.variant);
report(await go(measure, (count: number) => gather(count, producers), sizes));

import { type Chan, chan, go, type Sender, select } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

async function produce(numbers: Sender<number>, first: number, end: number): Promise<void> {
  for (let i = first; i < end; i += 2) await numbers.send(i);
}

async function merge(count: number, capacity: number): Promise<number> {
  const even: Chan<number> = chan(capacity);
  const odd: Chan<number> = chan(capacity);
  go(produce, even, 0, count);
  go(produce, odd, 1, count);
  let sum = 0;
  for (let i = 0; i < count; i++) sum += (await select({ even, odd })).value ?? 0;
  return sum;
}

const sizes = readArguments();
const capacity = Number(sizes.variant);
report(await go(measure, (count: number) => merge(count, capacity), sizes));

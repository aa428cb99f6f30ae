import { chan, go, type Sender } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

async function produce(numbers: Sender<number>, count: number): Promise<void> {
  for (let i = 0; i < count; i++) await numbers.send(i);
  numbers.close();
}

async function consume(count: number): Promise<number> {
  const numbers = chan<number>(128);
  go(produce, numbers, count);
  let sum = 0;
  for await (const n of numbers) sum += n;
  return sum;
}

report(await go(measure, consume, readArguments()));

import { go, shared } from "gosched";
import { Mutex, WaitGroup } from "gosched/sync";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

async function increment(mutex: Mutex, counter: Int32Array, times: number, finished: WaitGroup): Promise<void> {
  for (let i = 0; i < times; i++) {
    await mutex.lock();
    counter[0]++;
    mutex.unlock();
  }
  finished.done();
}

async function contend(count: number, goroutines: number): Promise<number> {
  const mutex = new Mutex();
  const finished = new WaitGroup();
  const counter = shared(Int32Array, 1);
  finished.add(goroutines);
  for (let i = 0; i < goroutines; i++) go(increment, mutex, counter, count / goroutines, finished);
  await finished.wait();
  return counter[0];
}

const sizes = readArguments();
const goroutines = Number(sizes.variant);
report(await go(measure, (count: number) => contend(count, goroutines), sizes));

// Effect's fibers share one thread, and its queues pass references. `Effect.fnUntraced` is its advice for hot paths.
import { Effect, Queue } from "effect";
import { measure } from "../../common/measure.js";
import { readArguments, report } from "../../common/protocol.js";

export async function reportEffect(work) {
  report(await measure((size) => Effect.runPromise(work(size)), readArguments()));
}

/** Adds up what `read` gives for the messages that some producers make, through a queue of 128. */
export const stream = Effect.fnUntraced(function* (count, producers, messageAt, read) {
  const queue = yield* Queue.bounded(128);
  const produce = Effect.fnUntraced(function* (first) {
    for (let i = first; i < count; i += producers) yield* Queue.offer(queue, messageAt(i));
  });
  for (let first = 0; first < producers; first++) yield* Effect.forkChild(produce(first));
  let sum = 0;
  for (let i = 0; i < count; i++) sum += read(yield* Queue.take(queue));
  return sum;
});

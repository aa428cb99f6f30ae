import { Effect, Fiber } from "effect";
import { double } from "../../common/tiny-task.js";
import { reportEffect } from "./fibers.js";

const spawnAndJoin = Effect.fnUntraced(function* (count) {
  const fibers = [];
  for (let i = 0; i < count; i++) fibers.push(yield* Effect.forkChild(Effect.sync(() => double(i))));
  let sum = 0;
  for (const fiber of fibers) sum += yield* Fiber.join(fiber);
  return sum;
});

await reportEffect(spawnAndJoin);

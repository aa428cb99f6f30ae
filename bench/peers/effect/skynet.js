// Children are joined, which is Effect's own way to collect results, and cheaper than a queue for each node.
import { Effect, Fiber } from "effect";
import { reportEffect } from "./fibers.js";

const FAN_OUT = 10;

const sumSubtree = Effect.fnUntraced(function* (first, leaves) {
  if (leaves === 1) return first;
  const share = leaves / FAN_OUT;
  const children = [];
  for (let i = 0; i < FAN_OUT; i++) children.push(yield* Effect.forkChild(sumSubtree(first + i * share, share)));
  let sum = 0;
  for (const child of children) sum += yield* Fiber.join(child);
  return sum;
});

await reportEffect((leaves) => sumSubtree(0, leaves));

import { Effect, Queue } from "effect";
import { reportEffect } from "./fibers.js";

const returnBalls = Effect.fnUntraced(function* (ping, pong) {
  for (;;) yield* Queue.offer(pong, (yield* Queue.take(ping)) + 1);
});

const rally = Effect.fnUntraced(function* (rounds) {
  const ping = yield* Queue.bounded(0);
  const pong = yield* Queue.bounded(0);
  yield* Effect.forkChild(returnBalls(ping, pong));
  let ball = 0;
  for (let i = 0; i < rounds; i++) {
    yield* Queue.offer(ping, ball);
    ball = yield* Queue.take(pong);
  }
  return ball;
});

await reportEffect(rally);

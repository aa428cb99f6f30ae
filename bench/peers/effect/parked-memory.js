import { Deferred, Effect } from "effect";
import { reportParked } from "../../common/parked.js";

await reportParked(async (count) => {
  const gate = Deferred.makeUnsafe();
  let ended = 0;
  const waitAtGate = Effect.fnUntraced(function* () {
    yield* Deferred.await(gate);
    ended++;
  });
  for (let i = 0; i < count; i++) Effect.runFork(waitAtGate());
  return async () => {
    await Effect.runPromise(Deferred.succeed(gate, true));
    return ended;
  };
});

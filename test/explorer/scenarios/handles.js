/** A record is freed once, after its last use. The memory fails a run that frees it early or twice. */
import { chan } from "../../../src/primitives/channel.ts";
import { select, trySelect } from "../../../src/primitives/select.ts";
import { M1, M2, MAIN } from "./support/basics.js";
import { awaited, goroutine, receive, send } from "./support/goroutines.js";
import { afterRunners, collectGarbage, queue, runAndForget, share, startRunners } from "./support/runtime.js";

const sender = goroutine("sender", send(1));
const receiver = goroutine("receiver", receive);
const giver = goroutine("giver", (outer) => {
  const inner = chan(1);
  inner.trySend("a string");
  return outer.trySend(inner);
});
const taker = goroutine("taker", (outer) => trySelect({ a: outer })?.value.trySend(2));
const selector = goroutine("select", (a, b) => awaited(select, undefined, { a, b }));

function forgetting(handles, onFirst, onSecond, ...outcomes) {
  return {
    bounds: [1, 2],
    setUp: [...startRunners(M1, M2), share(handles), queue(MAIN, onFirst, onSecond)],
    threads: { [MAIN]: collectGarbage, [M1]: runAndForget, [M2]: runAndForget },
    check: afterRunners([M1, M2], ...outcomes),
  };
}

export const scenarios = {
  "three threads drop a channel that is in use": forgetting(() => [chan()], sender, receiver, "receiver(1) sender(-)"),
  "a channel travels in a channel": forgetting(
    () => [chan(1)],
    giver,
    taker,
    "giver(true) taker(false)",
    "giver(true) taker(-)",
  ),
  "a select outlives its thread's wrappers": forgetting(
    () => [chan(), chan()],
    selector,
    sender,
    "select(a=1) sender(-)",
  ),
};

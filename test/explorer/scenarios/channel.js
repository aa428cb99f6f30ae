/** Sending, receiving and closing. */
import { words } from "../../../src/memory/arena.ts";
import { Channel } from "../../../src/memory/layout.ts";
import { BIASED_TO_US } from "../../../src/memory/lock.ts";
import { chan, takeNow } from "../../../src/primitives/channel.ts";
import { M1, M2, MAIN } from "./support/basics.js";
import { goroutine, pinnedGoroutine, receive, send } from "./support/goroutines.js";
import { afterRunners, handlesOf, queue, runQueued, share, startRunners } from "./support/runtime.js";

const sender = goroutine("sender", send(1), send(2));
const receiver = goroutine("receiver", receive, receive);
const pinnedReceiver = pinnedGoroutine("receiver", receive, receive);

function between(capacity, onSecond, main, ...outcomes) {
  return {
    bounds: main === undefined ? [2, 6] : [1, 2],
    setUp: [...startRunners(M1, M2), share(() => [chan(capacity)]), queue(M1, sender), queue(M2, onSecond)],
    threads: { ...(main && { [MAIN]: main }), [M1]: runQueued, [M2]: runQueued },
    check: afterRunners([M1, M2], ...outcomes),
  };
}

/** M1 has used the channel so often in a row that its lock is biased to M1. */
function biased(scenario) {
  const stream = (shared) => {
    const [channel] = handlesOf(shared);
    while (words[channel.address + Channel.Lock] !== BIASED_TO_US) takeNow(channel.address);
  };
  return { ...scenario, bounds: [undefined, 2], setUp: [...scenario.setUp, [M1, stream]] };
}

const close = (shared) => handlesOf(shared)[0].close();
const delivered = "receiver(1 2) sender(- -)";
const cutShort = ["receiver(1 -) sender(- closed)", "receiver(- -) sender(closed)"];

export const scenarios = {
  "two values pass with no buffer": between(0, receiver, undefined, delivered),
  "two values pass through a buffer of one": between(1, receiver, undefined, delivered),
  "two values pass to a pinned goroutine": between(0, pinnedReceiver, undefined, delivered),
  "close against send and receive, with no buffer": between(0, receiver, close, delivered, ...cutShort),
  "close against send and receive, with a biased lock": biased(between(1, receiver, close, delivered, ...cutShort)),
  "close against send and receive, with a buffer": between(1, receiver, close, delivered, ...cutShort),
};

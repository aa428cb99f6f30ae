/** Exactly one case of a select wins, and the others have no effect. */
import { chan } from "../../../src/primitives/channel.ts";
import { select } from "../../../src/primitives/select.ts";
import { after } from "../../../src/primitives/time.ts";
import { fixRandom } from "../stand-ins/chance.js";
import { M1, M2, M3, MAIN } from "./support/basics.js";
import { awaited, goroutine, note, receive, send } from "./support/goroutines.js";
import { afterRunners, expireTimers, handlesOf, queue, runQueued, share, startRunners } from "./support/runtime.js";

const selecting = (cases) => (a, b) => awaited(select, undefined, cases(a, b));
const fromEither = selecting((a, b) => ({ a, b }));

const once = goroutine("select", fromEither);
const twice = goroutine("select", fromEither, fromEither);
const senderOnA = goroutine("a", send(1));
const senderOnB = goroutine("b", (_a, b) => send(2)(b));
const forward = goroutine(
  "forward",
  selecting((a, b) => ({ a: a.sending(1), b })),
);
const backward = goroutine(
  "backward",
  selecting((a, b) => ({ b: b.sending(2), a })),
);
const sendOrReceive = goroutine(
  "select",
  selecting((a, b) => ({ a: a.sending(1), b })),
);
const receiverOnA = goroutine("a", receive);
const impatient = goroutine(
  "select",
  selecting((a) => ({ a, b: after(5) })),
);

const channels = share(() => [chan(), chan()]);
const closeBoth = (shared) => {
  for (const channel of handlesOf(shared)) channel.close();
};

function twoSenders(luck) {
  return {
    bounds: [1, 2],
    setUp: [
      ...startRunners(M1, M2, M3),
      ...[M1, M2, M3].map((thread) => [thread, () => fixRandom(luck)]),
      channels,
      queue(M1, twice),
      queue(M2, senderOnA),
      queue(M3, senderOnB),
    ],
    threads: { [M1]: runQueued, [M2]: runQueued, [M3]: runQueued },
    check: afterRunners([M1, M2, M3], "a(-) b(-) select(a=1 b=2)", "a(-) b(-) select(b=2 a=1)"),
  };
}

export const scenarios = {
  "two senders race for one select, which prefers its first case": twoSenders(0.75),
  "two senders race for one select, which prefers its last case": twoSenders(0.25),

  "two selects meet on two channels, named in opposite orders": {
    bounds: [2, 6],
    setUp: [...startRunners(M1, M2), channels, queue(M1, forward), queue(M2, backward)],
    threads: { [M1]: runQueued, [M2]: runQueued },
    check: afterRunners([M1, M2], "backward(a=1) forward(a=-)", "backward(b=-) forward(b=2)"),
  },

  "a receiving select against a sender and close": {
    bounds: [1, 2],
    setUp: [...startRunners(M1, M2), channels, queue(M1, once), queue(M2, senderOnB)],
    threads: { [MAIN]: closeBoth, [M1]: runQueued, [M2]: runQueued },
    check: afterRunners([M1, M2], "b(-) select(b=2)", "b(closed) select(a=closed)"),
  },

  "a sending select against a receiver and close": {
    bounds: [1, 2],
    setUp: [...startRunners(M1, M2), channels, queue(M1, sendOrReceive), queue(M2, receiverOnA)],
    threads: { [MAIN]: closeBoth, [M1]: runQueued, [M2]: runQueued },
    check: afterRunners([M1, M2], "a(1) select(a=-)", "a(-) select(closed)"),
  },

  "a deadline against a sender": {
    bounds: [1, 2],
    setUp: [...startRunners(M1, M2), channels, queue(M1, impatient)],
    threads: {
      [MAIN]: (shared) => note("sent", handlesOf(shared)[0].trySend(1)),
      [M1]: runQueued,
      [M2]() {
        expireTimers();
        runQueued();
      },
    },
    check: [[M2, expireTimers], ...afterRunners([M1, M2], "select(a=1) sent(true)", "select(b=-) sent(false)")],
  },
};

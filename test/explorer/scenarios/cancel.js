/**
 * Parking against waking against cancelling. The operation happens or the goroutine is cancelled, and never both. One
 * that is cancelled before it starts leaves no note.
 */
import { chan } from "../../../src/primitives/channel.ts";
import { go } from "../../../src/primitives/go.ts";
import { select } from "../../../src/primitives/select.ts";
import { after, sleep } from "../../../src/primitives/time.ts";
import { longRunOnly, M1, M2, MAIN } from "./support/basics.js";
import { cancelVictim, finishVictim, queueVictim } from "./support/cancelling.js";
import { awaited, forgetfulGoroutine, goroutine, note, pinnedGoroutine, receive, send } from "./support/goroutines.js";
import {
  afterRunners,
  collectGarbage,
  expireTimers,
  handlesOf,
  runAndForget,
  runQueued,
  share,
  startRunners,
} from "./support/runtime.js";

const channels = share(() => [chan(), chan()]);

/** `wake` runs on M2, with the channels. */
function against(victim, wake, ...outcomes) {
  const wakeAndRun = (shared) => {
    wake(...handlesOf(shared));
    runQueued();
  };
  return {
    bounds: [1, 2],
    setUp: [...startRunners(M1, M2), channels, ...queueVictim(victim)],
    threads: { [MAIN]: cancelVictim, [M1]: runQueued, [M2]: wakeAndRun },
    check: [...finishVictim, ...afterRunners([M1, M2], ...outcomes)],
  };
}

const child = goroutine("child", () => 1);
const awaitChild = () => awaited(go, undefined, child);
const selectEither = (a, b) => awaited(select, undefined, { a, b });
const selectBriefly = (a) => awaited(select, undefined, { a, b: after(5) });
const sleepBriefly = () => awaited(sleep, undefined, 5);

const trySend = (channel) => note("sent", channel.trySend(1));
const close = (channel) => channel.close();
const nothing = () => {};

function trySendTwice(channel) {
  trySend(channel);
  runQueued();
  trySend(channel);
}

const unsent = ["sent(false) victim(cancelled)", "sent(false)"];

export const scenarios = {
  "a receiver": against(goroutine("victim", receive), trySend, "sent(true) victim(1)", ...unsent),
  "a pinned receiver": against(pinnedGoroutine("victim", receive), trySend, "sent(true) victim(1)", ...unsent),
  "a select": against(goroutine("victim", selectEither), trySend, "sent(true) victim(a=1)", ...unsent),
  "a pinned select": longRunOnly(
    against(pinnedGoroutine("victim", selectEither), trySend, "sent(true) victim(a=1)", ...unsent),
  ),
  "a sender, whose channel closes": longRunOnly(
    against(goroutine("victim", send("a string")), close, "victim(closed)", "victim(cancelled)", ""),
  ),
  "a sleeper": against(goroutine("victim", sleepBriefly), expireTimers, "victim(-)", "victim(cancelled)", ""),
  "a select with a deadline": longRunOnly(
    against(goroutine("victim", selectBriefly), expireTimers, "victim(b=-)", "victim(cancelled)", ""),
  ),
  "a parent that awaits its child": against(
    goroutine("victim", awaitChild),
    nothing,
    "child(1) victim(-)",
    "child(1) victim(cancelled)",
    "",
  ),

  // What the canceller has read about one wait is stale by the next.
  "a receiver that waits again": longRunOnly(
    against(
      goroutine("victim", receive, receive),
      trySendTwice,
      "sent(true true) victim(1 1)",
      "sent(true false) victim(1 cancelled)",
      "sent(false true) victim(1 cancelled)",
      "sent(false false) victim(cancelled)",
      "sent(false false)",
    ),
  ),
  "a select that goes on to sleep, and to await a child": longRunOnly(
    against(
      goroutine("victim", selectEither, awaitChild, sleepBriefly),
      trySend,
      "child(1) sent(true) victim(a=1 - cancelled)",
      "child(1) sent(true) victim(a=1 cancelled)",
      ...unsent,
    ),
  ),

  "a receiver, whose channel is collected": {
    bounds: [1, 4],
    setUp: [
      ...startRunners(M1, M2),
      channels,
      ...queueVictim(forgetfulGoroutine("victim", receive)),
      [MAIN, collectGarbage],
    ],
    threads: { [MAIN]: cancelVictim, [M1]: runAndForget },
    check: [...finishVictim, ...afterRunners([M1, M2], "victim(cancelled)", "")],
  },
};

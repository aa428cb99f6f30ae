/** Main cancels one goroutine. It holds that goroutine's task, and with it the record, until the checks. */
import { Canceller } from "../../../../src/execution/canceller.ts";
import { freeRecord } from "../../../../src/execution/records.ts";
import { halves, words } from "../../../../src/memory/arena.ts";
import { G, GHalf } from "../../../../src/memory/layout.ts";
import { addListener } from "../../../../src/scheduler/listeners.ts";
import { deliverMail } from "../../../../src/scheduler/ready.ts";
import { runEventLoop } from "../../stand-ins/event-loop.js";
import { M1, M2, MAIN } from "./basics.js";
import { runQueued, start } from "./runtime.js";

/** The steps that queue it on M1. */
export function queueVictim(victim) {
  const launch = (shared) => {
    shared.victim = start(shared, victim);
  };
  const hold = ({ victim: g }) => {
    halves[2 * g + GHalf.ReportThread] = MAIN;
    words[g + G.ReportTo] = addListener({ wake: freeRecord });
  };
  return [
    [M1, launch],
    [MAIN, hold],
  ];
}

export function cancelVictim({ victim }) {
  new Canceller(victim, undefined, () => false);
  runEventLoop();
}

/** The steps that let it end, and free its record. */
export const finishVictim = [...[M1, M2, M1].map((id) => [id, runQueued]), [MAIN, deliverMail]];

/** `sleep`, `after` and `gosched`. Callers outside a goroutine use Node's timers, which need no threads. */

import { Use } from "../abi.ts";
import { checkDuration } from "../arguments.ts";
import { throwIfCancelled } from "../execution/cancellation.ts";
import { abortableWait, type WaitOptions } from "../execution/promises.ts";
import { defineOperation, suspendFor } from "../execution/running.ts";
import { giveTwin } from "../execution/twins.ts";
import { NOT_A_CASE } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { requeue } from "../scheduler/ready.ts";
import { startTimer } from "../scheduler/timers.ts";
import { newWait } from "../scheduler/wait-list.ts";
import { clearImmediate, clearTimeout, setImmediate, setTimeout } from "../timers.ts";
import { addBuiltIn } from "../values/built-ins.ts";
import { refuseAwait } from "./not-awaitable.ts";

const LONGEST_NODE_TIMER = 2 ** 31 - 1;

/** Node's timers can fire early, and overflow. @returns A function that stops it. */
export function callAt(deadline: number, callback: () => void): () => void {
  const arm = (): NodeJS.Timeout => setTimeout(check, Math.min(Math.max(deadline - now(), 1), LONGEST_NODE_TIMER));
  function check(): void {
    if (now() >= deadline) callback();
    else timer = arm();
  }
  let timer = arm();
  return () => clearTimeout(timer);
}

function deadlineIn(name: string, ms: number): number {
  checkDuration(name, ms);
  return now() + ms;
}

const sleeping = defineOperation<number>(
  false,
  (g, deadline) => {
    if (deadline <= now()) return false;
    startTimer(newWait(g, NOT_A_CASE), deadline);
    return true;
  },
  throwIfCancelled,
  { name: "sleep" },
);

export function sleep(ms: number, options?: WaitOptions): Promise<void> {
  return abortableWait<void>(options, (resolve, reject) => {
    const deadline = deadlineIn("sleep()", ms);
    const immediate = ms <= 0 ? setImmediate(() => resolve()) : undefined;
    const stop = immediate ? (): void => clearImmediate(immediate) : callAt(deadline, resolve);
    return (reason) => {
      stop();
      reject(reason);
    };
  });
}

giveTwin(sleep, (use: Use, _self: unknown, ms: number, options?: WaitOptions): unknown =>
  use === Use.Awaited && options === undefined ? suspendFor(sleeping, deadlineIn("sleep()", ms)) : sleep(ms, options),
);

/** A select case that becomes ready at a fixed time. */
export class TimeCase {
  readonly deadline: number;

  constructor(deadline: number) {
    this.deadline = deadline;
  }
}

refuseAwait(TimeCase, "after() is a case for select(), and cannot be awaited. To wait, use sleep().");

addBuiltIn({
  type: TimeCase,
  split: ({ deadline }: TimeCase) => [deadline],
  join: (deadline: number) => new TimeCase(deadline),
  addedKeys: (timeCase: TimeCase) => Object.keys(timeCase).filter((key) => key !== "deadline"),
});

export function after(ms: number): TimeCase {
  return new TimeCase(deadlineIn("after()", ms));
}

const yielding = defineOperation<undefined>(
  false,
  (g) => {
    requeue(g, false);
    return true;
  },
  throwIfCancelled,
  { name: "gosched" },
);

export function gosched(): Promise<void> {
  return sleep(0);
}

giveTwin(gosched, (use: Use): unknown => (use === Use.Awaited ? suspendFor(yielding, undefined) : gosched()));

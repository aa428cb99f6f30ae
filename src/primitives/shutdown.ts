/** Ending everything on purpose. The runtime starts again with the next `go`. */
import { badArgument, checkDuration } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { askToInterrupt, wakeIfParkedAndMobile } from "../execution/canceller.ts";
import { dismissCaller } from "../execution/main-calls.ts";
import { disposeThreadValues } from "../execution/per-thread.ts";
import { goroutineRecords } from "../memory/allocator.ts";
import { FIRST_MACHINE, MONITOR_THREAD, onMain } from "../memory/arena.ts";
import { compareAndSet, load, store } from "../memory/atomics.ts";
import { DEFAULT_REASON, G, Root } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { Flag, raiseFlag } from "../scheduler/flag.ts";
import { machinesEnd, stateOf } from "../scheduler/machines.ts";
import { ThreadState, wakeThread } from "../scheduler/threads.ts";
import { stats } from "./stats.ts";
import { sleep } from "./time.ts";

const LONGEST_PAUSE_MS = 100;

function forEachMachine(action: (thread: number) => void): void {
  for (let thread = FIRST_MACHINE; thread < machinesEnd(); thread++) {
    if (stateOf(thread) !== ThreadState.Vacant && stateOf(thread) !== ThreadState.Retired) action(thread);
  }
}

/** Free records are marked too, which is harmless: the mark is cleared when one is used again. */
function cancelAll(): number[] {
  const records = [...goroutineRecords()];
  for (const g of records) compareAndSet(g + G.Cancel, 0, DEFAULT_REASON);
  return records;
}

function reachAll(records: number[]): void {
  for (const g of records) if (load(g + G.Cancel) !== 0) wakeIfParkedAndMobile(g);
  forEachMachine((thread) => {
    raiseFlag(thread, Flag.Attention);
    askToInterrupt(thread, 0);
  });
}

function timedOut(): GoError {
  const { goroutines } = stats();
  const cause =
    goroutines > 0
      ? `with ${goroutines} goroutines left. They may be in a call that has not returned, or in a \`finally\` block`
      : "waiting for a go.main() call, a perThread() disposer or a callback on another thread";
  return new GoError(
    "ERR_GO_LIMIT",
    `shutdown() timed out ${cause}. Allow more time, or end the process with process.exit().`,
  );
}

async function repeatUntil(isDone: () => boolean, deadline: number, action: () => void): Promise<void> {
  for (let pause = 1; !isDone(); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    if (now() > deadline) throw timedOut();
    action();
    await sleep(Math.min(pause, Math.max(deadline - now(), 1)));
  }
}

export async function shutdown(options: { timeout?: number } = {}): Promise<void> {
  if (!onMain)
    throw new GoError(
      "ERR_GO_UNSUPPORTED",
      "Only the main thread can call shutdown(), since it waits for every goroutine.",
    );
  if (typeof options !== "object" || options === null)
    throw badArgument("shutdown() takes an object of options", options);
  const { timeout = Number.POSITIVE_INFINITY } = options;
  checkDuration("`timeout`", timeout);
  const deadline = now() + timeout;
  // Goroutines that cleanup starts are left to finish.
  const records = cancelAll();
  dismissCaller();
  await repeatUntil(
    () => stats().goroutines === 0,
    deadline,
    () => reachAll(records),
  );
  store(Root.Closing, 1);
  try {
    await repeatUntil(
      () => stats().threads === 0,
      deadline,
      () => {
        forEachMachine((thread) => {
          askToInterrupt(thread, 0);
          wakeThread(thread);
        });
        wakeThread(MONITOR_THREAD);
      },
    );
  } finally {
    store(Root.Closing, 0);
  }
  await repeatUntil(disposeThreadValues, deadline, () => {});
}

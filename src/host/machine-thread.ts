/** An M: a worker whose event loop is the network poller, turned between goroutines and awaited when idle. */
import { setImmediate } from "node:timers";
import { workerData } from "node:worker_threads";
import { installArrayTwins } from "../execution/array-twins.ts";
import { interruptAt, isCancellation } from "../execution/cancellation.ts";
import { dropRecentStacks } from "../execution/frames.ts";
import { freeRecord, Notice, newRecord, notifyMain } from "../execution/records.ts";
import { run } from "../execution/run.ts";
import { renewUnwinding, running } from "../execution/running.ts";
import { installSupport } from "../execution/support.ts";
import { reportUndecided } from "../execution/task.ts";
import { type ThreadData, words } from "../memory/arena.ts";
import { load, waitAsync } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, Kind, Thread } from "../memory/layout.ts";
import { coarseNow } from "../scheduler/clock.ts";
import { findWork, finishBooting, goToSleep, markDrained, TRY_AGAIN, wakeUp } from "../scheduler/idle.ts";
import { shouldLinger } from "../scheduler/lingering.ts";
import { NOTICE_LISTENER, setListener } from "../scheduler/listeners.ts";
import { disown, redeemTicket } from "../scheduler/processor.ts";
import { isSleeping } from "../scheduler/threads.ts";
import { collectIfAsked } from "./collection.ts";
import { shareExitWithMain } from "./exit.ts";
import { keepAlive } from "./keep-alive.ts";
import { writeDirectly } from "./output.ts";
import { waitsForModules } from "./preload.ts";
import { rehearseSlots } from "./rehearsal.ts";
import { retireIfClosing, retireWhenIdle } from "./retirement.ts";
import { publishKernelId } from "./thread-probe.ts";

function schedule(): void {
  wakeUp();
  dropRecentStacks();
  renewUnwinding();
  collectIfAsked();
  running.loopMustTurn = false;
  const turnedAt = coarseNow();
  for (let g = findWork(); g !== 0; g = findWork()) {
    if (g !== TRY_AGAIN) {
      if (words[g + G.Kind] === Kind.Ticket) redeemTicket(g);
      else if (!waitsForModules(g)) run(g);
    }
    if (g === TRY_AGAIN || running.loopMustTurn || coarseNow() !== turnedAt) {
      setImmediate(schedule);
      return;
    }
  }
  sleep();
}

function sleep(): void {
  goToSleep();
  retireIfClosing();
  const state = load(self + Thread.State);
  const woken = isSleeping(state) ? waitAsync(self + Thread.State, state) : undefined;
  if (woken === undefined) setImmediate(schedule);
  else woken.then(schedule);
  keepAlive(shouldLinger());
}

function onLoopEmpty(): void {
  keepAlive(true);
  if (reportUndecided()) setImmediate(keepAlive, false);
  else markDrained();
  retireWhenIdle();
}

function onInterruptRequest(notice: number): void {
  const listener = words[notice + G.Case];
  freeRecord(notice);
  interruptAt(listener);
}

function forward(notice: Notice, value: unknown): void {
  if (isCancellation(value)) return;
  notifyMain(newRecord(Kind.Started), notice, value);
}

export function runMachine(): void {
  installSupport();
  installArrayTwins();
  rehearseSlots();
  writeDirectly();
  process.setSourceMapsEnabled(true);
  process.argv = (workerData as ThreadData).argv;
  process.on("beforeExit", onLoopEmpty);
  process.on("uncaughtException", (error) => forward(Notice.UncaughtException, error));
  process.on("unhandledRejection", (error) => forward(Notice.UnhandledRejection, error));
  shareExitWithMain((request) => forward(Notice.Exit, request));
  setListener(NOTICE_LISTENER, { wake: onInterruptRequest });
  publishKernelId();
  disown();
  finishBooting();
  setImmediate(schedule);
}

/** An M: a worker whose event loop is the network poller, turned between goroutines and awaited when idle. */

import { installArrayTwins } from "../execution/array-twins.ts";
import { interruptAt, isCancellation } from "../execution/cancellation.ts";
import { emptyContext } from "../execution/context.ts";
import { dropRecentStacks } from "../execution/frames.ts";
import { freeRecord, Notice, newRecord, notifyMain } from "../execution/records.ts";
import { run } from "../execution/run.ts";
import { renewUnwinding, running } from "../execution/running.ts";
import { installSupport } from "../execution/support.ts";
import { reportUndecided } from "../execution/task.ts";
import { bytes, isInline, type ThreadData, threadData, words } from "../memory/arena.ts";
import { load, waitAsync } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, GByte, Kind, Thread } from "../memory/layout.ts";
import { coarseNow } from "../scheduler/clock.ts";
import { Event, isTracing, record } from "../scheduler/events.ts";
import { measurePace } from "../scheduler/heir.ts";
import { findWork, finishBooting, goToSleep, markDrained, TRY_AGAIN, wakeUp } from "../scheduler/idle.ts";
import { shouldLinger } from "../scheduler/lingering.ts";
import { NOTICE_LISTENER, setListener } from "../scheduler/listeners.ts";
import { disown, redeemTicket } from "../scheduler/processor.ts";
import { publishHeir, queueHeir } from "../scheduler/ready.ts";
import { isSleeping, ThreadState } from "../scheduler/threads.ts";
import { setImmediate } from "../timers.ts";
import { collectIfAsked, skipPastCollections } from "./collection.ts";
import { shareExitWithMain } from "./exit.ts";
import { keepAlive } from "./keep-alive.ts";
import { refuseMainOnlyParts } from "./main-only.ts";
import { writeDirectly } from "./output.ts";
import { waitsForModules } from "./preload.ts";
import { rehearseSlots } from "./rehearsal.ts";
import { retireIfClosing, retireWhenIdle } from "./retirement.ts";
import { publishKernelId } from "./thread-probe.ts";

/** Goroutines run in this, so that what one leaves in an AsyncLocalStorage reaches no other. */
let context = emptyContext();

function schedule(): void {
  wakeUp();
  measurePace();
  dropRecentStacks();
  renewUnwinding();
  collectIfAsked();
  running.loopMustTurn = false;
  if (isInline) words[self + Thread.LoopBusy] = 1;
  const hasMore = context.runInAsyncScope(runGoroutines);
  if (running.loopMustTurn) context = emptyContext();
  if (hasMore) setImmediate(schedule);
  else sleep();
}

/** @returns Whether it stopped only to let the event loop turn. */
function runGoroutines(): boolean {
  const turnedAt = coarseNow();
  words[self + Thread.TurnedAt] = turnedAt;
  for (let g = findWork(); g !== 0; g = findWork()) {
    if (g === TRY_AGAIN) return true;
    if (bytes[4 * g + GByte.Kind] === Kind.Ticket) redeemTicket(g);
    else if (!waitsForModules(g)) run(g);
    if (running.loopMustTurn || coarseNow() !== turnedAt) {
      // A callback may keep the thread for long. An unreferenced one is rare enough to be left to the monitor.
      if (words[self + Thread.LoopBusy] !== 0) publishHeir();
      else queueHeir();
      return true;
    }
  }
  return false;
}

function sleep(): void {
  goToSleep();
  retireIfClosing();
  // Main's own event loop stays alive for the I/O of an M that shares it.
  if (isInline) markDrained();
  const state = load(self + Thread.State);
  if (state === ThreadState.Vacant) return;
  const woken = isSleeping(state) ? waitAsync(self + Thread.State, state) : undefined;
  if (woken === undefined) setImmediate(schedule);
  else woken.then(schedule);
  if (!isInline) keepAlive(shouldLinger());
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

/** Makes a worker's `process` mean what it means on main. */
function adoptWorker(): void {
  writeDirectly();
  process.setSourceMapsEnabled(true);
  process.argv = (threadData as ThreadData).argv;
  process.on("beforeExit", onLoopEmpty);
  process.on("uncaughtException", (error) => forward(Notice.UncaughtException, error));
  process.on("unhandledRejection", (error) => forward(Notice.UnhandledRejection, error));
  shareExitWithMain((request) => forward(Notice.Exit, request));
  refuseMainOnlyParts();
}

/** A listener for stray errors would change what happens to the program's own, so cancellations are taken out here. */
function adoptMainThread(): void {
  process.on("beforeExit", () => reportUndecided());
  const emit = process.emit.bind(process) as (event: string, ...args: unknown[]) => boolean;
  process.emit = ((event: string, ...args: unknown[]): boolean => {
    const isStray = event === "unhandledRejection" || event === "uncaughtException";
    return (isStray && isCancellation(args[0])) || emit(event, ...args);
  }) as typeof process.emit;
}

export function runMachine(): void {
  installSupport();
  installArrayTwins();
  rehearseSlots();
  if (isInline) adoptMainThread();
  else adoptWorker();
  setListener(NOTICE_LISTENER, { wake: onInterruptRequest });
  publishKernelId();
  disown();
  skipPastCollections();
  if (isTracing()) record(Event.Boot);
  // Until it looks for work it must count as booting, or the monitor would start another in its place.
  setImmediate(() => {
    finishBooting();
    schedule();
  });
}

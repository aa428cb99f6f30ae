/** Main's part: it starts the runtime, receives results, and keeps the process alive while there is activity. */
import { setImmediate } from "node:timers";
import { GoError } from "../errors.ts";
import { Promised, unsettled } from "../execution/promises.ts";
import { freeRecord, Notice } from "../execution/records.ts";
import { MONITOR_THREAD, words } from "../memory/arena.ts";
import { load, store, waitAsync } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, Root, Thread } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { allListeners, NOTICE_LISTENER, setListener } from "../scheduler/listeners.ts";
import { deliverMail } from "../scheduler/ready.ts";
import { openQueue } from "../scheduler/shared-queues.ts";
import { hasMail, hooks, requestMachine, ThreadState } from "../scheduler/threads.ts";
import { idleProcessors } from "../scheduler/wakeup.ts";
import { takeSlot } from "../values/slots.ts";
import { keepBuffersOnMain } from "./buffer-keepers.ts";
import { collectIfAsked } from "./collection.ts";
import { keepAlive } from "./keep-alive.ts";
import { cores, procsSetting } from "./procs.ts";
import { startRequestedMachines, startThread } from "./workers.ts";

/** While results come this close together, main polls between loop turns, which is quicker than being woken. */
const POLL_MS = 0.1;

let lastMailAt = 0;
let isMailFrequent = false;

function hasSpareCore(): boolean {
  return words[Root.Procs] - idleProcessors() < cores;
}

function serve(): void {
  collectIfAsked();
  if (hasMail()) {
    const time = now();
    isMailFrequent = time - lastMailAt < POLL_MS;
    lastMailAt = time;
    setImmediate(serve);
    deliverMail();
  } else if (isMailFrequent && unsettled.count > 0 && now() - lastMailAt < POLL_MS && hasSpareCore()) {
    setImmediate(serve);
  } else {
    sleep();
  }
}

/** Activity is read before the inbox: an M posts its last result before it stops being active. */
function sleep(): void {
  store(self + Thread.State, ThreadState.Asleep);
  keepAlive(load(Root.Activity) > 0);
  const woken = load(self + Thread.Inbox) === 0 ? waitAsync(self + Thread.State, ThreadState.Asleep) : undefined;
  if (woken !== undefined) {
    woken.then(serve);
    return;
  }
  store(self + Thread.State, ThreadState.Awake);
  setImmediate(serve);
}

function onNotice(g: number): void {
  const notice: Notice = words[g + G.Case];
  const value = takeSlot(g + G.Value);
  freeRecord(g);
  if (notice === Notice.Exit) process.exit(value as number | undefined);
  else if (notice === Notice.UnhandledRejection) Promise.reject(value);
  else {
    process.nextTick(() => {
      throw value;
    });
  }
}

/**
 * Nothing can run any more. A task that nobody awaits is no deadlock, and only rejecting its promise can tell. An
 * operation cannot be rejected, since it would still take a later message, so it is reported here.
 */
function reportDeadlock(): void {
  const waiting = allListeners().filter((listener) => listener instanceof Promised);
  const error = new GoError(
    "ERR_GO_DEADLOCK",
    "Main is waiting for a goroutine or a channel, but every goroutine is parked and nothing can wake one. " +
      "Look for a channel that is never closed, or a send that nobody receives.",
  );
  if (waiting.every(({ isTask }) => isTask)) {
    for (const task of waiting) task.failAwaiters(error);
  } else {
    console.error(`${error.name} [${error.code}]: ${error.message}`);
    process.exit(1);
  }
}

function onBeforeExit(): void {
  if (load(self + Thread.State) !== ThreadState.Asleep || load(Root.Activity) > 0) keepAlive(true);
  else if (unsettled.count > 0) reportDeadlock();
}

export function startRuntime(): void {
  const procs = procsSetting();
  words[Root.Procs] = procs;
  store(Root.Idleness, procs);
  openQueue(Root.GlobalQueue);
  openQueue(Root.ExpiredQueue);
  setListener(NOTICE_LISTENER, { wake: onNotice });
  hooks.workFromMain = (): void => {
    keepAlive(true);
    startRequestedMachines();
  };
  // The first result waits for this M, so it starts ahead of the monitor.
  requestMachine(1);
  hooks.workFromMain();
  keepBuffersOnMain(startThread(MONITOR_THREAD));
  process.on("beforeExit", onBeforeExit);
  sleep();
}

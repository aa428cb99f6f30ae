/** Main's part: it starts the runtime, receives results, and keeps the process alive while there is activity. */

import { emptyContext } from "../execution/context.ts";
import { unsettled } from "../execution/promises.ts";
import { freeRecord, Notice } from "../execution/records.ts";
import { floats, MONITOR_THREAD, words } from "../memory/arena.ts";
import { load, store, waitAsync } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, Root, Thread } from "../memory/layout.ts";
import { isCollectionDue } from "../memory/pressure.ts";
import { now } from "../scheduler/clock.ts";
import { NOTICE_LISTENER, setListener } from "../scheduler/listeners.ts";
import { isSingleThreaded, requestMachine } from "../scheduler/machines.ts";
import { deliverMail } from "../scheduler/ready.ts";
import { resize } from "../scheduler/resize.ts";
import { openQueue, SHARED_QUEUES } from "../scheduler/shared-queues.ts";
import { hasMail, hooks, ThreadState } from "../scheduler/threads.ts";
import { idleProcessors } from "../scheduler/wakeup.ts";
import { setImmediate } from "../timers.ts";
import { takeSlot } from "../values/slots.ts";
import { collectIfAsked } from "./collection.ts";
import { dumpGoroutines } from "./deadlock.ts";
import { type ExitRequest, guardExit, obeyExitRequest } from "./exit.ts";
import { honourMocks, startInlineMachine } from "./inline.ts";
import { keepAlive } from "./keep-alive.ts";
import { orderMainOutput } from "./output.ts";
import { cores, procsSetting, threadLimit } from "./procs.ts";
import { dumpOnQuit } from "./quit.ts";
import { schedtraceInterval } from "./schedtrace.ts";
import { startRequestedMachines, startThread } from "./workers.ts";

/** While results come this close together, main polls between loop turns, which is quicker than being woken. */
const POLL_MS = 0.1;

let lastMailAt = 0;
let isMailFrequent = false;

function hasSpareCore(): boolean {
  return words[Root.Procs] - idleProcessors() < cores();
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
  const isIdle = load(self + Thread.Inbox) === 0 && !isCollectionDue();
  const woken = isIdle ? waitAsync(self + Thread.State, ThreadState.Asleep) : undefined;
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
  if (notice === Notice.Exit) obeyExitRequest(value as ExitRequest);
  else if (notice === Notice.UnhandledRejection) Promise.reject(value);
  else {
    process.nextTick(() => {
      throw value;
    });
  }
}

export function startRuntime(): void {
  const procs = procsSetting();
  // A bad value is refused here, where the caller sees the error.
  schedtraceInterval();
  words[Root.MaxMachines] = threadLimit(procs);
  for (const queue of SHARED_QUEUES) openQueue(queue);
  floats[Root.StartedAt >> 1] = now();
  resize(procs);
  store(Root.MonitorResting, 1);
  setListener(NOTICE_LISTENER, { wake: onNotice });
  hooks.workFromMain = (): void => {
    keepAlive(true);
    if (isSingleThreaded()) startInlineMachine();
    // Spares come in bursts, which are the monitor's to start.
    else if (words[Root.Machines] <= words[Root.Procs]) startRequestedMachines();
  };
  // The first result waits for this M, so it starts ahead of the monitor.
  requestMachine(1);
  hooks.workFromMain();
  startThread(MONITOR_THREAD);
  dumpOnQuit(() => dumpGoroutines(false));
  if (isSingleThreaded()) {
    honourMocks();
  } else {
    orderMainOutput();
    guardExit();
  }
  // Otherwise main would serve every goroutine in the context of the first.
  emptyContext().runInAsyncScope(sleep);
}

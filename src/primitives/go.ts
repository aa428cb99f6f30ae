/** Starting a goroutine. A Task is made only if the caller keeps the result for later. */
import { relative } from "node:path";
import { Use } from "../abi.ts";
import { badArgument, checkDuration } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { checkSignal, onAbort } from "../execution/abort.ts";
import { runningPinned } from "../execution/pinned.ts";
import { unsettled } from "../execution/promises.ts";
import { readOutcome } from "../execution/records.ts";
import { defineOperation, running, suspendFor } from "../execution/running.ts";
import { newGoroutine } from "../execution/start.ts";
import { isSupportInstalled } from "../execution/support.ts";
import { Task } from "../execution/task.ts";
import { TaskListener } from "../execution/task-promise.ts";
import { giveTwin } from "../execution/twins.ts";
import { startRuntime } from "../host/main-thread.ts";
import { holdLinks, noteLinks } from "../linker/holds.ts";
import { halves, onMain, thisThread, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, GHalf, Kind, Thread } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { sendOnDetour } from "../scheduler/detours.ts";
import { addListener, type Listener } from "../scheduler/listeners.ts";
import { deliverMail, ready } from "../scheduler/ready.ts";
import { hasMail } from "../scheduler/threads.ts";
import type { Options } from "../types.ts";
import type { AnyFunction } from "../values/code.ts";
import { callAt } from "./time.ts";

function notCompiled(): GoError {
  const script = process.argv[1] === undefined ? "app.ts" : relative(process.cwd(), process.argv[1]);
  const file = /^[\w./-]+$/.test(script) ? script : JSON.stringify(script);
  return new GoError(
    "ERR_GO_NOT_COMPILED",
    `go() needs gosched's compiler, and this program was started without it. Run one of:\n` +
      `  npx gosched ${file}\n  node --import gosched/register ${file}`,
  );
}

function create(fn: unknown, args: unknown[]): number {
  if (typeof fn !== "function") {
    throw badArgument("go() takes a function", fn, "Write go(f, x) or go(() => f(x)), not go(f(x)).");
  }
  return newGoroutine(fn as AnyFunction, args);
}

function launch(g: number): void {
  words[self + Thread.Spawned]++;
  ready(g, true);
}

function reportTo<T extends Listener>(g: number, listener: T): T {
  halves[2 * g + GHalf.ReportThread] = thisThread;
  words[g + G.ReportTo] = addListener(listener);
  return listener;
}

let hasStarted = false;

/** The goroutine is in no queue yet. */
function prepareOnMain(fn: unknown, args: unknown[]): TaskListener {
  if (!hasStarted) {
    if (!isSupportInstalled()) throw notCompiled();
    startRuntime();
    hasStarted = true;
  }
  // Goroutines that have ended no longer keep module-level data read-only.
  if (hasMail()) deliverMail();
  noteLinks();
  const g = create(fn, args);
  return reportTo(g, new TaskListener(g, holdLinks()));
}

function prepare(fn: unknown, args: unknown[]): TaskListener {
  if (onMain) return prepareOnMain(fn, args);
  const g = create(fn, args);
  return reportTo(g, new TaskListener(g, []));
}

function goFromGoroutine(fn: unknown, args: unknown[]): Task {
  const g = create(fn, args);
  const task = reportTo(g, new Task(g, runningPinned()));
  launch(g);
  return task;
}

function checkOptions(options: Options): void {
  if (typeof options !== "object" || options === null)
    throw badArgument("go.with() takes an object of options", options);
  checkSignal(options.signal);
  if (options.timeout !== undefined) checkDuration("`timeout`", options.timeout);
}

/** The caller's thread watches the signal and the clock. */
function cancelWhenDue(task: TaskListener, { signal, timeout }: Options): void {
  const stops: (() => void)[] = [];
  if (signal?.aborted) task.cancel(signal.reason);
  else if (signal) stops.push(onAbort(signal, (reason) => task.cancel(reason)));
  if (timeout !== undefined) {
    stops.push(
      callAt(now() + timeout, () =>
        task.cancel(new DOMException(`The goroutine did not end within ${timeout} ms`, "TimeoutError")),
      ),
    );
  }
  words[self + Thread.LoopBusy] = 1;
  if (stops.length === 0) return;
  unsettled.abortable++;
  task.onEnd = (): void => {
    unsettled.abortable--;
    for (const stop of stops) stop();
  };
}

function start(fn: unknown, args: unknown[], options: Options | undefined, isBlocking: boolean): Promise<unknown> {
  const task = prepare(fn, args);
  const { g } = task;
  if (options !== undefined) cancelWhenDue(task, options);
  if (isBlocking) {
    words[self + Thread.Spawned]++;
    sendOnDetour(g, Kind.Blocking);
  } else {
    launch(g);
  }
  return task.promise;
}

export function go(fn: unknown, ...args: unknown[]): unknown {
  return running.g === 0 ? start(fn, args, undefined, false) : goFromGoroutine(fn, args);
}

function addVariants(spawn: object, options: Options | undefined): object {
  return Object.assign(spawn, {
    blocking: (fn: unknown, ...args: unknown[]): unknown => start(fn, args, options, true),
    with(more: Options): object {
      checkOptions(more);
      const merged = { ...options, ...more };
      return addVariants((fn: unknown, ...args: unknown[]) => start(fn, args, merged, false), merged);
    },
  });
}

addVariants(go, undefined);

/** `await go(…)`: the child wakes its parent directly, so the parent can stay mobile. */
const awaitingChild = defineOperation<number>(
  false,
  (parent, child) => {
    words[child + G.ReportTo] = -parent;
    words[parent + G.Link] = ~child;
    launch(child);
    return true;
  },
  readOutcome,
);

giveTwin(go, (use: Use, _self: unknown, fn: unknown, ...args: unknown[]): unknown => {
  if (use === Use.Value) return goFromGoroutine(fn, args);
  const g = create(fn, args);
  return use === Use.Awaited ? suspendFor(awaitingChild, g) : launch(g);
});

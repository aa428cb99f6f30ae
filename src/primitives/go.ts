/** Starting a goroutine. A Task is made only if the caller keeps the result for later. */
import { relative } from "node:path";
import { Use } from "../abi.ts";
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { newMainCall, sendToMain } from "../execution/main-calls.ts";
import { runningPinned } from "../execution/pinned.ts";
import { readOutcome } from "../execution/records.ts";
import { defineOperation, running, suspendFor } from "../execution/running.ts";
import { newGoroutine } from "../execution/start.ts";
import { isSupportInstalled } from "../execution/support.ts";
import { Task } from "../execution/task.ts";
import { TaskPromise } from "../execution/task-promise.ts";
import { giveTwin } from "../execution/twins.ts";
import { startRuntime } from "../host/main-thread.ts";
import { holdLinks, ifFoundChanged, isInBurst, noteLinks, startedOnTrust } from "../linker/holds.ts";
import { halves, onMain, thisThread, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, GHalf, Kind, Thread } from "../memory/layout.ts";
import { sendOnDetour } from "../scheduler/detours.ts";
import { isTracing, recordName } from "../scheduler/events.ts";
import { addListener, type Listener } from "../scheduler/listeners.ts";
import { deliverMail, ready } from "../scheduler/ready.ts";
import { hasMail } from "../scheduler/threads.ts";
import { reserveStack } from "../stack.ts";
import type { Options } from "../types.ts";
import type { AnyFunction } from "../values/code.ts";
import { linkCodecs } from "../values/sendable.ts";
import { checkOptions, watchOptions } from "./options.ts";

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
  if (!onMain) reserveStack();
  if (typeof fn !== "function") {
    throw badArgument("go() takes a function", fn, "Write go(f, x) or go(() => f(x)), not go(f(x)).");
  }
  return newGoroutine(fn as AnyFunction, args);
}

export function launch(g: number): void {
  words[self + Thread.Spawned]++;
  ready(g, true);
}

function reportTo<T extends Listener>(g: number, listener: T): T {
  halves[2 * g + GHalf.ReportThread] = thisThread;
  words[g + G.ReportTo] = addListener(listener);
  return listener;
}

let hasStarted = false;

export function ensureStarted(): void {
  if (hasStarted || !onMain) return;
  if (!isSupportInstalled()) throw notCompiled();
  startRuntime();
  hasStarted = true;
}

function prepareOnMain(fn: unknown, args: unknown[]): TaskPromise {
  reserveStack();
  ensureStarted();
  // Goroutines that have ended no longer keep module-level data read-only.
  if (hasMail() && !isInBurst()) deliverMail();
  noteLinks(true);
  linkCodecs();
  const g = create(fn, args);
  const task = reportTo(g, new TaskPromise(g, holdLinks()));
  if (startedOnTrust()) ifFoundChanged(TaskPromise.fail.bind(undefined, task));
  return task;
}

/** The goroutine is in no queue yet. */
export function prepare(fn: unknown, args: unknown[]): TaskPromise {
  if (onMain) return prepareOnMain(fn, args);
  const g = create(fn, args);
  return reportTo(g, new TaskPromise(g, []));
}

function goFromGoroutine(fn: unknown, args: unknown[]): Task {
  const g = create(fn, args);
  const task = reportTo(g, new Task(g, runningPinned()));
  launch(g);
  return task;
}

/** Puts a new goroutine in its first queue, now or later. */
export type Launcher = (task: TaskPromise, launchNow: () => void) => void;

function prepareMainCall(fn: unknown, args: unknown[]): TaskPromise {
  if (!isSupportInstalled()) throw notCompiled();
  const g = newMainCall(fn, args);
  return reportTo(g, new TaskPromise(g, []));
}

function launchBlocking(g: number): void {
  words[self + Thread.Spawned]++;
  sendOnDetour(g, Kind.Blocking);
}

/** The caller's thread watches the signal and the clock. */
function apply(options: Options, task: TaskPromise): void {
  const extras = TaskPromise.extrasOf(task);
  extras.name = options.name;
  if (isTracing() && options.name !== undefined) recordName(TaskPromise.goroutineOf(task), options.name);
  extras.onEnd.push(watchOptions(options, "goroutine", (reason) => task.cancel(reason)));
}

/** @returns A function like `go`, with these options and this launcher. With `target`, only its members are made. */
export function variantOfGo(options: Options | undefined, launcher: Launcher | undefined, target?: object): object {
  const spawnWith =
    (enqueue: (g: number) => void, newTask = prepare) =>
    (fn: unknown, ...args: unknown[]): TaskPromise => {
      const task = newTask(fn, args);
      const g = TaskPromise.goroutineOf(task);
      if (options !== undefined) apply(options, task);
      if (launcher === undefined) enqueue(g);
      else launcher(task, () => enqueue(g));
      return task;
    };
  return Object.assign(target ?? spawnWith(launch), {
    blocking: spawnWith(launchBlocking),
    main: spawnWith(sendToMain, prepareMainCall),
    with: (more: Options): object => variantOfGo({ ...options, ...checkOptions("go.with()", more) }, launcher),
  });
}

function goFromOutside(fn: unknown, args: unknown[]): TaskPromise {
  const task = prepare(fn, args);
  launch(TaskPromise.goroutineOf(task));
  return task;
}

export function go(fn: unknown, ...args: unknown[]): unknown {
  return running.g === 0 ? goFromOutside(fn, args) : goFromGoroutine(fn, args);
}

variantOfGo(undefined, undefined, go);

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
  { name: "await task" },
);

giveTwin(go, (use: Use, _self: unknown, fn: unknown, ...args: unknown[]): unknown => {
  if (use === Use.Value) return goFromGoroutine(fn, args);
  const g = create(fn, args);
  return use === Use.Awaited ? suspendFor(awaitingChild, g) : launch(g);
});

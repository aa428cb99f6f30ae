/** Starting a goroutine. A Task is made only if the caller keeps the result for later. */
import { relative } from "node:path";
import { Use } from "../abi.ts";
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { runningPinned } from "../execution/pinned.ts";
import { Promised } from "../execution/promises.ts";
import { readOutcome } from "../execution/records.ts";
import { defineOperation, running, suspendFor } from "../execution/running.ts";
import { newGoroutine } from "../execution/start.ts";
import { isSupportInstalled } from "../execution/support.ts";
import { Task } from "../execution/task.ts";
import { giveTwin } from "../execution/twins.ts";
import { startRuntime } from "../host/main-thread.ts";
import { holdLinks, noteLinks, releaseLinks } from "../linker/holds.ts";
import type { SourceUnit } from "../linker/source-unit.ts";
import { onMain, thisThread, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, Thread } from "../memory/layout.ts";
import { addListener, type Listener } from "../scheduler/listeners.ts";
import { deliverMail, ready } from "../scheduler/ready.ts";
import { hasMail } from "../scheduler/threads.ts";
import type { AnyFunction } from "../values/code.ts";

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

function launchFor<T extends Listener>(g: number, listener: T): T {
  words[g + G.ReportThread] = thisThread;
  words[g + G.ReportTo] = addListener(listener);
  launch(g);
  return listener;
}

function readAndRelease(g: number, linked: readonly SourceUnit[]): unknown {
  releaseLinks(linked);
  return readOutcome(g);
}

let hasStarted = false;

/** Main awaits nearly every task natively, so a plain promise is the cheapest Task there. */
function goFromMain(fn: unknown, args: unknown[]): Promise<unknown> {
  if (!hasStarted) {
    if (!isSupportInstalled()) throw notCompiled();
    startRuntime();
    hasStarted = true;
  }
  // Goroutines that have ended no longer keep module-level data read-only.
  if (hasMail()) deliverMail();
  noteLinks();
  const g = create(fn, args);
  return launchFor(g, new Promised(readAndRelease, holdLinks(), true)).promise;
}

function goFromGoroutine(fn: unknown, args: unknown[]): Task {
  return launchFor(create(fn, args), new Task(runningPinned()));
}

export function go(fn: unknown, ...args: unknown[]): PromiseLike<unknown> {
  if (onMain) return goFromMain(fn, args);
  if (running.g !== 0) return goFromGoroutine(fn, args) as PromiseLike<unknown>;
  return launchFor(create(fn, args), new Promised(readOutcome, undefined, true)).promise;
}

/** `await go(…)`: the child wakes its parent directly, so the parent can stay mobile. */
const awaitingChild = defineOperation<number>(
  false,
  (parent, child) => {
    words[child + G.ReportTo] = parent;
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

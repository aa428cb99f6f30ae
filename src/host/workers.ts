/** Starting threads. Only main and the monitor do, because a worker dies with its parent. */
import { writeSync } from "node:fs";
import { inspect, parseArgs } from "node:util";
import { isMainThread, type MessagePort, type ResourceLimits, SHARE_ENV, Worker } from "node:worker_threads";
import { GoError } from "../errors.ts";
import { arena, MONITOR_THREAD, onMain, type ThreadData, threadData, words } from "../memory/arena.ts";
import { Root } from "../memory/layout.ts";
import { claimMachineToStart, vacate } from "../scheduler/machines.ts";
import { keeperPortFor } from "./buffer-keepers.ts";
import { trackWorkers } from "./forced-exit.ts";
import { type Image, THREAD_SCRIPT } from "./image.ts";
import { cores, settings } from "./procs.ts";

/** The parameter of the launcher, inside which all of the runtime runs. */
declare const IMAGE: Image;

/** Twins have larger frames than plain functions, and must recurse at least as deep as main can. */
const STACK_MB = 8;

/** A dead thread may have held locks or goroutines, so nothing can carry on. */
function die(cause: unknown): void {
  // The monitor dies in turn, which tells main.
  if (!onMain) throw cause;
  const error = new GoError("ERR_GO_THREAD", "A thread of gosched has died, so the process cannot continue.", {
    cause,
  });
  writeSync(2, `${inspect(error)}\n`);
  process.exit(1);
}

/** What every thread takes over from main. */
function inheritance(): Pick<ThreadData, "argv" | "conditions" | "resourceLimits"> {
  if (threadData !== undefined) return threadData;
  const { values } = parseArgs({
    args: process.execArgv,
    options: { conditions: { type: "string", short: "C", multiple: true } },
    strict: false,
  });
  const conditions = [values.conditions ?? []].flat().map((condition) => `--conditions=${condition}`);
  return { argv: process.argv, conditions, resourceLimits: settings.resourceLimits };
}

export function dataFor(thread: number): ThreadData & { keeperPort: MessagePort } {
  return { ...inheritance(), goschedArena: arena, thread, keeperPort: keeperPortFor(thread) };
}

function newWorker(conditions: string[], limits: ResourceLimits | undefined): Worker {
  const { text, filename, cachedData } = IMAGE;
  const worker = new Worker(THREAD_SCRIPT, {
    eval: true,
    workerData: { text, filename, cachedData },
    // Code arrives compiled, so the hooks would only slow the start.
    execArgv: conditions,
    env: SHARE_ENV,
    // Not piping them keeps the process's own descriptors blocking.
    stdout: true,
    stderr: true,
    trackUnmanagedFds: false,
    resourceLimits: { stackSizeMb: STACK_MB, ...limits },
  });
  worker.on("error", die).unref();
  return worker;
}

/** A worker that has no job yet, and the default limits. */
let early: Worker | undefined;

/** For a program that will most likely start a goroutine: a thread boots while main loads the modules. */
export function bootAhead(): void {
  if (!isMainThread || early !== undefined || words[Root.Procs] !== 0) return;
  trackWorkers();
  early = newWorker(inheritance().conditions, undefined);
}

export function startThread(thread: number): void {
  const data = dataFor(thread);
  const limits = thread === MONITOR_THREAD ? undefined : data.resourceLimits;
  const worker = (limits === undefined && early) || newWorker(data.conditions, limits);
  if (worker === early) early = undefined;
  worker.on("exit", (code) => {
    if (!vacate(thread)) die(new Error(`It exited with code ${code}.`));
  });
  worker.postMessage(data, [data.keeperPort]);
}

/** Booting takes a core, as does the monitor's own boot. More at once would only delay the first result. */
function shouldLeaveToMonitor(): boolean {
  return onMain && words[Root.MachinesBooting] - words[Root.MachinesToStart] >= Math.max(cores() - 1, 1);
}

export function startRequestedMachines(): void {
  while (!shouldLeaveToMonitor()) {
    const thread = claimMachineToStart();
    if (thread === 0) return;
    startThread(thread);
  }
}

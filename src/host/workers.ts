/** Starting threads. Only main and the monitor do, because a worker dies with its parent. */
import { writeSync } from "node:fs";
import { inspect } from "node:util";
import { SHARE_ENV, Worker } from "node:worker_threads";
import { GoError } from "../errors.ts";
import { arena, onMain, runtimeId, type ThreadData } from "../memory/arena.ts";
import { claimMachineToStart } from "../scheduler/threads.ts";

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

export function startThread(thread: number): Worker {
  const workerData: ThreadData = { goschedArena: arena, thread, runtimeId, argv: process.argv };
  const worker = new Worker(new URL(import.meta.url), {
    workerData,
    // Code arrives compiled, so the hooks would only slow the start.
    execArgv: [],
    env: SHARE_ENV,
    // Not piping them keeps the process's own descriptors blocking.
    stdout: true,
    stderr: true,
    trackUnmanagedFds: false,
    resourceLimits: { stackSizeMb: STACK_MB },
  });
  worker.on("error", die).unref();
  return worker;
}

export function startRequestedMachines(): void {
  for (let thread = claimMachineToStart(); thread !== 0; thread = claimMachineToStart()) startThread(thread);
}

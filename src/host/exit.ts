/**
 * Ending the process. Node joins every worker before it exits, and so hangs while one is in a blocking call. Main
 * therefore asks the Ms to halt first. If they all do, Node exits as usual; if not, main leaves without it.
 */
import { inspect } from "node:util";
import { isMainThread } from "node:worker_threads";
import { FIRST_MACHINE } from "../memory/arena.ts";
import { add, load, notify, store, wait, waitAsync } from "../memory/atomics.ts";
import { Root, Thread, threadRecord } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { machinesEnd } from "../scheduler/machines.ts";
import { forceExit, trackWorkers } from "./forced-exit.ts";
import { closeOutputToOthers, writeAll } from "./output.ts";

/** Several slices, so that an M that computes has been preempted by then. */
const HALT_MS = 100;
/** How long a slow reader has to take the write that is under way. */
const LAST_WRITE_MS = 1000;
/** Node's codes for an uncaught error, and for one thrown by the listener for those. */
const UNCAUGHT = 1;
const LISTENER_FAILED = 7;

type ExitCode = typeof process.exitCode;

/** What an M asks of main: to set the exit code, or to exit with it. */
export type ExitRequest = { exitCode: ExitCode } | "now";

/** The last JavaScript that runs on `process.exit` and on an uncaught error. Node lets programs replace both. */
interface ProcessInternals {
  reallyExit(code: number): never;
  _fatalException(error: unknown, fromPromise: boolean): boolean;
}

function countOut(): void {
  add(Root.MachinesRunning, -1);
  notify(Root.MachinesRunning);
}

/** Node can terminate a thread in this wait. */
function halt(): never {
  countOut();
  for (;;) wait(Root.Still, 0);
}

/** `process.exitCode` cannot be redefined, so only a stand-in for `process` can see it being set. */
function watchExitCode(onSet: () => void): void {
  globalThis.process = new Proxy(process, {
    get: (target, key) => Reflect.get(target, key),
    set(target, key, value): boolean {
      const wasSet = Reflect.set(target, key, value);
      if (key === "exitCode") onSet();
      return wasSet;
    },
  });
}

/** For an M, before it runs any goroutine. */
export function shareExitWithMain(send: (request: ExitRequest) => void): void {
  let sent: ExitCode;
  function sendExitCode(): void {
    sent = process.exitCode;
    send({ exitCode: sent });
  }
  /** Catches up with code that imported `node:process`, and so went around the stand-in. */
  function sendIfChanged(): void {
    if (process.exitCode !== sent) sendExitCode();
  }
  watchExitCode(sendExitCode);
  process.prependListener("beforeExit", sendIfChanged);
  process.exit = (code): never => {
    // The assignment also refuses a bad code here, where the caller can catch the error.
    if (code === undefined) sendIfChanged();
    else process.exitCode = code;
    send("now");
    halt();
  };
  // Counted before looking, so either main waits for this M or this M sees that the exit has begun.
  add(Root.MachinesRunning, 1);
  process.on("exit", countOut);
  (waitAsync(Root.Exiting, 0) ?? halt()).then(halt);
}

export function obeyExitRequest(request: ExitRequest): void {
  if (request === "now") process.exit();
  else process.exitCode = request.exitCode;
}

/** @returns Whether every M has halted. */
function haltMachines(): boolean {
  store(Root.Exiting, 1);
  notify(Root.Exiting);
  // The request waits in each event loop. Saying so makes the monitor end the slice that keeps it from turning.
  for (let thread = FIRST_MACHINE; thread < machinesEnd(); thread++) store(threadRecord(thread) + Thread.LoopBusy, 1);
  const deadline = now() + HALT_MS;
  for (let left = load(Root.MachinesRunning); left > 0; left = load(Root.MachinesRunning)) {
    if (now() >= deadline) return false;
    wait(Root.MachinesRunning, left, deadline - now());
  }
  return true;
}

/** Returns only if Node can be left to exit. Otherwise it never prints the uncaught error, so that is done here. */
function finish(code: ExitCode, ...uncaught: [error?: unknown]): void {
  if (load(Root.Exiting) !== 0 || haltMachines()) return;

  closeOutputToOthers(now() + LAST_WRITE_MS);
  try {
    for (const error of uncaught) writeAll(2, Buffer.from(`${inspect(error)}\n\nNode.js ${process.version}\n`));
  } finally {
    forceExit(Number(code ?? 0));
  }
}

/** Each hook comes after the program's own `exit` listeners, which may still change the code. */
export function guardExit(): void {
  // A worker that uses gosched ends only itself.
  if (!isMainThread) return;
  trackWorkers();
  const internals = process as unknown as ProcessInternals;
  const { reallyExit, _fatalException: handleUncaught } = internals;
  internals.reallyExit = (code) => {
    finish(code);
    return reallyExit.call(process, code);
  };
  internals._fatalException = (error, fromPromise) => {
    try {
      if (handleUncaught.call(process, error, fromPromise)) return true;
    } catch (listenerError) {
      finish(LISTENER_FAILED, listenerError);
      throw listenerError;
    }
    finish(process.exitCode ?? UNCAUGHT, error);
    return false;
  };
  // Microtasks still run only when the event loop has ended by itself.
  process.on("exit", () => queueMicrotask(() => finish(process.exitCode)));
}

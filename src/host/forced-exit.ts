/** Ending the process without joining its threads. A signal would be simpler, but would change the exit status. */
import { existsSync } from "node:fs";
import type { Worker } from "node:worker_threads";
import { MONITOR_THREAD, thisThread } from "../memory/arena.ts";
import { notify, store, wait, waitAsync } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { wakeThread } from "../scheduler/threads.ts";
import { isAnotherThreadRunnable } from "./thread-probe.ts";

const SHELL = "/bin/sh";
const SAMPLE_MS = 20;
const MOST_SAMPLES = 50;
/** A sample in which threads only waited for a core counts for this much. */
const STARVED_SAMPLE = 0.1;
/** The share of one core below which no thread counts as running. */
const QUIET = 0.05;

const workers = new Set<Worker>();

function track(worker: Worker): void {
  workers.add(worker.once("exit", () => workers.delete(worker)));
}

/** Only a worker's parent can terminate it. */
export function trackWorkers(): void {
  process.off("worker", track).on("worker", track);
}

function terminateWorkers(): void {
  for (const worker of workers) worker.terminate();
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** On a busy machine, a thread that is still starting or ending may use no CPU for a whole sample. */
function waitUntilQuiet(): void {
  for (let samples = 0; samples < MOST_SAMPLES; ) {
    const before = cpuMs();
    wait(Root.Still, 0, SAMPLE_MS);
    if (cpuMs() - before >= QUIET * SAMPLE_MS) samples++;
    else if (isAnotherThreadRunnable()) samples += STARVED_SAMPLE;
    else return;
  }
}

/** The kernel ends every other thread at once. Node has `execve` from 22.15, except on Windows. */
function exitThroughShell(code: number): void {
  if (process.execve === undefined || process.platform === "win32" || !existsSync(SHELL)) return;
  // Node would have done this on its way out.
  if (process.getBuiltinModule("node:tty").isatty(0)) process.stdin.setRawMode(false);
  process.execve(SHELL, [SHELL, "-c", `exit ${code & 0xff}`], {});
}

/** WASI's `proc_exit` is C's `exit`. That frees libraries under any thread that still runs, so those are stopped first. */
function exitThroughWasi(code: number): void {
  const wasi = new (process.getBuiltinModule("node:wasi").WASI)({ version: "preview1", returnOnExit: false });
  const { Memory } = Reflect.get(globalThis, "WebAssembly");
  wasi.initialize({ exports: { memory: new Memory({ initial: 0 }) } });
  if (process.env.NODE_V8_COVERAGE) process.getBuiltinModule("node:v8").takeCoverage();
  store(Root.Terminating, 1);
  notify(Root.Terminating);
  wakeThread(MONITOR_THREAD);
  // The monitor goes first. Terminated itself, it would stop its Ms one by one, and no further than a stuck one.
  wait(Root.Still, 0, SAMPLE_MS);
  terminateWorkers();
  waitUntilQuiet();
  wasi.wasiImport.proc_exit(code >>> 0);
}

/** Returns only if Node's options or permissions rule out both ways. */
export function forceExit(code: number): void {
  for (const exit of [exitThroughShell, exitThroughWasi]) {
    try {
      exit(code);
    } catch {
      // With neither, Node's own exit is late, but has the right status.
    }
  }
}

if (thisThread === MONITOR_THREAD) {
  trackWorkers();
  waitAsync(Root.Terminating, 0)?.then(() => {
    terminateWorkers();
    // Carrying on, it would report them as dead, and start others.
    wait(Root.Still, 0);
  });
}

/** How many Ps and threads there may be. */
import { totalmem } from "node:os";
import type { ResourceLimits } from "node:worker_threads";
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { onMain, words } from "../memory/arena.ts";
import { MAX_PROCS, MAX_THREADS, Root } from "../memory/layout.ts";
import { isSingleThreaded } from "../scheduler/machines.ts";
import { resize } from "../scheduler/resize.ts";
import { hooks } from "../scheduler/threads.ts";
import { defaultProcs } from "./cpu-limit.ts";
import { preload } from "./preload.ts";

export interface Settings {
  /** How many goroutines run at once. With 0 they all run on the main thread, for debuggers and mocks. */
  maxProcs?: number;
  /** How many threads may run goroutines, blocked ones included. */
  maxThreads?: number;
  /** Modules to run first on every thread, main included: polyfills, instrumentation, package set-up. */
  preload?: (string | URL)[];
  /** For each of those threads. */
  resourceLimits?: ResourceLimits;
}

/** A thread takes about 8 MB, and all of them together may have half of the memory. */
const BYTES_PER_THREAD = 16e6;

export const settings: Settings = {};

let usableCores = 0;

export function cores(): number {
  usableCores ||= defaultProcs();
  return usableCores;
}

function checked(name: string, value: number, least: number, most: number, given: unknown = value): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw badArgument(`${name} must be a whole number from ${least} to ${most}`, given);
}

function requestedProcs(): number {
  const variable = process.env.GOMAXPROCS?.trim();
  if (settings.maxProcs !== undefined) return settings.maxProcs;
  return variable ? checked("GOMAXPROCS", Number(variable), 0, MAX_PROCS, variable) : Math.min(cores(), MAX_PROCS);
}

/** A program that starts one worker per P must not start none, so 0 counts as 1. */
export function procsSetting(): number {
  return words[Root.Procs] || requestedProcs() || 1;
}

/** There is always room for one spare, or a blocking call could never start. */
export function threadLimit(procs: number): number {
  if (requestedProcs() === 0) return 1;
  const memory = Math.min(process.constrainedMemory() || totalmem(), totalmem());
  return Math.max(settings.maxThreads ?? Math.min(Math.floor(memory / BYTES_PER_THREAD), MAX_THREADS), procs + 1);
}

export function maxProcs(procs?: number): number {
  if (procs === undefined) return procsSetting();
  checked("maxProcs(n)", procs, 1, MAX_PROCS);
  if (words[Root.Procs] === 0) {
    const previous = procsSetting();
    if (requestedProcs() !== 0) settings.maxProcs = procs;
    return previous;
  }
  if (isSingleThreaded()) return 1;
  words[Root.MaxMachines] = Math.max(words[Root.MaxMachines], procs + 1);
  const previous = resize(procs);
  if (onMain) hooks.workFromMain();
  return previous;
}

export function configure(options: Settings): void {
  if (typeof options !== "object" || options === null) throw badArgument("configure() takes an object", options);
  if (words[Root.Procs] !== 0) {
    throw new GoError(
      "ERR_GO_ARGUMENT",
      "Call configure() before the first go(). To change the number of Ps later, use maxProcs(n).",
    );
  }
  const { maxProcs: procs, maxThreads, resourceLimits, preload: modules, ...unknown } = options;
  if (Object.keys(unknown).length > 0)
    throw badArgument("configure() knows maxProcs, maxThreads, preload and resourceLimits", unknown);
  if (procs !== undefined) checked("maxProcs", procs, 0, MAX_PROCS);
  if (maxThreads !== undefined)
    settings.maxThreads = checked("maxThreads", maxThreads, (procs ?? procsSetting()) + 1, MAX_THREADS);
  settings.maxProcs = procs ?? settings.maxProcs;
  settings.resourceLimits = resourceLimits ?? settings.resourceLimits;
  if (modules !== undefined) preload(modules);
}

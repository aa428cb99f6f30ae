/**
 * A scenario has three parts, whose functions get one `shared` object:
 * - `setUp`: `[thread, function]` steps, run once, in order.
 * - `threads`: a function for each thread. These are interleaved.
 * - `check`: steps like those of `setUp`, run after each interleaving. They throw if it went wrong.
 * `bounds` has the number of preemptions for the quick run, if it is part of that, and for the long one.
 */
import { FIRST_MACHINE, MAIN_THREAD, MONITOR_THREAD, words } from "../../../../src/memory/arena.ts";
import { Root } from "../../../../src/memory/layout.ts";
import { resize } from "../../../../src/scheduler/resize.ts";
import { openQueue, SHARED_QUEUES } from "../../../../src/scheduler/shared-queues.ts";

export const MAIN = MAIN_THREAD;
export const MONITOR = MONITOR_THREAD;
export const M1 = FIRST_MACHINE;
export const M2 = FIRST_MACHINE + 1;
export const M3 = FIRST_MACHINE + 2;

/** The step that starts the scheduler. It can ask for no further threads. */
export function startScheduler(procs, machines) {
  const start = () => {
    for (const queue of SHARED_QUEUES) openQueue(queue);
    resize(procs);
    words[Root.Machines] = words[Root.MachinesBooting] = words[Root.Activity] = machines;
    words[Root.MaxMachines] = machines;
    words[Root.MachinesEnd] = FIRST_MACHINE + machines;
  };
  return [MAIN, start];
}

export function longRunOnly(scenario) {
  return { ...scenario, bounds: [undefined, scenario.bounds[1]] };
}

export function expectEqual(what, actual, expected) {
  if (actual !== expected) throw new Error(`${what}: ${actual}, not ${expected}`);
}

/** Steps that set up Ms and goroutines, and that check what became of them. */

import { run } from "../../../../src/execution/run.ts";
import { newGoroutine } from "../../../../src/execution/start.ts";
import { onInterruptRequest, schedule } from "../../../../src/host/machine-thread.ts";
import { allocateIn, freeIn } from "../../../../src/memory/allocator.ts";
import { words } from "../../../../src/memory/arena.ts";
import { MAX_UNITS, Root, UNIT_FALSE_ALARMS } from "../../../../src/memory/layout.ts";
import { chan } from "../../../../src/primitives/channel.ts";
import { trySelect } from "../../../../src/primitives/select.ts";
import { now } from "../../../../src/scheduler/clock.ts";
import { finishBooting, markDrained, stopSpinning } from "../../../../src/scheduler/idle.ts";
import { NOTICE_LISTENER, setListener } from "../../../../src/scheduler/listeners.ts";
import { announceTimers } from "../../../../src/scheduler/monitor.ts";
import { acquireProcessor, disown } from "../../../../src/scheduler/processor.ts";
import { ready } from "../../../../src/scheduler/ready.ts";
import { nextRunnable } from "../../../../src/scheduler/search.ts";
import { startTimer, stopTimer } from "../../../../src/scheduler/timers.ts";
import { freeWait, newWait } from "../../../../src/scheduler/wait-list.ts";
import { setImmediate } from "../../../../src/timers.ts";
import { wrapperOf, wrappers } from "../../../../src/values/handles.ts";
import { letTimePass } from "../../stand-ins/chance.js";
import { clearReferences } from "../../stand-ins/collector.js";
import { runEventLoop, runImmediates } from "../../stand-ins/event-loop.js";
import { expectEqual, MAIN, startScheduler } from "./basics.js";
import { noteIn } from "./goroutines.js";

const SIZE_CLASSES_USED = 6;

/** Every wrapper of this thread is found dead. */
export function collectGarbage() {
  wrappers.dropCache();
  clearReferences();
  wrappers.sweep(false);
}

/** Takes the memory that a thread keeps for good: its caches, the select keys `a` and `b`, and the timer heap. */
function warmUp(shared) {
  noteIn(shared);
  setListener(NOTICE_LISTENER, { wake: onInterruptRequest });
  for (let sizeClass = 0; sizeClass < SIZE_CLASSES_USED; sizeClass++) freeIn(allocateIn(sizeClass), sizeClass);
  trySelect({ a: chan(), b: chan() });
  collectGarbage();
  const node = newWait(0, 0);
  startTimer(node, 0);
  stopTimer(node, 0);
  freeWait(node);
  shared.permanentBlocks = MEMORY.blocks.count;
}

/** No function counts as likely to pin, so a goroutine starts on the M that finds it. */
function startRuntime(procs, machines) {
  const trustAll = () => words.fill(2 ** 20, UNIT_FALSE_ALARMS, UNIT_FALSE_ALARMS + MAX_UNITS);
  return [startScheduler(procs, machines.length), [MAIN, trustAll], ...[MAIN, ...machines].map((id) => [id, warmUp])];
}

function bootRunner() {
  finishBooting();
  acquireProcessor();
  stopSpinning();
}

/** Ms that keep a P each, and only `runQueued`. That leaves the search to what the goroutines do. */
export function startRunners(...machines) {
  return [...startRuntime(machines.length, machines), ...machines.map((id) => [id, bootRunner])];
}

export function runQueued() {
  for (let g = nextRunnable(); g !== 0; g = nextRunnable()) run(g);
}

export function runAndForget() {
  runQueued();
  collectGarbage();
}

/** Ten milliseconds pass, and the monitor sees it. */
export function expireTimers() {
  letTimePass(10);
  announceTimers(now());
}

function boot() {
  disown();
  finishBooting();
  setImmediate(schedule);
  runImmediates();
}

/** Ms that run the whole of their loop, in `runMachine`. They begin asleep. */
export function startMachines(procs, ...machines) {
  return [...startRuntime(procs, machines), ...machines.map((id) => [id, boot])];
}

export function runMachine() {
  runEventLoop(markDrained);
}

/** The step in which main makes the handles that every goroutine gets as arguments. */
export function share(make) {
  const step = (shared) => {
    shared.addresses = make().map((handle) => handle.address);
  };
  return [MAIN, step];
}

export function handlesOf({ addresses = [] }) {
  const handles = [];
  for (const address of addresses) handles.push(wrapperOf(address));
  return handles;
}

export function start(shared, fn) {
  const g = newGoroutine(fn, handlesOf(shared));
  ready(g, false);
  return g;
}

/** The step that puts goroutines in a thread's queue. */
export function queue(thread, ...fns) {
  const step = (shared) => {
    for (const fn of fns) start(shared, fn);
  };
  return [thread, step];
}

/**
 * The step that checks the notes. An outcome is like "receiver(1 2) sender(- -)": by name, what each step of each
 * goroutine gave. A dash is undefined.
 */
function expectOutcome(...outcomes) {
  const step = ({ notes, outcomes: seen }) => {
    const names = [...new Set(notes.map(([name]) => name))].sort();
    const valuesOf = (name) => notes.flatMap(([noter, value]) => (noter === name ? value : []));
    const outcome = names.map((name) => `${name}(${valuesOf(name).join(" ")})`).join(" ");
    if (!outcomes.includes(outcome)) throw new Error(`The outcome is "${outcome}", not "${outcomes.join('" or "')}"`);
    for (const allowed of outcomes) seen.set(allowed, allowed === outcome || seen.get(allowed) === true);
  };
  return [MAIN, step];
}

function expectNoLeak(...machines) {
  const count = ({ permanentBlocks }) => expectEqual("Blocks that leaked", MEMORY.blocks.count - permanentBlocks, 0);
  return [...[MAIN, ...machines].map((id) => [id, collectGarbage]), [MAIN, count]];
}

/** The checks for `startRunners`. A runner may have stopped before a goroutine was woken for it. */
export function afterRunners(machines, ...outcomes) {
  const finish = [...machines, ...machines].map((id) => [id, runQueued]);
  return [...finish, expectOutcome(...outcomes), ...expectNoLeak(...machines)];
}

function expectRest() {
  expectEqual("Idle Ps, plus 65536 for each spinning M", words[Root.Idleness], words[Root.Procs]);
  expectEqual("Things that keep the process alive", words[Root.Activity], 0);
}

/** The checks for `startMachines`. Nothing more runs, so a lost wake-up leaves a goroutine unfinished. */
export function afterMachines(machines, ...outcomes) {
  return [expectOutcome(...outcomes), [MAIN, expectRest], ...expectNoLeak(...machines)];
}

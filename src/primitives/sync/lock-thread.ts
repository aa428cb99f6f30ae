/**
 * While a thread is locked, it runs only what is already pinned to it, and a spare stands in for it. Those cannot be
 * kept waiting, since the owner may wait for them. So a function that is known to lock starts on a thread with none.
 */
import type { Use } from "../../abi.ts";
import { GoError } from "../../errors.ts";
import { call, type Routine, runRoutine, runWithPromises } from "../../execution/routine.ts";
import { running } from "../../execution/running.ts";
import { giveTwin } from "../../execution/twins.ts";
import { entangle } from "../../linker/contact.ts";
import { FIRST_MACHINE, onMain, words } from "../../memory/arena.ts";
import { add } from "../../memory/atomics.ts";
import { self } from "../../memory/counters.ts";
import { G, Root, Thread } from "../../memory/layout.ts";
import { expectToBlock } from "../../scheduler/detours.ts";
import { isSingleThreaded, lockedMachines, requestMachineAt } from "../../scheduler/machines.ts";
import type { AnyFunction } from "../../values/code.ts";
import { checkFunction } from "../options.ts";

/** Leaves a thread for all other goroutines, among those that do not retire. */
function ensureUnlockedThread(): void {
  const locked = lockedMachines();
  if (locked < words[Root.MaxMachines]) {
    for (let thread = FIRST_MACHINE; thread <= FIRST_MACHINE + locked; thread++) requestMachineAt(thread);
    return;
  }
  throw new GoError(
    "ERR_GO_LIMIT",
    `lockThread() would lock all ${locked} threads. Lock fewer at once, or raise \`maxThreads\` with configure().`,
  );
}

function* runLocked(fn: AnyFunction): Routine {
  checkFunction("lockThread()", fn);
  if (onMain || isSingleThreaded()) return yield call(fn);
  entangle();
  if (running.g !== 0 && words[running.g + G.Code] !== 0) expectToBlock(words[running.g + G.Code]);
  add(self + Thread.Locks, 1);
  try {
    ensureUnlockedThread();
    return yield call(fn);
  } finally {
    add(self + Thread.Locks, -1);
  }
}

export function lockThread(fn: AnyFunction): Promise<unknown> {
  return runWithPromises(runLocked(fn));
}

giveTwin(lockThread, (use: Use, _self: unknown, fn: AnyFunction) => runRoutine(use, runLocked(fn)));

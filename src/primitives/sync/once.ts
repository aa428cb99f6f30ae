/** A latch that closes when the first caller's function has ended, in whatever way. */

import type { Use } from "../../abi.ts";
import { call, type Routine, runRoutine, runWithPromises } from "../../execution/routine.ts";
import { giveTwin } from "../../execution/twins.ts";
import { closeLatch, isClosed } from "../../execution/waitable.ts";
import { words } from "../../memory/arena.ts";
import { compareAndSet } from "../../memory/atomics.ts";
import { Channel, HandleKind } from "../../memory/layout.ts";
import { beginMethod, checkReceiver } from "../../receivers.ts";
import type { AnyFunction } from "../../values/code.ts";
import { checkFunction } from "../options.ts";
import { Gate } from "./gate.ts";
import { defineSync, SyncHandle } from "./sync-handle.ts";

/** Set by the first caller, atomically. */
const HAS_BEGUN = Channel.Own;

const finishing = new Gate("sync.Once.do", isClosed);

function isFirst({ address }: Once, fn: AnyFunction): boolean {
  checkFunction("once.do()", fn);
  return words[address + HAS_BEGUN] === 0 && compareAndSet(address + HAS_BEGUN, 0, 1);
}

function* runFirst(once: Once, fn: AnyFunction): Routine<void> {
  try {
    yield call(fn);
  } finally {
    closeLatch(once.address);
  }
}

export class Once extends SyncHandle {
  do(fn: AnyFunction): Promise<void> {
    beginMethod(this instanceof Once, "Once");
    return isFirst(this, fn) ? runWithPromises(runFirst(this, fn)) : finishing.promise(this, undefined);
  }
}

giveTwin(Once.prototype.do, (use: Use, once: Once, fn: AnyFunction) => {
  checkReceiver(once instanceof Once, "Once");
  return isFirst(once, fn) ? runRoutine(use, runFirst(once, fn)) : finishing.wait(use, once, undefined);
});

defineSync(HandleKind.Once, Once);

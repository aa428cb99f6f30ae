import type { Use } from "../../abi.ts";
import { badArgument } from "../../arguments.ts";
import type { WaitOptions } from "../../execution/promises.ts";
import { giveTwin } from "../../execution/twins.ts";
import { takeAllWaiters, wakeAll } from "../../execution/waitable.ts";
import { beforeSignal } from "../../linker/holds.ts";
import { floats } from "../../memory/arena.ts";
import { Channel, HandleKind } from "../../memory/layout.ts";
import { lock, unlock } from "../../memory/lock.ts";
import { beginMethod, checkReceiver } from "../../receivers.ts";
import { Gate } from "./gate.ts";
import { defineSync, misuse, SyncHandle } from "./sync-handle.ts";

/** f64, guarded by the record's lock. */
const COUNTER = Channel.Own;

const draining = new Gate("sync.WaitGroup.wait", (record) => floats[(record + COUNTER) >> 1] === 0);

function adjust(address: number, change: number): void {
  lock(address + Channel.Lock);
  const counter = floats[(address + COUNTER) >> 1] + change;
  if (counter >= 0) floats[(address + COUNTER) >> 1] = counter;
  const waiters = counter === 0 ? takeAllWaiters(address + Channel.Receivers) : undefined;
  unlock(address + Channel.Lock);
  if (waiters !== undefined) wakeAll(waiters);
  if (counter < 0) {
    throw misuse("A WaitGroup's counter would go below zero. Call add() before starting the work, and done() once.");
  }
}

export class WaitGroup extends SyncHandle {
  add(change = 1): void {
    beginMethod(this instanceof WaitGroup, "WaitGroup");
    beforeSignal();
    if (!Number.isSafeInteger(change)) throw badArgument("A WaitGroup's add() takes a whole number", change);
    adjust(this.address, change);
  }

  done(): void {
    beginMethod(this instanceof WaitGroup, "WaitGroup");
    beforeSignal();
    adjust(this.address, -1);
  }

  wait(options?: WaitOptions): Promise<void> {
    beginMethod(this instanceof WaitGroup, "WaitGroup");
    return draining.promise(this, options);
  }
}

giveTwin(WaitGroup.prototype.wait, (use: Use, group: WaitGroup, options?: WaitOptions) => {
  checkReceiver(group instanceof WaitGroup, "WaitGroup");
  return draining.wait(use, group, options);
});

defineSync(HandleKind.WaitGroup, WaitGroup);

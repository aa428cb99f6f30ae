/** A wait whose condition is checked under the record's lock, and whose waker does what the waiter came to do. */

import { Use } from "../../abi.ts";
import { overdueTurn } from "../../execution/loop-turns.ts";
import { perform, type WaitOptions } from "../../execution/promises.ts";
import { defineOperation, type Operation, suspendFor } from "../../execution/running.ts";
import { parkUnless } from "../../execution/waitable.ts";
import { Contact, contact } from "../../linker/contact.ts";
import { catchUpWithMain } from "../../linker/unit.ts";
import { onMain } from "../../memory/arena.ts";
import { Channel } from "../../memory/layout.ts";
import { lock, unlock } from "../../memory/lock.ts";
import type { Handle } from "../../values/handles.ts";

/** Needs the record's lock. @returns Whether the caller may go on, having taken `amount` of whatever there is. */
type Pass = (record: number, amount: number) => boolean;

export interface Request {
  handle: Handle;
  amount: number;
}

export class Gate {
  readonly operation: Operation<Request>;
  private readonly pass: Pass;

  constructor(name: string, pass: Pass) {
    this.pass = pass;
    this.operation = defineOperation<Request>(
      false,
      (g, { handle, amount }) => parkUnless(g, handle.address + Channel.Receivers, pass, amount),
      catchUpWithMain,
      { name },
    );
  }

  tryPass({ address }: Handle, amount = 0): boolean {
    lock(address + Channel.Lock);
    const hasPassed = this.pass(address, amount);
    unlock(address + Channel.Lock);
    return hasPassed;
  }

  promise(handle: Handle, options: WaitOptions | undefined, amount = 0): Promise<void> {
    if (onMain && options === undefined && this.tryPass(handle, amount)) return overdueTurn() ?? Promise.resolve();
    return perform(this.operation, () => ({ handle, amount }), options);
  }

  /** For a twin. */
  wait(use: Use, handle: Handle, options: WaitOptions | undefined, amount = 0): unknown {
    if (use !== Use.Awaited || options !== undefined) return this.promise(handle, options, amount);
    if (contact.level === Contact.None && this.tryPass(handle, amount)) return catchUpWithMain();
    return suspendFor(this.operation, { handle, amount });
  }
}

/** The ticker that users hold. Each receive is a select with one case. */

import { Use } from "../abi.ts";
import { badArgument } from "../arguments.ts";
import { BodyScope } from "../execution/body-scope.ts";
import { STEP } from "../execution/iteration.ts";
import { perform, type WaitOptions } from "../execution/promises.ts";
import { suspendFor } from "../execution/running.ts";
import { giveTwin } from "../execution/twins.ts";
import { destroyWaitable } from "../execution/waitable.ts";
import { HandleKind } from "../memory/layout.ts";
import { beginMethod, checkReceiver } from "../receivers.ts";
import { now } from "../scheduler/clock.ts";
import { defineHandleType, Handle, track } from "../values/handles.ts";
import { defineSelecting, Selection } from "./select-wait.ts";
import { newTicker, nextTick, stopTicker } from "./ticker-record.ts";

const ticking = defineSelecting("ticker", ({ value }) => value);
const iterating = defineSelecting("ticker", ({ value }) => ({ value, done: false }));

/** A loop that is slower than its ticker never blocks, and would outlive its group's failure. */
function selectionFor(tick: Ticker): Selection {
  BodyScope.current()?.throwIfInterrupted();
  return new Selection({ tick });
}

export class Ticker extends Handle {
  get length(): number {
    return nextTick(this.address) <= now() ? 1 : 0;
  }

  get capacity(): number {
    return 1;
  }

  recv(options?: WaitOptions): Promise<number> {
    beginMethod(this instanceof Ticker, "ticker");
    return perform(ticking, () => selectionFor(this), options);
  }

  next(options?: WaitOptions): Promise<IteratorResult<number, undefined>> {
    beginMethod(this instanceof Ticker, "ticker");
    return perform(iterating, () => selectionFor(this), options);
  }

  stop(): void {
    beginMethod(this instanceof Ticker, "ticker");
    stopTicker(this.address);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  [STEP](): unknown {
    return suspendFor(ticking, new Selection({ tick: this }));
  }
}

giveTwin(Ticker.prototype.recv, (use: Use, ticker: Ticker, options?: WaitOptions): unknown => {
  checkReceiver(ticker instanceof Ticker, "ticker");
  return use === Use.Awaited && options === undefined ? ticker[STEP]() : ticker.recv(options);
});

defineHandleType(HandleKind.Ticker, { open: (address) => new Ticker(address), destroy: destroyWaitable });

export function ticker(ms: number): Ticker {
  if (typeof ms !== "number" || !(ms > 0)) throw badArgument("ticker() takes a number of milliseconds above 0", ms);
  const address = newTicker(ms);
  return track(address, new Ticker(address));
}

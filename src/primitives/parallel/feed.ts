/** Pulls the input of a `parallel` into batches, only as far as it is asked to. */

import { ownSignals } from "../../execution/cancellation.ts";
import { checkResult } from "../../execution/iteration.ts";
import { now } from "../../scheduler/clock.ts";
import { clearImmediate, setImmediate } from "../../timers.ts";
import { Chan } from "../channel.ts";
import { Ticker } from "../ticker.ts";
import { Batch } from "./batch.ts";
import { closeInput, type Input, type InputIterator, openAsync } from "./input.ts";

/** How long a batch should take to fill, and to run. It is long beside a spawn, and short beside a time slice. */
export const BATCH_MS = 4;

export interface Sink {
  start(batch: Batch): void;
  /** The input threw, or the item at `index` cannot be copied. Nothing follows. */
  fail(index: number, error: unknown): void;
  /** An asynchronous pull has ended. */
  pump(): void;
}

export class Feed {
  /** How many items there have been. */
  pulled = 0;
  isPulling = false;
  /** There will be no more items. */
  isOver = false;
  private readonly sink: Sink;
  private readonly input: Input;
  private readonly iterator: InputIterator;
  private readonly isAsync: boolean;
  /** Calls off a receive from a channel or a ticker, which would otherwise swallow a message, or hold the process. */
  private readonly controller: AbortController | undefined;
  /** The iterator has ended or thrown, so it must not be closed. */
  private hasEnded = false;
  private filling: Batch | undefined;

  constructor(input: Input, sink: Sink) {
    this.input = input;
    this.sink = sink;
    this.isAsync = (input as AsyncIterable<unknown>)[Symbol.asyncIterator] != null;
    this.iterator = this.isAsync
      ? openAsync(input as AsyncIterable<unknown>)
      : (input as Iterable<unknown>)[Symbol.iterator]();
    this.controller = input instanceof Chan || input instanceof Ticker ? new AbortController() : undefined;
    if (this.controller !== undefined) ownSignals.add(this.controller.signal);
  }

  /** Starts up to `most` items, now or later. */
  pull(most: number): void {
    if (this.isAsync) {
      this.pullLater(most);
      return;
    }
    try {
      this.pullNow(most);
    } catch (error) {
      this.fail(error);
    }
  }

  private pullNow(most: number): void {
    const deadline = now() + BATCH_MS;
    for (let count = 1; count <= most; count++) {
      this.hasEnded = true;
      if (!this.accept(this.iterator.next(), most)) break;
      // The clock is read after 1, 2, 4, … items.
      if ((count & (count - 1)) === 0 && now() > deadline) break;
    }
    this.flush();
  }

  /** Items that come in one turn of the event loop go together. None waits for a later one. */
  private async pullLater(most: number): Promise<void> {
    this.isPulling = true;
    const deadline = now() + BATCH_MS;
    let flush: NodeJS.Immediate | undefined;
    try {
      const options = this.controller && { signal: this.controller.signal };
      for (let count = 0; count < most && !this.isOver && (count === 0 || now() < deadline); count++) {
        this.hasEnded = true;
        const step = await (options ? this.iterator.next(options) : this.iterator.next());
        if (!this.accept(step, most - count)) break;
        if (this.filling?.count === 1) flush = setImmediate(() => this.flush());
      }
      this.flush();
    } catch (error) {
      this.fail(error);
    }
    clearImmediate(flush);
    this.isPulling = false;
    this.sink.pump();
  }

  private accept(step: unknown, room: number): boolean {
    const { done, value } = checkResult(step);
    this.hasEnded = Boolean(done);
    if (done) this.isOver = true;
    if (this.isOver) return false;
    this.filling ??= new Batch(this.pulled, room);
    this.filling.push(value);
    this.pulled++;
    return true;
  }

  private flush(): void {
    const batch = this.filling;
    this.filling = undefined;
    if (batch?.count === 0) batch.free();
    else if (batch !== undefined) this.sink.start(batch);
  }

  private fail(error: unknown): void {
    this.flush();
    if (!this.isOver) this.sink.fail(this.pulled, error);
    this.isOver = true;
  }

  /** Pulls no more. */
  halt(): void {
    this.isOver = true;
    this.controller?.abort();
  }

  /** After `halt`. */
  async close(): Promise<void> {
    // Only an input that really waits is left to close by itself.
    if (this.isPulling) await new Promise((resolve) => setImmediate(resolve));
    if (this.isPulling || !this.hasEnded) await closeInput(this.input, this.iterator, this.isPulling);
  }
}

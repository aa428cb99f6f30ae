/** A Task that is a real promise: for main and native callbacks, which await nearly every one natively. */
import { releaseLinks } from "../linker/holds.ts";
import type { SourceUnit } from "../linker/source-unit.ts";
import { words } from "../memory/arena.ts";
import { G, Outcome } from "../memory/layout.ts";
import { type Listener, removeListener } from "../scheduler/listeners.ts";
import { Canceller } from "./canceller.ts";
import { unsettled } from "./promises.ts";
import { freeRecord, readOutcome } from "./records.ts";

function ignore(): void {}

/** `await` and `then` both ask a promise for its constructor, which is how we learn that somebody waits. */
class TaskPromise extends Promise<unknown> {
  readonly #listener: TaskListener;

  constructor(listener: TaskListener) {
    super((resolve, reject) => listener.bind(resolve, reject));
    this.#listener = listener;
  }

  cancel(reason?: unknown): void {
    this.#listener.cancel(reason);
  }

  static {
    Object.defineProperty(TaskPromise.prototype, "constructor", {
      get(this: object): PromiseConstructor {
        if (#listener in this) this.#listener.noteAwaited();
        return Promise;
      },
    });
  }
}

export class TaskListener implements Listener {
  declare readonly promise: TaskPromise;
  /** Called when it ends. */
  declare onEnd: (() => void) | undefined;
  /** 0 once it has ended. */
  declare g: number;
  /** Main keeps the module-level data of these read-only meanwhile. */
  declare private readonly linked: readonly SourceUnit[];
  declare private isAwaited: boolean;
  declare private canceller: Canceller | undefined;
  declare private resolve: (value: unknown) => void;
  declare private reject: (error: unknown) => void;

  constructor(g: number, linked: readonly SourceUnit[]) {
    this.g = g;
    this.linked = linked;
    this.isAwaited = false;
    this.canceller = undefined;
    this.onEnd = undefined;
    this.promise = new TaskPromise(this);
    unsettled.count++;
  }

  bind(resolve: (value: unknown) => void, reject: (error: unknown) => void): void {
    this.resolve = resolve;
    this.reject = reject;
  }

  noteAwaited(): void {
    if (this.isAwaited || this.g === 0) return;
    this.isAwaited = true;
    unsettled.awaited++;
  }

  cancel(reason: unknown): void {
    if (this.g !== 0) this.canceller ??= new Canceller(this.g, reason);
  }

  wake(g: number): void {
    this.g = 0;
    unsettled.count--;
    if (this.isAwaited) unsettled.awaited--;
    removeListener(words[g + G.Listener]);
    releaseLinks(this.linked);
    this.canceller?.stop();
    this.onEnd?.();
    try {
      this.resolve(readOutcome(g));
    } catch (error) {
      const wasCancelled = words[g + G.Outcome] === Outcome.Cancelled;
      if (wasCancelled) this.promise.catch(ignore);
      this.reject(wasCancelled && this.canceller ? this.canceller.reason : error);
    }
    freeRecord(g);
  }
}

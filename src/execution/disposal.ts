/** What `using` and `await using` are lowered to. The lowered code calls `d` in a `finally`, and fixes these names. */

import { onMain } from "../memory/arena.ts";
import { enterFinally, enterTry, leaveFinally } from "./cancellation.ts";
import { ownContinuations } from "./owner.ts";

const NO_ERROR = Symbol("no error");

interface Resource {
  value: unknown;
  dispose: () => unknown;
  isAsync: boolean;
}

function suppress(error: unknown, suppressed: unknown): unknown {
  const message = "An error was suppressed during disposal";
  if ("SuppressedError" in globalThis) return new SuppressedError(error, suppressed, message);
  return Object.assign(new Error(message), { name: "SuppressedError", error, suppressed });
}

export class Disposals {
  /** The error with which the block ended. */
  e: unknown = NO_ERROR;
  private readonly resources: Resource[] = [];

  /** `using`. */
  u<T>(value: T): T {
    if (value != null) this.add(value, (value as Partial<Disposable>)[Symbol.dispose], false);
    return value;
  }

  /** `await using`. */
  a<T>(value: T): T {
    const dispose = (value as Partial<AsyncDisposable> | undefined)?.[Symbol.asyncDispose];
    if (dispose == null) return this.u(value);
    this.add(value, dispose, true);
    return value;
  }

  /** Disposes of everything, last first. @returns A promise, if there is something to wait for. */
  d(): Promise<void> | undefined {
    for (let resource = this.resources.pop(); resource !== undefined; resource = this.resources.pop()) {
      if (resource.isAsync) return this.finish(resource);
      try {
        resource.dispose.call(resource.value);
      } catch (error) {
        this.fail(error);
      }
    }
    if (this.e !== NO_ERROR) throw this.e;
    return undefined;
  }

  /** The disposer continues in native code, which the mask of the `finally` around `d` does not cover. */
  private async finish({ value, dispose }: Resource): Promise<void> {
    if (!onMain) ownContinuations();
    const owner = enterTry();
    enterFinally(owner);
    try {
      await dispose.call(value);
    } catch (error) {
      this.fail(error);
    }
    try {
      const rest = this.d();
      if (rest !== undefined) await rest;
    } finally {
      leaveFinally(owner);
    }
  }

  private add(value: unknown, dispose: unknown, isAsync: boolean): void {
    if (Object(value) !== value) throw new TypeError("An object is expected with `using` declarations");
    if (typeof dispose !== "function") throw new TypeError("The object of a `using` declaration is not disposable");
    this.resources.push({ value, dispose: dispose as () => unknown, isAsync });
  }

  private fail(error: unknown): void {
    this.e = this.e === NO_ERROR ? error : suppress(error, this.e);
  }
}

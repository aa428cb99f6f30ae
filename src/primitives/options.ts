/** The options that `go.with`, `group` and `parallel` share. */
import { badArgument, checkDuration } from "../arguments.ts";
import { checkSignal, onAbort } from "../execution/abort.ts";
import { BodyScope } from "../execution/body-scope.ts";
import { countLiveSignal, inheritedSignal } from "../execution/cancellation.ts";
import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import type { Options } from "../types.ts";
import { callAt } from "./time.ts";

export function checkOptions<T extends Options>(caller: string, options: T, more: string[] = []): T {
  if (typeof options !== "object" || options === null)
    throw badArgument(`${caller} takes an object of options`, options);
  const known = ["signal", "timeout", "name", ...more];
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) throw badArgument(`${caller} takes the options ${known.join(", ")}`, unknown);
  checkSignal(options.signal);
  if (options.timeout !== undefined) checkDuration("`timeout`", options.timeout);
  if (options.name !== undefined && typeof options.name !== "string")
    throw badArgument("`name` must be a string", options.name);
  return options;
}

export function checkFunction(caller: string, fn: unknown): void {
  if (typeof fn !== "function") throw badArgument(`${caller} takes a function`, fn);
}

export function checkLimit(limit: number | undefined): void {
  if (limit === undefined || limit === Number.POSITIVE_INFINITY || (Number.isInteger(limit) && limit > 0)) return;
  throw badArgument("`limit` must be a whole number, 1 or more", limit);
}

/** Calls `cancel` if the signal aborts or the time runs out. @returns A function to call once, when it is all over. */
export function watchOptions(options: Options, what: string, cancel: (reason: unknown) => void): () => void {
  const { signal, timeout, name } = options;
  const stops: (() => void)[] = [];
  if (signal?.aborted) cancel(signal.reason);
  else if (signal) {
    countLiveSignal(signal, 1);
    stops.push(onAbort(signal, cancel), () => countLiveSignal(signal, -1));
  }
  if (timeout !== undefined) {
    const message = `The ${what} ${name === undefined ? "" : `"${name}" `}did not end within ${timeout} ms`;
    stops.push(callAt(now() + timeout, () => cancel(new DOMException(message, "TimeoutError"))));
  }
  words[self + Thread.LoopBusy] = 1;
  return () => {
    for (const stop of stops) stop();
  };
}

/** The same, and also if the calling goroutine is cancelled, or the group whose body this is in fails. */
export function watchCaller(options: Options, what: string, cancel: (reason: unknown) => void): () => void {
  const stops = [watchOptions(options, what, cancel), watchOptions({ signal: inheritedSignal() }, what, cancel)];
  const stopWatchingBody = BodyScope.current()?.watch((reason) => cancel(reason));
  return () => {
    stopWatchingBody?.();
    for (const stop of stops) stop();
  };
}

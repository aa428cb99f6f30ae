/** `parallel`: what the user iterates. Nothing starts before the first result is asked for. */
import { badArgument } from "../../arguments.ts";
import type { ParallelOptions } from "../../types.ts";
import type { AnyFunction } from "../../values/code.ts";
import { refuseAwait } from "../not-awaitable.ts";
import { checkFunction, checkLimit, checkOptions } from "../options.ts";
import { type Input, markInterruptible } from "./input.ts";
import { type Results, Run } from "./run.ts";

async function* valuesOf(start: () => Run): AsyncGenerator<unknown, void> {
  const run = start();
  let hasFailed = false;
  try {
    for (let results = await run.next(); results !== undefined; results = await run.next()) {
      for (const value of results.values) {
        if (run.abort !== undefined) throw run.abort.reason;
        yield value;
      }
      if (results.failure !== undefined) throw results.failure.error;
    }
  } catch (error) {
    hasFailed = true;
    throw error;
  } finally {
    await run.close(hasFailed);
  }
}

class Parallel {
  readonly #start: (isOrdered: boolean) => Run;
  readonly #isOrdered: boolean;

  constructor(input: Input, fn: AnyFunction, options: ParallelOptions) {
    this.#start = (isOrdered) => new Run(input, fn, options, isOrdered);
    this.#isOrdered = options.ordered ?? true;
  }

  [Symbol.asyncIterator](): AsyncGenerator<unknown, void> {
    let run: Run | undefined;
    const values = valuesOf(() => {
      run = this.#start(this.#isOrdered);
      return run;
    });
    const finish = values.return.bind(values);
    values.return = (value): Promise<IteratorResult<unknown, void>> => {
      run?.cancel();
      return finish(value);
    };
    return markInterruptible(values);
  }

  /** Results are taken as they come, so a slow item holds up no others, and an error ends it at once. */
  async toArray(): Promise<unknown[]> {
    const run = this.#start(false);
    const parts: Results[] = [];
    let hasFailed = false;
    try {
      for (let results = await run.next(); results !== undefined; results = await run.next()) {
        if (results.failure !== undefined) throw results.failure.error;
        parts.push(results);
      }
    } catch (error) {
      hasFailed = true;
      throw error;
    } finally {
      await run.close(hasFailed);
    }
    if (this.#isOrdered) parts.sort((a, b) => a.first - b.first);
    return joined(parts);
  }
}

refuseAwait(Parallel, "parallel() does nothing until it is consumed. Call .toArray() on it, or use `for await`.");

/** Several times quicker than `flatMap`. */
function joined(parts: Results[]): unknown[] {
  const all: unknown[] = [];
  for (const { values } of parts) all.push(...values);
  return all;
}

export function parallel(input: Input, fn: AnyFunction, options: ParallelOptions = {}): Parallel {
  const methods = Object(input);
  if (typeof (methods[Symbol.asyncIterator] ?? methods[Symbol.iterator]) !== "function")
    throw badArgument("parallel() takes an iterable or an async iterable", input);
  checkFunction("parallel()", fn);
  checkLimit(checkOptions("parallel()", options, ["limit", "ordered"]).limit);
  if (options.ordered !== undefined && typeof options.ordered !== "boolean")
    throw badArgument("`ordered` must be true or false", options.ordered);
  return new Parallel(input, fn, { ...options });
}

/** Opens and closes the input of a `parallel`. It reads ahead, so the end often comes while a `next` is pending. */
import { Readable } from "node:stream";

export type Input = Iterable<unknown> | AsyncIterable<unknown>;
export type InputIterator = Iterator<unknown> | AsyncIterator<unknown>;

const interruptible = new WeakSet<object>();

/** For an iterator whose `return` ends a pending `next`. A generator's waits behind it. */
export function markInterruptible<T extends AsyncIterator<unknown>>(iterator: T): T {
  interruptible.add(iterator);
  return iterator;
}

/** The stream's own iterator is not interruptible. */
function iterateWebStream(stream: ReadableStream): AsyncIterator<unknown> {
  const reader = stream.getReader();
  return markInterruptible({
    async next(): Promise<IteratorResult<unknown>> {
      let step: IteratorResult<unknown> | undefined;
      try {
        step = (await reader.read()) as IteratorResult<unknown>;
        return step;
      } finally {
        if (step?.done !== false) reader.releaseLock();
      }
    },
    async return(): Promise<IteratorResult<unknown>> {
      const cancelled = reader.cancel();
      reader.releaseLock();
      return { done: true, value: await cancelled };
    },
  });
}

export function openAsync(input: AsyncIterable<unknown>): AsyncIterator<unknown> {
  // The global class loads a module when it is first read.
  const isWebStream = Reflect.get(input, Symbol.toStringTag) === "ReadableStream";
  return isWebStream ? iterateWebStream(input as ReadableStream) : input[Symbol.asyncIterator]();
}

/** Destroying a server's request would cut off the response too. It ends with that. */
function isDestroyable(input: Input): input is Readable {
  return input instanceof Readable && typeof Reflect.get(input, "method") !== "string";
}

/**
 * For while a `next` is pending. That may never end, so a `return` that waits for it is not awaited.
 * An error now would be about an item that nobody asked for.
 */
export async function interruptInput(input: Input, iterator: InputIterator): Promise<void> {
  const closing = Promise.resolve(iterator.return?.()).catch(() => {});
  if (isDestroyable(input)) input.destroy();
  if (interruptible.has(iterator)) await closing;
}

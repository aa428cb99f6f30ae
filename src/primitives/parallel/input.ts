/** Opens and closes the input of a `parallel`. It reads ahead, so the end often comes while a `next` is pending. */
import { Readable } from "node:stream";
import { clearTimeout, setTimeout } from "../../timers.ts";

export type Input = Iterable<unknown> | AsyncIterable<unknown>;
export type InputIterator = Iterator<unknown> | AsyncIterator<unknown>;

const interruptible = new WeakSet<object>();

/** For an iterator whose `return` ends a pending `next`. A generator's waits behind it. */
export function markInterruptible<T extends AsyncIterator<unknown>>(iterator: T): T {
  interruptible.add(iterator);
  return iterator;
}

/** Cancelling a branch of a tee ends only when the other branch does, and nothing tells a branch from a slow source. */
const LONGEST_CANCEL_MS = 1000;

function cancelled(reader: ReadableStreamDefaultReader): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, LONGEST_CANCEL_MS);
    reader
      .cancel()
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
    reader.releaseLock();
  });
}

/** The stream's own iterator would cancel it only after a pending read. */
function iterateWebStream(stream: ReadableStream): AsyncIterator<unknown> {
  const reader = stream.getReader();
  return {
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
      return { done: true, value: await cancelled(reader) };
    },
  };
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

export async function closeInput(input: Input, iterator: InputIterator, isPulling: boolean): Promise<void> {
  // A stream's iterator does this only between two items.
  if (isDestroyable(input)) input.on("error", () => {}).destroy();
  const closing = Promise.resolve(iterator.return?.());
  if (!isPulling) return void (await closing);
  // An error now would be about an item that nobody asked for, and the pending `next` may never end.
  const closed = closing.catch(() => {});
  if (interruptible.has(iterator)) await closed;
}

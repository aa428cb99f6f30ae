/** The iteration protocols, in the steps that compiled loops take. */
import { Contact, contact } from "../linker/contact.ts";
import { Handle } from "../values/handles.ts";

export const END: unique symbol = Symbol("gosched.end");
/** A handle's method that returns its next value, END or SUSPENDED. The loop's state is then the handle alone. */
export const STEP: unique symbol = Symbol("gosched.step");

const arrayValues = Array.prototype[Symbol.iterator];
const typedArrayValues = Uint8Array.prototype[Symbol.iterator];

function open(source: unknown, method: unknown, text: string, kind: string): Iterator<unknown> {
  if (typeof method !== "function") throw new TypeError(`${text} is not ${kind}`);
  const iterator = method.call(source);
  if (Object(iterator) !== iterator) throw new TypeError("Result of the Symbol.iterator method is not an object");
  return iterator;
}

/** @returns Null for an array, which the loop then walks by index. */
export function iterate(source: Iterable<unknown>, text: string): Iterator<unknown> | null {
  const method = source?.[Symbol.iterator];
  const isArray =
    method === arrayValues ? Array.isArray(source) : method === typedArrayValues && ArrayBuffer.isView(source);
  return isArray ? null : open(source, method, text, "iterable");
}

export function checkResult(result: unknown): IteratorResult<unknown> {
  if ((typeof result !== "object" && typeof result !== "function") || result === null)
    throw new TypeError(`Iterator result ${String(result)} is not an object`);
  return result as IteratorResult<unknown>;
}

export function closeIterator(iterator: Iterator<unknown>, quietly: boolean): void {
  try {
    const close = iterator.return;
    if (close != null) checkResult(close.call(iterator));
  } catch (error) {
    if (!quietly) throw error;
  }
}

interface AsyncLoop {
  iterator: Iterator<unknown>;
  next: () => unknown;
  isSync: boolean;
}

type Steppable = Handle & { [STEP](): unknown };

export function iterateAsync(source: AsyncIterable<unknown> & Iterable<unknown>, text: string): AsyncLoop | Steppable {
  if (source instanceof Handle) return source as unknown as Steppable;
  const method = source?.[Symbol.asyncIterator];
  const iterator = open(source, method ?? source?.[Symbol.iterator], text, "async iterable");
  return { iterator, next: iterator.next, isSync: method == null };
}

/** `instanceof` would walk the prototype chain at each step. */
function isSteppable(loop: AsyncLoop | Steppable): loop is Steppable {
  return (loop as Steppable)[STEP] !== undefined;
}

/** The loop awaits what this returns, and passes that to `valueOfStep`. */
export function stepAsync(loop: AsyncLoop | Steppable): unknown {
  return isSteppable(loop) ? loop[STEP]() : stepIterator(loop);
}

function stepIterator(loop: AsyncLoop): unknown {
  const step = (): unknown => loop.next.call(loop.iterator);
  return loop.isSync ? settleValue(step) : step();
}

/**
 * What `for await` makes of a synchronous iterator's result: its value, or END. The language spends a promise on
 * that, which only an entangled goroutine's other microtasks can notice.
 */
function settleValue(step: () => unknown): unknown {
  try {
    const { done, value } = checkResult(step());
    if (contact.level !== Contact.Entangled) return done ? END : value;
    return Promise.resolve(value).then((settled) => (done ? END : settled));
  } catch (error) {
    return Promise.reject(error);
  }
}

export function valueOfStep(loop: AsyncLoop | Steppable, step: unknown): unknown {
  if (isSteppable(loop) || loop.isSync) return step;
  const result = checkResult(step);
  return result.done ? END : result.value;
}

/** Unless this returns END, the loop awaits it, and expects an object. */
export function closeAsync(loop: AsyncLoop | Steppable): unknown {
  if (loop instanceof Handle) return END;
  const { iterator, isSync } = loop;
  const close = iterator.return;
  if (close == null) return isSync ? {} : END;
  if (!isSync) return close.call(iterator);
  return Promise.resolve(checkResult(close.call(iterator)).value).then(() => ({}));
}

export const toObject: (value: unknown) => object = Object;

/** A proxy can list a key for which it has no `has` trap. */
export function hasKey(source: object, key: string): boolean {
  return Object.hasOwn(source, key) || key in source;
}

export function keysOf(source: unknown): string[] {
  const keys: string[] = [];
  for (const key in source as object) keys.push(key);
  return keys;
}

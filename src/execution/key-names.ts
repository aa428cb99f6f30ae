/** Computed keys. A tag comes between such a key and its function, so the engine no longer names one after the other. */

/** Only the making of the function lies between its two uses. */
let lastKey: unknown;

/** Converts an object as a literal would, which can run its code. */
export function toKey(key: unknown): unknown {
  const isObject = typeof key === "object" || typeof key === "function";
  return isObject ? Reflect.ownKeys({ [key as unknown as string]: 0 })[0] : key;
}

export function noteKey(key: unknown): unknown {
  lastKey = toKey(key);
  return lastKey;
}

function nameFor(key: unknown): string {
  if (typeof key !== "symbol") return String(key);
  return key.description === undefined ? "" : `[${key.description}]`;
}

export function nameAfterKey(fn: { name: string }): object {
  const value = nameFor(lastKey);
  // Renaming is slow, and under a key such as `[Symbol.iterator]` the label is right already.
  return fn.name === value ? fn : Object.defineProperty(fn, "name", { value });
}

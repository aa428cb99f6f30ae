/** Finds the module-level objects that keep their identity when they are sent: empty ones, and frozen ones. */
import { privateLayoutFor } from "../values/private-state.ts";

const constants = new WeakSet<object>();
const unlisted: (() => (() => unknown)[])[] = [];
/** Readers of module-level variables that have had no value so far. */
let unread: (() => unknown)[] = [];

function isEmpty(value: object): boolean {
  // The prototype comes first, because even starting to enumerate a large array lists all its indexes.
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null) return false;
  for (const _key in value) return false;
  return true;
}

export function looksConstant(value: object): boolean {
  return (Object.isFrozen(value) && privateLayoutFor(value) === undefined) || isEmpty(value);
}

/** Runs no getters, except an array's: it may be long. */
function valuesIn(object: object): unknown[] {
  if (Array.isArray(object)) return object;
  return Reflect.ownKeys(object).map((key) => Object.getOwnPropertyDescriptor(object, key)?.value);
}

/** For the value of a module-level variable. What a frozen object holds is as constant as the object. */
export function noteConstants(root: unknown): void {
  if (typeof root !== "object" || root === null || !looksConstant(root)) return;
  const found: object[] = [root];
  for (const object of found) {
    if (constants.has(object)) continue;
    constants.add(object);
    for (const value of valuesIn(object)) {
      if (typeof value === "object" && value !== null && Object.isFrozen(value)) found.push(value);
    }
  }
}

export function noteReaders(list: () => (() => unknown)[]): void {
  unlisted.push(list);
}

/** A constant can be sent before any goroutine that reads it has started, so publishing alone would find it too late. */
export function findNewConstants(): void {
  unread = [...unread, ...unlisted.splice(0).flatMap((list) => list())].filter((read) => {
    try {
      const value = read();
      noteConstants(value);
      if (typeof value === "function")
        valuesIn(value)
          .filter((member) => member !== value.prototype)
          .forEach(noteConstants);
      return value === undefined;
    } catch {
      // Its declaration has not run yet.
      return true;
    }
  });
}

export function isConstant(value: object): boolean {
  return constants.has(value) && looksConstant(value);
}

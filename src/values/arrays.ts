/** What an array holds, found without listing its indexes. */
import { inspect } from "node:util";
import { Refusal } from "./refusal.ts";
import { isWorthJoining } from "./strings.ts";
import { isInteger, Wire } from "./wire.ts";

/** Beyond this length, `inspect` is quicker than counting. */
const MAX_COUNTED = 128;
/** Naming a property means listing every index before it. */
const MAX_LISTED = 2 ** 20;
const { at } = Array.prototype;
const NO_ELEMENTS = { maxArrayLength: 0, depth: 0, customInspect: false, showHidden: false, colors: false };

/** For an array or a typed array with no holes. Only `inspect` can list an array's keys without its indexes. */
function hasNamedKeys(array: ArrayLike<unknown>): boolean {
  if (array.length <= MAX_COUNTED) return Object.values(array).length !== array.length;
  return inspect(array, NO_ELEMENTS).includes("more items,");
}

/** A loop that sees both numeric arrays and others makes V8 box the program's numbers, so each kind has its own. */
function kindOfNumbers(array: unknown[]): Wire | undefined {
  let kind = Wire.Integers;
  for (let i = 0; i < array.length; i++) {
    const element = array[i];
    if (typeof element !== "number") return undefined;
    if (!isInteger(element)) kind = Wire.Floats;
  }
  return kind;
}

function kindOfOthers(array: unknown[]): Wire {
  if (isWorthJoining(array)) return Wire.Strings;
  for (let i = 0; i < array.length; i++) if (array[i] === undefined && !(i in array)) return Wire.SparseArray;
  return Wire.Array;
}

export function kindOfArray(array: unknown[]): Wire {
  const looksNumeric = typeof at.call(array, 0) === "number" && typeof at.call(array, -1) === "number";
  const kind = (looksNumeric ? kindOfNumbers(array) : undefined) ?? kindOfOthers(array);
  return kind === Wire.SparseArray || hasNamedKeys(array) ? Wire.SparseArray : kind;
}

export function namedKeysOfView(view: ArrayBufferView): string[] {
  if (!("BYTES_PER_ELEMENT" in view)) return Object.keys(view);
  const array = view as Uint8Array;
  if (!hasNamedKeys(array)) return [];
  if (array.length <= MAX_LISTED) return Object.keys(array).slice(array.length);
  throw new Refusal(
    view,
    `a typed array of more than ${MAX_LISTED} elements that also has named properties`,
    "Put the array and those properties in an object.",
  );
}

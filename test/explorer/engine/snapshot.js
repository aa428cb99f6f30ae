/** Puts one thread's modules back as they were, which is far quicker than evaluating them again. */
import { compileFunction } from "node:vm";

function restoreArray(array, saved) {
  if (array.length !== saved.length) array.length = saved.length;
  for (let i = 0; i < saved.length; i++) if (array[i] !== saved[i]) array[i] = saved[i];
}

function restoreCollection(collection, entries) {
  const isMap = collection instanceof Map;
  const isKept = (entry) => (isMap ? collection.get(entry[0]) === entry[1] : collection.has(entry[0]));
  if (collection.size === entries.length && entries.every(isKept)) return;
  collection.clear();
  for (const [key, value] of entries) isMap ? collection.set(key, value) : collection.add(key);
}

/**
 * Saves the top-level variables and all that they reach, except through closures and private fields. The search checks
 * that each run repeats the one that it branches from, so state that is missed shows.
 * @returns A function that restores it all. It is compiled, since a loop over the keys took most of each run's time.
 */
export function snapshot(variables, leftAlone) {
  const skipped = new Set([globalThis, process, ...leftAlone]);
  const constants = [];
  const name = (value) => `$[${constants.push(value) - 1}]`;
  const statements = [`${name(variables)}.set(${name(variables.get())})`];
  const reached = new Set(variables.get());
  for (const value of reached) {
    if (typeof value !== "object" || value === null || skipped.has(value)) continue;
    if (ArrayBuffer.isView(value)) {
      if (!skipped.has(value.buffer)) statements.push(`${name(value)}.set(${name(value.slice())})`);
    } else if (Array.isArray(value)) {
      statements.push(`restoreArray(${name(value)}, ${name(value.slice())})`);
      for (const element of value) reached.add(element);
    } else if (value instanceof Map || value instanceof Set) {
      statements.push(`restoreCollection(${name(value)}, ${name([...value.entries()])})`);
      for (const part of [...value.entries()].flat()) reached.add(part);
    } else {
      for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(value))) {
        const [place, saved] = [`${name(value)}[${JSON.stringify(key)}]`, name(field.value)];
        if (field.writable) statements.push(`if (${place} !== ${saved}) ${place} = ${saved}`);
        reached.add(field.value);
      }
    }
  }
  const restore = compileFunction(statements.join(";\n"), ["$", "restoreArray", "restoreCollection"]);
  return () => restore(constants, restoreArray, restoreCollection);
}

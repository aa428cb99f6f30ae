// What goroutines did, in shared memory. Module-level views are not locals, so using these pins nobody.
import { shared, sleep, stats } from "gosched";

const entries = shared(Int32Array, 4096);
const flags = shared(Int32Array, 16);

export function note(value) {
  entries[Atomics.add(entries, 0, 1) + 1] = value;
}

export function noted() {
  return Atomics.load(entries, 0);
}

export function raise(flag) {
  Atomics.add(flags, flag, 1);
}

export function raised(flag) {
  return Atomics.load(flags, flag);
}

export async function until(isDone) {
  while (!isDone()) await sleep(1);
}

/** For main: everything noted, once every goroutine has ended. */
export async function notes() {
  await until(() => stats().goroutines === 0);
  return [...entries.subarray(1, noted() + 1)];
}

/** Tells threads apart without a package, which would tie the caller to its thread. */
export function threadMark() {
  globalThis.threadMark ??= Math.random();
  return globalThis.threadMark;
}

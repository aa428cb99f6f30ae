/** V8 does not see shared memory, so its growth has to ask for the collections that release handles. */
import { add, exchange } from "./atomics.ts";
import { Root } from "./layout.ts";

const KIB_PER_COLLECTION = 128 * 1024;

export function notePressure(bytes: number): void {
  const kib = Math.ceil(bytes / 1024);
  if (add(Root.Pressure, kib) + kib < KIB_PER_COLLECTION) return;
  exchange(Root.Pressure, 0);
  add(Root.CollectionEpoch, 1);
}

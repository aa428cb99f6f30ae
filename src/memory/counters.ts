import { floats, thisThread } from "./arena.ts";
import { type Thread, threadRecord } from "./layout.ts";

/** This thread's record. */
export const self: number = threadRecord(thisThread);

export type Total =
  Thread.Dispatches | Thread.Steals | Thread.Migrations | Thread.Preemptions | Thread.Handoffs | Thread.BytesCopied;

/** Each thread keeps its own totals, so counting needs no atomic. */
export function count(total: Total, amount: number): void {
  floats[(self + total) >> 1] += amount;
}

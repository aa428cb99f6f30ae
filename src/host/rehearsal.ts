/**
 * V8 optimises for the values that it has seen, and throws the result away at the first new kind. Slots are inlined
 * all over the scheduler, so the first fraction in a program would cost every thread a tenth of a second of compiling.
 * Showing it each kind in advance takes microseconds.
 */
import { allocate, free } from "../memory/allocator.ts";
import { emptySlot, overwriteCheaply, SLOT_SIZE, takeSlot, writeSlot } from "../values/slots.ts";

/** V8 starts to record what a function sees only after a few calls. */
const ROUNDS = 8;

export function rehearseSlots(): void {
  const slot = allocate(SLOT_SIZE);
  emptySlot(slot);
  for (let round = 0; round < ROUNDS; round++) {
    for (const value of [0, 1, 0.5, Number.NaN, undefined, null, true]) {
      overwriteCheaply(slot, value);
      writeSlot(slot, value, "");
      takeSlot(slot);
    }
  }
  free(slot, SLOT_SIZE);
}

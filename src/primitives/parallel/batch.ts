/**
 * Consecutive items of a `parallel`, in shared memory. Each is copied into a slot of its own as it is pulled, so
 * batching cannot be seen in the results. A goroutine replaces items by their results, and may stop before the end.
 */
import { allocate, free } from "../../memory/allocator.ts";
import { floats, words } from "../../memory/arena.ts";
import { clearSlot, emptySlot, moveSlot, SLOT_SIZE, takeSlot, writeSlot } from "../../values/slots.ts";

export const enum Field {
  /** f64: the index of its first item in the input. The caller, before the goroutine starts. */
  First = 0,
  Count = 2,
  /** The goroutine writes the rest. How many slots hold results. */
  Done = 3,
  /** f64: how long they took. */
  Milliseconds = 4,
  /** Whether an item has waited for something. */
  HasWaited = 6,
  Slots = 8,
}

export function slotAt(block: number, position: number): number {
  return block + Field.Slots + position * SLOT_SIZE;
}

/** The caller's side. */
export class Batch {
  readonly block: number;
  readonly first: number;
  private readonly capacity: number;
  count = 0;
  /** How many slots have been emptied, from the start. */
  private taken = 0;

  constructor(first: number, capacity: number) {
    this.block = allocate(slotAt(0, capacity));
    this.first = first;
    this.capacity = capacity;
  }

  get isFull(): boolean {
    return this.count === this.capacity;
  }

  /** The index in the input of the first item that is left. */
  get next(): number {
    return this.first + this.taken;
  }

  get left(): number {
    return this.count - this.taken;
  }

  push(item: unknown): void {
    writeSlot(slotAt(this.block, this.count), item, "an item of parallel()");
    this.count++;
  }

  /** @returns The block, for a goroutine. */
  seal(): number {
    const { block } = this;
    floats[(block + Field.First) >> 1] = this.first;
    words[block + Field.Count] = this.count;
    words[block + Field.Done] = 0;
    words[block + Field.HasWaited] = 0;
    return block;
  }

  /** This and the rest are for when its goroutine has ended. */
  takeResults(results: unknown[]): void {
    const { block } = this;
    for (const done = words[block + Field.Done]; this.taken < done; )
      results.push(takeSlot(slotAt(block, this.taken++)));
  }

  /** Infinite if items wait, since those must not queue behind one another. */
  get millisecondsEach(): number {
    if (words[this.block + Field.HasWaited] !== 0) return Number.POSITIVE_INFINITY;
    return floats[(this.block + Field.Milliseconds) >> 1] / words[this.block + Field.Done];
  }

  /** Moves up to `most` of the items that are left into a batch of their own. */
  split(most: number): Batch {
    const part = new Batch(this.next, Math.min(most, this.left));
    while (!part.isFull) {
      const slot = slotAt(this.block, this.taken++);
      moveSlot(slot, slotAt(part.block, part.count++));
      emptySlot(slot);
    }
    return part;
  }

  free(): void {
    for (let position = this.taken; position < this.count; position++) clearSlot(slotAt(this.block, position));
    free(this.block, slotAt(0, this.capacity));
  }
}

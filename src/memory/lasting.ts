/**
 * Short lists of words that are never freed, since messages and goroutines name them by address. They are chained to the
 * thread's record, so that the next thread with its number uses them again.
 */
import { allocate } from "./allocator.ts";
import { words } from "./arena.ts";
import { self } from "./counters.ts";
import type { Thread } from "./layout.ts";

const MAX_COPIES = 1024;

/** Before each copy. */
const enum Header {
  Next = -2,
  Length = -1,
  Size = 2,
}

export function readLasting(address: number): Int32Array {
  return words.subarray(address, address + words[address + Header.Length]);
}

export class LastingCopies {
  private readonly head: number;
  private readonly addresses = new Map<string, number>();

  constructor(field: Thread.LastingShapes | Thread.LastingKeys) {
    this.head = self + field;
    for (let copy = words[this.head]; copy !== 0; copy = words[copy + Header.Next])
      this.addresses.set(readLasting(copy).join(), copy);
  }

  /** @returns 0 if there are too many. */
  addressOf(content: number[]): number {
    const key = content.join();
    let copy = this.addresses.get(key);
    if (copy !== undefined || this.addresses.size === MAX_COPIES) return copy ?? 0;
    copy = allocate(Header.Size + content.length) + Header.Size;
    words[copy + Header.Next] = words[this.head];
    words[copy + Header.Length] = content.length;
    words.set(content, copy);
    words[this.head] = copy;
    this.addresses.set(key, copy);
    return copy;
  }
}

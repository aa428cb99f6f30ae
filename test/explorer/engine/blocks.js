/** Which of the allocator's blocks are in use. */
import { ARENA_WORDS } from "./limits.js";

export class Blocks {
  /** At each block that is in use, its size. */
  sizes = new Uint8Array(ARENA_WORDS / 4);
  /** Set throughout a freed block, unless it belongs to a pool, whose blocks may be read after that. */
  forbidden = new Uint8Array(ARENA_WORDS / 4);
  count = 0;

  isInUse(block) {
    return this.sizes[block >> 2] !== 0;
  }

  isForbidden(word) {
    return this.forbidden[word >> 2] !== 0;
  }

  add(block, size) {
    this.sizes[block >> 2] = size;
    this.forbidden.fill(0, block >> 2, (block + size) >> 2);
    this.count++;
  }

  remove(block, size, isPool) {
    this.sizes[block >> 2] = 0;
    if (!isPool) this.forbidden.fill(1, block >> 2, (block + size) >> 2);
    this.count--;
  }

  copyFrom({ sizes, forbidden, count }) {
    this.sizes.set(sizes);
    this.forbidden.set(forbidden);
    this.count = count;
    return this;
  }
}

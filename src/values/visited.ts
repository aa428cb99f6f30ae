/** The objects that an encoder has met, in order. Most messages have a few, and then this allocates nothing. */
import type { Wire } from "./wire.ts";

/** Up to this many, a search beats a hash table. */
const MAX_SEARCHED = 24;

export class Visited {
  count = 0;
  objects: (object | undefined)[] = [];
  kinds: Wire[] = [];
  /** For a record, what was read from it for its shell. */
  fields: (unknown[] | undefined)[] = [];
  /** For each object, the index of the one that first mentioned it. */
  private parents: number[] = [];
  /** One Map holds only 2^24 entries. */
  private indexes: Map<object, number>[] | undefined = undefined;

  add(object: object, kind: Wire, parent: number, fields: unknown[] | undefined): void {
    const index = this.count++;
    this.objects[index] = object;
    this.kinds[index] = kind;
    this.parents[index] = parent;
    this.fields[index] = fields;
    if (index >= MAX_SEARCHED) this.hash(object, index);
  }

  private hash(object: object, index: number): void {
    if (this.indexes === undefined) {
      this.indexes = [new Map()];
      for (let earlier = 0; earlier < index; earlier++) this.indexes[0].set(this.objects[earlier] as object, earlier);
    }
    if (index >> 23 === this.indexes.length) this.indexes.push(new Map());
    this.indexes[index >> 23].set(object, index);
  }

  /** @returns -1 if it is new. */
  indexOf(object: object): number {
    const { indexes } = this;
    if (indexes === undefined) {
      for (let index = 0; index < this.count; index++) if (this.objects[index] === object) return index;
    } else {
      for (let i = 0; i < indexes.length; i++) {
        const index = indexes[i].get(object);
        if (index !== undefined) return index;
      }
    }
    return -1;
  }

  list(): object[] {
    return this.objects.slice(0, this.count) as object[];
  }

  /** @returns The objects from the root down to `value`, which is the object at `holder` or is in it. */
  chainTo(holder: number, value: unknown): unknown[] {
    const chain: unknown[] = value === this.objects[holder] ? [] : [value];
    for (let index = holder; index >= 0; index = this.parents[index]) chain.push(this.objects[index]);
    return chain.reverse();
  }

  clear(): void {
    if (this.indexes === undefined) {
      for (let index = 0; index < this.count; index++) {
        this.objects[index] = undefined;
        this.fields[index] = undefined;
      }
    } else {
      this.objects = [];
      this.kinds = [];
      this.fields = [];
      this.parents = [];
      this.indexes = undefined;
    }
    this.count = 0;
  }
}

/**
 * The payload: a block of words that holds one copied value.
 *
 * It is written breadth first. An object's first mention is its shell, enough to create it empty; its contents follow
 * later, in the order of the shells. So depth needs no stack, and cycles need no fixing up.
 */
import { GoError } from "../errors.ts";
import { allocate, blockSize, free, MAX_BLOCK_WORDS } from "../memory/allocator.ts";
import { bytesAt, halves, words } from "../memory/arena.ts";
import { count } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";
import { release, retain } from "./handles.ts";

export const enum Wire {
  Undefined,
  Null,
  True,
  False,
  Integer,
  Float,
  String,
  BigInt,
  Symbol,
  Handle,
  Singleton,
  Export,
  /** An object seen earlier in this payload, by index. */
  Seen,
  /** An object of another publication: its handle and index. */
  Published,
  /** The object that follows has properties besides its usual contents, which come after those. */
  Extended,
  // From here on, each takes an index.
  Date,
  RegExp,
  URL,
  TextEncoder,
  TextDecoder,
  ArrayBuffer,
  Buffer,
  View,
  // From here on, each also has contents.
  Object,
  BareObject,
  Instance,
  Error,
  DOMException,
  Array,
  Map,
  Set,
  Closure,
}

/** In place of a property count: the keys are those of the previous object. */
export const SAME_KEYS = -1;
/** In place of a property count: an array with no holes and no named properties. */
export const DENSE = -2;

const CAPACITY = 0;
/** The offset of the list of handles that the payload retains. */
const HANDLES = 1;
const HEADER = 2;
const SHORT_STRING = 32;
const BEYOND_LATIN1 = /[^\0-\xff]/;

const floatScratch = new Float64Array(1);
const floatWords = new Int32Array(floatScratch.buffer);
const unitScratch = Array.from({ length: SHORT_STRING + 1 }, (_, length) => new Array<number>(length).fill(0));

/** By a hash of their text. Its size is a power of two. */
const recentKeys = new Array<string>(512).fill("");

export class Writer {
  private capacity = 32;
  private block = allocate(this.capacity);
  private length = HEADER;
  private readonly handles: number[] = [];

  /** @returns The address of `size` more words. */
  private reserve(size: number): number {
    if (this.length + size > this.capacity) this.grow(this.length + size);
    const address = this.block + this.length;
    this.length += size;
    return address;
  }

  private grow(needed: number): void {
    if (needed > MAX_BLOCK_WORDS - 1024) {
      throw new GoError(
        "ERR_GO_LIMIT",
        "One value that crosses threads can be at most 1 GiB. Send it in parts, or use a shared() array.",
      );
    }
    const capacity = blockSize(needed + 8);
    const block = allocate(capacity);
    words.copyWithin(block, this.block, this.block + this.length);
    free(this.block, this.capacity);
    this.block = block;
    this.capacity = capacity;
  }

  word(value: number): void {
    words[this.reserve(1)] = value;
  }

  float(value: number): void {
    floatScratch[0] = value;
    this.word(floatWords[0]);
    this.word(floatWords[1]);
  }

  /** UTF-16 code units, which keep lone surrogates; or Latin-1, flagged by a negative length. */
  string(value: string): void {
    const length = value.length;
    if (length > SHORT_STRING && !BEYOND_LATIN1.test(value)) {
      this.word(-length);
      bytesAt(this.reserve((length + 3) >> 2), length).write(value, "latin1");
      return;
    }
    this.word(length);
    const address = this.reserve((length + 1) >> 1);
    if (length > SHORT_STRING) bytesAt(address, 2 * length).write(value, "utf16le");
    else for (let i = 0; i < length; i++) halves[2 * address + i] = value.charCodeAt(i);
  }

  bytes(value: Uint8Array): void {
    this.word(value.length);
    bytesAt(this.reserve(Math.ceil(value.length / 4)), value.length).set(value);
  }

  handle(address: number): void {
    this.word(address);
    this.handles.push(address);
  }

  finish(): number {
    const list = this.length;
    this.word(this.handles.length);
    for (const handle of this.handles) this.word(handle);
    for (const handle of this.handles) retain(handle);
    words[this.block + CAPACITY] = this.capacity;
    words[this.block + HANDLES] = list;
    count(Thread.BytesCopied, 4 * (list - HEADER));
    return this.block;
  }

  abandon(): void {
    free(this.block, this.capacity);
  }
}

export class Reader {
  private at: number;

  constructor(payload: number) {
    this.at = payload + HEADER;
  }

  private skip(size: number): number {
    const address = this.at;
    this.at += size;
    return address;
  }

  word(): number {
    return words[this.at++];
  }

  float(): number {
    floatWords[0] = this.word();
    floatWords[1] = this.word();
    return floatScratch[0];
  }

  string(): string {
    const length = this.word();
    if (length < 0) return bytesAt(this.skip((3 - length) >> 2), -length).toString("latin1");
    const address = this.skip((length + 1) >> 1);
    if (length > SHORT_STRING) return bytesAt(address, 2 * length).toString("utf16le");
    const units = unitScratch[length];
    for (let i = 0; i < length; i++) units[i] = halves[2 * address + i];
    return String.fromCharCode.apply(null, units);
  }

  /** Messages repeat their keys. A new string costs an allocation, and then a search of V8's table of names. */
  key(): string {
    const length = words[this.at];
    if (length <= 0 || length > SHORT_STRING) return this.string();
    const start = 2 * (this.at + 1);
    let hash = 0;
    for (let i = 0; i < length; i++) hash = (31 * hash + halves[start + i]) & (recentKeys.length - 1);
    const recent = recentKeys[hash];
    let isSame = recent.length === length;
    for (let i = 0; isSame && i < length; i++) isSame = recent.charCodeAt(i) === halves[start + i];
    if (isSame) this.skip(1 + ((length + 1) >> 1));
    // V8 hands back the name's own string, which its inline caches recognise.
    else recentKeys[hash] = Object.keys({ [this.string()]: 0 })[0];
    return recentKeys[hash];
  }

  /** A view of the payload: copy it. */
  bytes(): Buffer {
    const length = this.word();
    return bytesAt(this.skip(Math.ceil(length / 4)), length);
  }
}

export function freePayload(payload: number): void {
  const list = payload + words[payload + HANDLES];
  for (let i = 1; i <= words[list]; i++) release(words[list + i]);
  free(payload, words[payload + CAPACITY]);
}

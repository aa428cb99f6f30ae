/**
 * The payload: a block of words that holds one copied value.
 *
 * It is written breadth first. An object's first mention is its shell, enough to create it; the objects that it holds
 * follow later, in the order of the shells. So depth needs no stack, and cycles need no fixing up.
 */
import { GoError } from "../errors.ts";
import { allocateOrCollect, blockSize, free, Headroom, MAX_BLOCK_WORDS } from "../memory/allocator.ts";
import { arena, floats, halves, words } from "../memory/arena.ts";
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
  // From here on, `primitive` does not apply.
  BigInt,
  Symbol,
  Handle,
  Singleton,
  Export,
  /** An object seen earlier in this payload, by index. */
  Seen,
  /** An object of another publication: its handle and index. */
  Published,
  /** The object that follows has a trailer after its contents: a class, more properties, or a lock on changes. */
  Extended,
  // From here on, each takes an index.
  /** A plain object that holds only primitives, all of them in its shell. */
  FlatRecord,
  /** Dense arrays of one kind of primitive. */
  Integers,
  Floats,
  Strings,
  /** One of the classes in `built-ins.ts`. */
  BuiltIn,
  /** An instance that a `sendable` codec took apart. */
  Coded,
  ArrayBuffer,
  MovedBuffer,
  /** A view, with only the bytes that it shows. */
  Excerpt,
  View,
  // From here on, each also has contents.
  /** A plain object whose shell has its primitives, and nulls for the rest. */
  Record,
  /** A plain object with too many keys for a shape. */
  Dictionary,
  Object,
  BareObject,
  Instance,
  Error,
  DOMException,
  Array,
  SparseArray,
  Map,
  Set,
  Closure,
}

/** Before an object's keys, in place of the name of a shape. */
export const enum Keys {
  /** They are a dictionary's. */
  Listed = -1,
  /** Less the number of a shape that this payload has already spelled out. */
  Repeated = -2,
}

/** The built-in classes, besides errors, that a class of the project may extend. */
export const BASES: (new () => object)[] = [Array, Map, Set];

export const enum Integrity {
  Extensible,
  Inextensible,
  Sealed,
  Frozen,
}

const CAPACITY = 0;
/** The offset of the list of what the payload owns: handles, and negated, other payloads. */
const OWNED = 1;
export const HEADER = 2;
/** Up to this length, a loop is quicker than a call into Node. */
export const SHORT_STRING = 32;
/** Room is made for a string up to this length before its encoding is known. It covers ids, hashes and most paths. */
export const SMALL_STRING = 128;
const BEYOND_LATIN1 = /[^\0-\xff]/;
/** A payload starts at the size of the one before, up to this. */
const MAX_FIRST_CAPACITY = 128;

/** V8 makes a hash table of an array that starts any longer. */
export const MAX_PRESIZED: number = 2 ** 25;

const unitScratch = Array.from({ length: SHORT_STRING + 1 }, (_, length) => new Array<number>(length).fill(0));

/** Overlapping Buffers, so that any block lies within one, at offsets that Node's 32-bit arithmetic can take. */
const windows = Array.from({ length: Math.ceil(words.length / MAX_BLOCK_WORDS) }, (_, index) => {
  const start = 4 * index * MAX_BLOCK_WORDS;
  return Buffer.from(arena, start, Math.min(2 ** 31 - 1, arena.byteLength - start));
});

function windowAt(address: number): Buffer {
  return windows[(address / MAX_BLOCK_WORDS) | 0];
}

function offsetInWindow(address: number): number {
  return 4 * (address & (MAX_BLOCK_WORDS - 1));
}

/** V8 copies shared memory a word at a time. Node's `fill` costs more to call, but is a plain `memcpy`. */
export function copyBytes(source: Uint8Array, target: Buffer, offset: number): void {
  if (source.length < 2048) target.set(source, offset);
  else target.fill(source, offset, offset + source.length);
}

export function isInteger(value: number): boolean {
  return (value | 0) === value && (value !== 0 || 1 / value > 0);
}

let headroom = Headroom.Ordinary;

/** For the payloads that are written from now on. */
export function leaveHeadroom(chosen: Headroom): void {
  headroom = chosen;
}

/** More than any small payload holds. */
export const NOT_SMALL: number = 2 ** 20;

/** @returns The most words that `putSmall` needs for a value, or NOT_SMALL if it does not take it. */
export function sizeOfSmall(value: unknown): number {
  if (typeof value === "number") return 4;
  if (typeof value === "string") return value.length <= SMALL_STRING ? (value.length + 5) >> 1 : NOT_SMALL;
  return typeof value === "boolean" || value === undefined || value === null ? 1 : NOT_SMALL;
}

/** These write at an address, and return the one after. */
export function putSmall(at: number, value: unknown): number {
  if (typeof value === "number") return putNumber(at, value);
  if (typeof value === "string") {
    words[at] = Wire.String;
    if (value.length <= SHORT_STRING) return putShortString(at + 1, value);
    return putLongString(at + 1, value, BEYOND_LATIN1.test(value));
  }
  words[at] = value === true ? Wire.True : value === false ? Wire.False : value === null ? Wire.Null : Wire.Undefined;
  return at + 1;
}

function putNumber(at: number, value: number): number {
  if (isInteger(value)) {
    words[at] = Wire.Integer;
    words[at + 1] = value;
    return at + 2;
  }
  words[at] = Wire.Float;
  return putFloat(at + 1, value);
}

/** Blocks start at even addresses, so floats stay aligned when a payload grows. */
function putFloat(at: number, value: number): number {
  floats[(at + 1) >> 1] = value;
  return (at + 3) & ~1;
}

function putShortString(at: number, value: string): number {
  const { length } = value;
  words[at] = length;
  let next = at + 1;
  for (let i = 1; i < length; i += 2) words[next++] = value.charCodeAt(i - 1) | (value.charCodeAt(i) << 16);
  if (length & 1) words[next++] = value.charCodeAt(length - 1);
  return next;
}

function bytesOf(value: string, isWide: boolean): number {
  return isWide ? 2 * value.length : value.length;
}

function putLongString(at: number, value: string, isWide: boolean): number {
  const size = bytesOf(value, isWide);
  words[at] = isWide ? value.length : -value.length;
  windowAt(at).write(value, offsetInWindow(at) + 4, size, isWide ? "utf16le" : "latin1");
  return at + 1 + Math.ceil(size / 4);
}

/** A payload that owns nothing, for `size` words that the caller writes after its header. */
export function newPayload(size: number): number {
  const block = allocateOrCollect(HEADER + size, headroom);
  words[block + CAPACITY] = HEADER + size;
  words[block + OWNED] = 0;
  count(Thread.BytesCopied, 4 * size);
  return block;
}

export class Writer {
  private block = 0;
  /** The next word to write. */
  at = 0;
  private end = 0;
  private lastLength = HEADER;
  private owned: number[] | undefined = undefined;

  start(): void {
    const capacity = blockSize(Math.min(this.lastLength, MAX_FIRST_CAPACITY));
    this.block = allocateOrCollect(capacity, headroom);
    this.at = this.block + HEADER;
    this.end = this.block + capacity;
    this.owned = undefined;
  }

  /** @returns The address of `size` more words, which holds until the next call. */
  reserve(size: number): number {
    if (this.at + size > this.end) this.grow(size);
    const address = this.at;
    this.at = address + size;
    return address;
  }

  private grow(size: number): void {
    const length = this.at - this.block;
    if (length + size > MAX_BLOCK_WORDS) {
      throw new GoError(
        "ERR_GO_LIMIT",
        "One value that crosses threads can be at most 1 GiB. Send it in parts, or use transfer() or shared().",
      );
    }
    // What follows one large part is usually small.
    const capacity = blockSize(Math.min(Math.max(2 * length, length + size + (size >> 6)), MAX_BLOCK_WORDS));
    const block = allocateOrCollect(capacity, headroom);
    words.copyWithin(block, this.block, this.at);
    free(this.block, this.end - this.block);
    this.block = block;
    this.at = block + length;
    this.end = block + capacity;
  }

  word(value: number): void {
    words[this.reserve(1)] = value;
  }

  pair(first: number, second: number): void {
    const address = this.reserve(2);
    words[address] = first;
    words[address + 1] = second;
  }

  float(value: number): void {
    this.at = putFloat(this.reserve(3), value);
  }

  /** UTF-16 code units, which keep lone surrogates; or Latin-1, flagged by a negative length. */
  string(value: string): void {
    if (value.length > SHORT_STRING) this.longString(value);
    else putShortString(this.reserve((value.length + 3) >> 1), value);
  }

  private longString(value: string): void {
    const isWide = BEYOND_LATIN1.test(value);
    putLongString(this.reserve(1 + Math.ceil(bytesOf(value, isWide) / 4)), value, isWide);
  }

  /** @returns False, having written nothing, for an object, a function, a symbol or a BigInt. */
  primitive(value: unknown): boolean {
    const size = sizeOfSmall(value);
    if (size !== NOT_SMALL) {
      this.at = putSmall(this.reserve(size), value);
    } else if (typeof value === "string") {
      this.word(Wire.String);
      this.longString(value);
    } else {
      return false;
    }
    return true;
  }

  integers(values: number[]): void {
    this.word(values.length);
    words.set(values, this.reserve(values.length));
  }

  floats(values: number[]): void {
    this.word(values.length);
    this.reserve(this.at & 1);
    floats.set(values, this.reserve(2 * values.length) >> 1);
  }

  /** V8 copies to shared memory byte by byte unless both sides are aligned alike, so the copy starts as far in. */
  bytes(value: Uint8Array): void {
    const lead = value.length < 64 ? 0 : (value.byteOffset - 4 * (this.at & 1)) & 7;
    this.pair(value.length, lead);
    const address = this.reserve(Math.ceil((lead + value.length) / 4));
    copyBytes(value, windowAt(address), offsetInWindow(address) + lead);
  }

  /** The payload takes a reference of its own. */
  handle(address: number): void {
    retain(address);
    this.own(address);
    this.word(address);
  }

  /** The payload takes over another. */
  child(payload: number): void {
    this.own(-payload);
    this.word(payload);
  }

  private own(entry: number): void {
    if (this.owned === undefined) this.owned = [entry];
    else this.owned.push(entry);
  }

  finish(): number {
    const list = this.at - this.block;
    const owned = this.owned;
    if (owned !== undefined) this.integers(owned);
    const block = this.block;
    words[block + CAPACITY] = this.end - block;
    words[block + OWNED] = owned === undefined ? 0 : list;
    this.lastLength = this.at - block;
    count(Thread.BytesCopied, 4 * (list - HEADER));
    return block;
  }

  abandon(): void {
    this.owned?.forEach(disown);
    free(this.block, this.end - this.block);
  }
}

/** Passing the code units one by one takes half the time of `apply`. */
function tinyString(at: number, length: number): string {
  const { fromCharCode } = String;
  if (length === 0) return "";
  const a = halves[at];
  if (length === 1) return fromCharCode(a);
  const b = halves[at + 1];
  if (length === 2) return fromCharCode(a, b);
  const c = halves[at + 2];
  if (length === 3) return fromCharCode(a, b, c);
  const d = halves[at + 3];
  if (length === 4) return fromCharCode(a, b, c, d);
  const e = halves[at + 4];
  if (length === 5) return fromCharCode(a, b, c, d, e);
  const f = halves[at + 5];
  if (length === 6) return fromCharCode(a, b, c, d, e, f);
  const g = halves[at + 6];
  return length === 7 ? fromCharCode(a, b, c, d, e, f, g) : fromCharCode(a, b, c, d, e, f, g, halves[at + 7]);
}

export class Reader {
  /** The next word to read. */
  at = 0;

  start(payload: number): void {
    this.at = payload + HEADER;
  }

  skip(size: number): number {
    const address = this.at;
    this.at = address + size;
    return address;
  }

  word(): number {
    return words[this.at++];
  }

  float(): number {
    const index = (this.at + 1) >> 1;
    this.at = 2 * index + 2;
    return floats[index];
  }

  string(): string {
    const length = this.word();
    if (length < 0) return this.longString(-length, "latin1");
    if (length > SHORT_STRING) return this.longString(2 * length, "utf16le");
    const start = 2 * this.skip((length + 1) >> 1);
    if (length <= 8) return tinyString(start, length);
    const units = unitScratch[length];
    for (let i = 0; i < length; i++) units[i] = halves[start + i];
    return String.fromCharCode.apply(null, units);
  }

  /** @returns The address of the next string's bytes, or 0 if they are not Latin-1. */
  latin1Ahead(): number {
    return words[this.at] < 0 ? this.at + 1 : 0;
  }

  private longString(size: number, encoding: BufferEncoding): string {
    const address = this.skip(Math.ceil(size / 4));
    return windowAt(address).toString(encoding, offsetInWindow(address), offsetInWindow(address) + size);
  }

  /** `kind` is at most `Wire.String`. */
  primitive(kind: Wire): unknown {
    if (kind === Wire.Integer) return this.word();
    if (kind === Wire.String) return this.string();
    if (kind === Wire.Float) return this.float();
    if (kind >= Wire.True) return kind === Wire.True;
    return kind === Wire.Null ? null : undefined;
  }

  /** Each of these has a loop of its own, so that V8 gives each array the narrowest kind of elements. */
  integers(): number[] {
    const length = this.word();
    const start = this.skip(length);
    const values = new Array<number>(Math.min(length, MAX_PRESIZED));
    for (let i = 0; i < length; i++) values[i] = words[start + i];
    return values;
  }

  floats(): number[] {
    const length = this.word();
    this.skip(this.at & 1);
    const start = this.skip(2 * length) >> 1;
    const values = new Array<number>(Math.min(length, MAX_PRESIZED));
    for (let i = 0; i < length; i++) values[i] = floats[start + i];
    return values;
  }

  /** A view of the payload: copy it. */
  bytes(): Uint8Array {
    const length = this.word();
    const lead = this.word();
    return new Uint8Array(arena, 4 * this.skip(Math.ceil((lead + length) / 4)) + lead, length);
  }
}

/** Whether reading it runs no code but the reader's, and so cannot throw. */
export function isFlat(payload: number): boolean {
  const kind: Wire = words[payload + HEADER];
  return kind === Wire.FlatRecord || kind <= Wire.String;
}

function disown(entry: number): void {
  if (entry > 0) release(entry);
  else freePayload(-entry);
}

export function freePayload(payload: number): void {
  const list = payload + words[payload + OWNED];
  if (list !== payload) for (let i = 1; i <= words[list]; i++) disown(words[list + i]);
  free(payload, words[payload + CAPACITY]);
}

/**
 * The keys of an object, in order. Messages repeat them, so each thread remembers how recent lists look on the wire,
 * and compiles code for those that it sends or receives often.
 *
 * A payload names a shape by its bucket and then its spelling, so such a shape can be forgotten at any time. One that
 * is sent often gets a lasting copy of those words in the arena, and is then named by its address.
 */

import { words } from "../memory/arena.ts";
import { LastingCopies } from "../memory/lasting.ts";
import { Thread } from "../memory/layout.ts";
import { compileMaker, compileMatcher, compilePacker, type Maker, type Packer } from "./shape-code.ts";
import { Reader, SHORT_STRING, type Writer } from "./wire.ts";

/** An object with more keys, or longer ones, is a dictionary. */
const MAX_KEYS = 64;
const BUCKETS = 1024;
const BUCKET_SIZE = 4;
/** Compiling costs about as much as this many objects made key by key. */
const USES_BEFORE_COMPILING = 200;

export function define(target: object, key: PropertyKey, value: unknown, enumerable: boolean): void {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

/** Assignment alone could run into an inherited setter, such as `__proto__`. */
export function addField(target: object, key: string, value: unknown): void {
  if (key in target) define(target, key, value, true);
  else (target as Record<string, unknown>)[key] = value;
}

/** `keys` are all of the record's. */
export function valuesOf(record: object, keys: string[]): unknown[] {
  const values = Object.values(record);
  // A getter can delete a key.
  return values.length === keys.length ? values : keys.map((key) => Reflect.get(record, key));
}

const lastingCopies = new LastingCopies(Thread.LastingShapes);

export class Shape {
  readonly keys: string[];
  readonly bucket: number;
  /** The keys as they are on the wire, once they have been there. */
  spelling: number[] | undefined = undefined;
  /** The last message that this thread wrote it to, and its number among the shapes of that message. */
  message = 0;
  number = 0;
  /** Of its lasting copy, or 0. */
  address = 0;
  private sent = 0;
  private received = 0;
  private packer: Packer | undefined = undefined;
  private matcher: ((keys: string[]) => boolean) | undefined = undefined;
  private maker: Maker | undefined = undefined;

  constructor(keys: string[], bucket: number) {
    this.keys = keys;
    this.bucket = bucket;
  }

  hasKeys(keys: string[]): boolean {
    return this.matcher === undefined ? areSame(keys, this.keys) : this.matcher(keys);
  }

  noteSent(): void {
    if (++this.sent !== USES_BEFORE_COMPILING || this.spelling === undefined) return;
    this.matcher = compileMatcher(this.keys);
    this.address = lastingCopies.addressOf([this.bucket, ...this.spelling]);
  }

  /** Reads each field once. @returns A payload of the record if they are all small, or else their values. */
  pack(record: object): number | unknown[] {
    if (this.packer !== undefined) return this.packer(record);
    if (this.address !== 0) this.packer = compilePacker(this.keys, this.address);
    return valuesOf(record, this.keys);
  }

  /** Reads one primitive for each key. */
  make(input: Reader): object {
    return this.maker === undefined ? this.makeSlowly(input) : this.maker(input);
  }

  private makeSlowly(input: Reader): object {
    if (++this.received === USES_BEFORE_COMPILING) this.maker = compileMaker(this.keys);
    const record = {};
    for (const key of this.keys) addField(record, key, input.primitive(input.word()));
    return record;
  }
}

const table: Shape[][] = Array.from({ length: BUCKETS }, () => []);
let lastShape = new Shape([], 0);

function remember(keys: string[], bucket: number): Shape {
  const shape = new Shape(keys, bucket);
  if (table[bucket].unshift(shape) > BUCKET_SIZE) table[bucket].pop();
  return shape;
}

function areSame(a: string[], b: string[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** @returns Nothing for the keys of a dictionary. */
export function shapeOf(keys: string[]): Shape | undefined {
  return lastShape.hasKeys(keys) ? lastShape : findShape(keys);
}

function findShape(keys: string[]): Shape | undefined {
  if (keys.length > MAX_KEYS) return undefined;
  let bucket = 0;
  for (const key of keys) {
    const { length } = key;
    if (length > SHORT_STRING) return undefined;
    const sample = length === 0 ? 0 : 31 * key.charCodeAt(0) + key.charCodeAt(length - 1);
    bucket = (37 * bucket + 7 * sample + length) & (BUCKETS - 1);
  }
  const shapes = table[bucket];
  let index = 0;
  while (index < shapes.length && !areSame(shapes[index].keys, keys)) index++;
  lastShape = index < shapes.length ? shapes[index] : remember(keys, bucket);
  return lastShape;
}

function wordsBetween(start: number, end: number): number[] {
  const copy: number[] = [];
  for (let address = start; address < end; address++) copy.push(words[address]);
  return copy;
}

export function writeKeys(out: Writer, keys: string[]): void {
  out.word(keys.length);
  for (const key of keys) out.string(key);
}

export function readKeys(input: Reader): string[] {
  const keys: string[] = [];
  for (let left = input.word(); left > 0; left--) keys.push(input.string());
  return keys;
}

export function writeShape(out: Writer, shape: Shape): void {
  const { spelling } = shape;
  out.word(shape.bucket);
  if (spelling === undefined) {
    const size = shape.keys.reduce((total, key) => total + 1 + ((key.length + 1) >> 1), 1);
    writeKeys(out, shape.keys);
    shape.spelling = wordsBetween(out.at - size, out.at);
    return;
  }
  const address = out.reserve(spelling.length);
  for (let i = 0; i < spelling.length; i++) words[address + i] = spelling[i];
}

/** No spelling is the start of another, since each begins with its counts. */
function isSpelledAt(address: number, spelling: number[]): boolean {
  for (let i = 0; i < spelling.length; i++) if (words[address + i] !== spelling[i]) return false;
  return true;
}

function readSpelling(input: Reader, bucket: number): Shape {
  const start = input.at;
  const shapes = table[bucket];
  for (let i = 0; i < shapes.length; i++) {
    const { spelling } = shapes[i];
    if (spelling === undefined || !isSpelledAt(start, spelling)) continue;
    input.at = start + spelling.length;
    return shapes[i];
  }
  const shape = remember(readKeys(input), bucket);
  shape.spelling = wordsBetween(start, input.at);
  return shape;
}

const byAddress = new Map<number, Shape>();
let lastAddress = 0;
let lastLasting: Shape;

function findLasting(address: number): Shape {
  let shape = byAddress.get(address);
  if (shape === undefined) {
    const input = new Reader();
    input.at = address;
    shape = readSpelling(input, input.word());
    byAddress.set(address, shape);
  }
  lastAddress = address;
  lastLasting = shape;
  return shape;
}

export function isAddress(name: number): boolean {
  return name >= BUCKETS;
}

/** `name` is a bucket or an address, and has just been read. */
export function readShape(input: Reader, name: number): Shape {
  if (!isAddress(name)) return readSpelling(input, name);
  return name === lastAddress ? lastLasting : findLasting(name);
}

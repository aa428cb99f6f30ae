/** The walk over a value's objects, which writes each once. */

import { types } from "node:util";
import { kindOfArray } from "./arrays.ts";
import { sharedByExcerpts, viewIndexes } from "./binary.ts";
import { BUILT_INS, builtInIndexes } from "./built-ins.ts";
import { StandIns } from "./capture-paths.ts";
import { type AnyFunction, type Code, linker, PackageExport } from "./code.ts";
import { codecFor } from "./codecs.ts";
import { writeAnyView, writeArrayBuffer } from "./encode-buffers.ts";
import { writeClosureContents, writeFunction } from "./encode-functions.ts";
import {
  isProjectPrototype,
  writeCoded,
  writeError,
  writeErrorFields,
  writeInstance,
  writeInstanceContents,
} from "./encode-instances.ts";
import { addressOfShareable, Handle } from "./handles.ts";
import {
  entriesOf,
  hasOnly,
  inThisRealm,
  integrityOf,
  isData,
  isEnumerable,
  isError,
  isRevoked,
  ownKeys,
  refuseAccessors,
  symbolKeys,
} from "./inspection.ts";
import { addressOfKept } from "./kept.ts";
import { checkExport, locateConstant, type Publishing } from "./publishing.ts";
import { Refusal } from "./refusal.ts";
import { type Shape, shapeOf, valuesOf, writeKeys, writeShape } from "./shapes.ts";
import { isWorthJoining, writeStrings } from "./strings.ts";
import { nameOfSymbol } from "./symbols.ts";
import type { Moves } from "./transfer.ts";
import { Visited } from "./visited.ts";
import { Integrity, Keys, Wire, Writer } from "./wire.ts";

const { isProxy } = types;

type Fields = Record<string, unknown>;

/** Whether `Writer.primitive` takes it. */
function isSimple(value: unknown): boolean {
  return typeof value === "object"
    ? value === null
    : typeof value !== "function" && typeof value !== "symbol" && typeof value !== "bigint";
}

/** What an attempt to copy a value found that the next must do differently. */
export class Lessons {
  /** The fields of errors that cannot cross. */
  readonly omitted: Map<object, string[]> = new Map();
  /** Buffers that are copied whole, since their views overlap. */
  readonly whole = new Set<object>();
  readonly standIns = new StandIns();
}

/** What comes after an object's usual contents. */
interface Trailer {
  keys: PropertyKey[];
  integrity: Integrity;
}

let messages = 0;

/** One is used for message after message, so `reset` must clear all that a message leaves. */
export class Encoder {
  readonly out: Writer = new Writer();
  readonly visited: Visited = new Visited();
  private message = 0;
  /** The object whose captures or contents are being written. */
  current = -1;
  /** The object that it turned to last, which is blamed if a getter or a codec throws. */
  latest: unknown = undefined;
  /** Whether `current` is part of a snapshot, which stands in for its original; and the indexes of all such objects. */
  inSnapshot = false;
  private snapshots: Set<number> | undefined = undefined;
  linked: Map<Code, number> | undefined = undefined;
  private trailers: Map<number, Trailer> | undefined = undefined;
  excerpts: ArrayBufferView[] | undefined = undefined;
  closureDepth = 0;
  private shapes = 0;
  publishing: Publishing | undefined = undefined;
  lessons: Lessons | undefined = undefined;
  moves: Moves = "never";
  /** Makes a payload of its own, with another encoder. */
  readonly encodeApart: (value: unknown, subject: string) => number;

  constructor(encodeApart: Encoder["encodeApart"]) {
    this.encodeApart = encodeApart;
  }

  reset(): void {
    this.visited.clear();
    this.current = -1;
    this.latest = undefined;
    this.inSnapshot = false;
    this.snapshots = undefined;
    this.linked = undefined;
    this.trailers = undefined;
    this.excerpts = undefined;
    this.closureDepth = 0;
    this.shapes = 0;
    this.publishing = undefined;
    this.lessons = undefined;
    this.moves = "never";
  }

  /** @returns 0 if it must be tried again, with `lessons`. */
  run(root: unknown, shape: Shape | undefined, fields: unknown[] | undefined): number {
    const { visited } = this;
    this.message = ++messages;
    if (fields === undefined) this.value(root);
    else if (shape === undefined) this.dictionary(root as object, fields as string[]);
    else this.record(root as object, shape, fields);
    for (let index = 0; index < visited.count; index++) {
      const kind = visited.kinds[index];
      if (kind >= Wire.Record || this.trailers !== undefined) this.complete(index, kind);
    }
    return (this.excerpts ?? this.lessons) === undefined || this.isWhole() ? this.out.finish() : 0;
  }

  private complete(index: number, kind: Wire): void {
    const object = this.visited.objects[index] as object;
    this.current = index;
    this.latest = object;
    this.inSnapshot = this.snapshots?.has(index) === true;
    if (kind >= Wire.Record) this.contents(object, kind);
    const trailer = this.trailers?.get(index);
    if (trailer !== undefined) this.trailer(object, trailer);
  }

  learn(): Lessons {
    this.lessons ??= new Lessons();
    return this.lessons;
  }

  /** Whether nothing that was copied in part turned out to be in the message a second time. */
  private isWhole(): boolean {
    const isCopied = (object: object): boolean => this.visited.indexOf(object) >= 0;
    const shared = sharedByExcerpts(this.excerpts ?? [], isCopied);
    for (const buffer of shared) this.learn().whole.add(buffer);
    return !this.lessons?.standIns.overlap(isCopied) && shared.length === 0;
  }

  value(value: unknown): void {
    if (typeof value === "object" ? value !== null : typeof value === "function") {
      if (isRevoked(value as object)) throw new Refusal(value, "a revoked Proxy", "Copy its data before revoking it.");
      this.latest = value;
      if (!this.reference(value as object)) this.shell(value as object);
    } else if (typeof value === "bigint") this.text(Wire.BigInt, value.toString(16));
    else if (typeof value === "symbol") this.symbol(value);
    else this.out.primitive(value);
  }

  private text(kind: Wire, value: string): void {
    this.out.word(kind);
    this.out.string(value);
  }

  private symbol(value: symbol): void {
    const reference = Symbol.keyFor(value) === undefined ? linker.exportOf(value as unknown as object) : undefined;
    if (reference === undefined) this.text(Wire.Symbol, nameOfSymbol(value));
    else this.export(reference);
  }

  /** @returns Whether the receiver will already have the object. */
  private reference(value: object): boolean {
    const index = this.visited.indexOf(value);
    if (index >= 0) {
      this.out.pair(Wire.Seen, index);
      return true;
    }
    const place = this.publishing ? this.publishing.locate(value) : locateConstant(value, this.message);
    if (place === undefined) return false;
    this.out.word(Wire.Published);
    this.out.handle(place[0].address);
    this.out.word(place[1]);
    return true;
  }

  begin(kind: Wire, value: object, fields?: unknown[]): void {
    this.out.word(kind);
    if (this.inSnapshot) {
      this.snapshots ??= new Set();
      this.snapshots.add(this.visited.count);
    }
    this.visited.add(value, kind, this.current, fields);
  }

  /** A message reads a getter once, as `structuredClone` does. Code that reads a snapshot expects it to run again. */
  private get refusesAccessors(): boolean {
    return this.inSnapshot || this.publishing !== undefined;
  }

  /** `keys` are those that the usual contents of its kind leave out. */
  beginWith(kind: Wire, value: object, keys: PropertyKey[]): void {
    const integrity = integrityOf(value);
    if (keys.length > 0 || integrity !== Integrity.Extensible) {
      if (this.refusesAccessors) refuseAccessors(value, keys);
      this.out.word(Wire.Extended);
      this.trailers ??= new Map();
      this.trailers.set(this.visited.count, { keys, integrity });
    }
    this.begin(kind, value);
  }

  beginRecord(kind: Wire, value: object): void {
    const keys = Object.keys(value);
    const takesAnyField = kind === Wire.Instance && !this.refusesAccessors;
    if (hasOnly(value, keys) && (takesAnyField || keys.every((key) => isData(value, key)))) {
      this.begin(kind, value);
    } else if (kind === Wire.Instance || !this.exported(value)) {
      if (this.refusesAccessors) refuseAccessors(value, keys);
      const hidden = ownKeys(value).filter((key) => typeof key === "symbol" || !isEnumerable(value, key));
      this.beginWith(kind, value, hidden);
    }
  }

  private shell(value: object): void {
    if (typeof value === "function") writeFunction(this, value as AnyFunction);
    else if (isProxy(value)) this.exportOrRefuse(new Refusal(value, "a Proxy, whose traps cannot be copied"));
    else {
      const prototype = Object.getPrototypeOf(value);
      if (prototype === Object.prototype) this.plainObject(value);
      else this.otherObject(value, prototype);
    }
  }

  /** The path of nearly every object in a message. */
  private plainObject(value: object): void {
    const keys = Object.keys(value);
    if (this.refusesAccessors || !hasOnly(value, keys)) {
      this.beginRecord(Wire.Object, value);
      return;
    }
    const shape = shapeOf(keys);
    if (shape === undefined) this.dictionary(value, keys);
    else this.record(value, shape, valuesOf(value, keys));
  }

  private dictionary(value: object, keys: string[]): void {
    const fields = keys.map((key) => (value as Fields)[key]);
    if (fields.some((field) => typeof field === "function") && this.exported(value)) return;
    this.begin(Wire.Dictionary, value, [keys, fields]);
  }

  private record(value: object, shape: Shape, fields: unknown[]): void {
    let isFlat = true;
    for (let i = 0; i < fields.length; i++) {
      if (isSimple(fields[i])) continue;
      if (typeof fields[i] === "function" && this.exported(value)) return;
      isFlat = false;
    }
    this.begin(isFlat ? Wire.FlatRecord : Wire.Record, value, isFlat ? undefined : fields);
    this.shape(shape);
    const { out } = this;
    for (let i = 0; i < fields.length; i++) if (!out.primitive(fields[i])) out.word(Wire.Null);
  }

  private shape(shape: Shape): void {
    if (shape.address !== 0) {
      this.out.word(shape.address);
      return;
    }
    if (shape.message === this.message) {
      this.out.word(Keys.Repeated - shape.number);
    } else {
      shape.message = this.message;
      shape.number = this.shapes++;
      writeShape(this.out, shape);
    }
    shape.noteSent();
  }

  private otherObject(value: object, prototype: object | null): void {
    if (prototype === null) this.beginRecord(Wire.BareObject, value);
    else if (prototype === Array.prototype && Array.isArray(value)) this.array(value);
    else if (value instanceof Handle) this.handle(value.address);
    else if (value instanceof PackageExport) this.export(value);
    else if (codecFor(prototype) !== 0) writeCoded(this, value, codecFor(prototype));
    else if (isProjectPrototype(prototype) || !this.builtIn(value, inThisRealm(prototype))) writeInstance(this, value);
  }

  private array(array: unknown[]): void {
    const kind = kindOfArray(array);
    this.beginWith(kind, array, symbolKeys(array));
    if (kind === Wire.Integers) this.out.integers(array as number[]);
    else if (kind === Wire.Floats) this.out.floats(array as number[]);
    else if (kind === Wire.Strings) writeStrings(this.out, array as string[]);
  }

  private handle(address: number): void {
    this.out.word(Wire.Handle);
    this.out.handle(address);
  }

  private export(reference: PackageExport): void {
    if (this.publishing) this.publishing.modules.add(reference.url);
    else checkExport(reference.url);
    this.text(Wire.Export, JSON.stringify([reference.url, reference.path, reference.isThreadLocal]));
    if (this.publishing && reference.isThreadLocal) this.publishing.isThreadLocal = true;
  }

  private builtIn(value: object, prototype: object): boolean {
    const builtIn = builtInIndexes.get(prototype);
    const view = viewIndexes.get(prototype);
    if (builtIn !== undefined) this.simpleBuiltIn(value as never, builtIn);
    else if (view !== undefined && ArrayBuffer.isView(value)) writeAnyView(this, value, view);
    else if (prototype === ArrayBuffer.prototype) writeArrayBuffer(this, value as ArrayBuffer);
    else if (prototype === SharedArrayBuffer.prototype) this.handle(addressOfKept(value));
    else if (prototype === Object.prototype) this.plainObject(value);
    else if (prototype === Array.prototype && Array.isArray(value)) this.array(value);
    else if (prototype === Map.prototype) this.beginWith(Wire.Map, value, ownKeys(value));
    else if (prototype === Set.prototype) this.beginWith(Wire.Set, value, ownKeys(value));
    else if (isError(value)) writeError(this, value);
    else return false;
    return true;
  }

  private simpleBuiltIn(value: never, index: number): void {
    const { split, addedKeys, isStateful } = BUILT_INS[index];
    this.beginWith(Wire.BuiltIn, value, addedKeys(value));
    this.out.word(index);
    this.list(split(value));
    if (this.publishing && isStateful?.(value)) this.publishing.isThreadLocal = true;
  }

  abandon(): void {
    this.out.abandon();
    if (typeof this.moves === "object") this.moves.abandon();
  }

  /** @returns Whether it belongs to a package, and so went by name. */
  exported(value: object): boolean {
    const reference = linker.exportOf(value);
    if (reference !== undefined) this.export(reference);
    return reference !== undefined;
  }

  exportOrRefuse(refusal: Refusal): void {
    const address = addressOfShareable(refusal.value as object);
    if (address !== undefined) this.handle(address);
    else if (!this.exported(refusal.value as object)) throw refusal;
  }

  private contents(value: object, kind: Wire): void {
    if (kind === Wire.Record) this.restOfRecord(this.visited.fields[this.current] as unknown[]);
    else if (kind === Wire.Array) this.list(value as unknown[]);
    else if (kind === Wire.Dictionary) this.entries(...(this.visited.fields[this.current] as [string[], unknown[]]));
    else if (kind === Wire.SparseArray) this.fields(value, [...Object.keys(value), "length"]);
    else if (kind === Wire.Map || kind === Wire.Set) this.collection(value);
    else if (kind === Wire.Instance) writeInstanceContents(this, value);
    else if (kind === Wire.Closure) writeClosureContents(this, value);
    else if (kind === Wire.Error || kind === Wire.DOMException) writeErrorFields(this, value as Error, kind);
    else this.fields(value, Object.keys(value));
  }

  collection(collection: object): void {
    this.entries(...entriesOf(collection));
  }

  private entries(keys: unknown[], values: unknown[]): void {
    const areJoined = isWorthJoining(keys);
    this.out.word(areJoined ? Wire.Strings : Wire.Array);
    if (areJoined) writeStrings(this.out, keys);
    else this.list(keys);
    for (let i = 0; i < values.length; i++) this.value(values[i]);
  }

  private restOfRecord(fields: unknown[]): void {
    for (let i = 0; i < fields.length; i++) {
      if (isSimple(fields[i])) continue;
      this.out.word(i);
      this.value(fields[i]);
    }
    this.out.word(-1);
  }

  private trailer(value: object, { keys, integrity }: Trailer): void {
    this.list(keys.flatMap((key) => [key, Reflect.get(value, key), isEnumerable(value, key)]));
    this.out.word(integrity);
  }

  list(values: unknown[]): void {
    const length = values.length;
    this.out.word(length);
    for (let i = 0; i < length; i++) this.value(values[i]);
  }

  fields(value: object, keys: string[]): void {
    const shape = shapeOf(keys);
    if (shape === undefined) {
      this.out.word(Keys.Listed);
      writeKeys(this.out, keys);
    } else {
      this.shape(shape);
    }
    for (const key of keys) this.value((value as Fields)[key]);
  }
}

/** Copies a value into a payload. What cannot cross is refused here, in the sender. */
import { types } from "node:util";
import type { ReadPaths } from "../abi.ts";
import { GoError } from "../errors.ts";
import { Headroom } from "../memory/allocator.ts";
import { kindOfArray, namedKeysOfView } from "./arrays.ts";
import {
  isWorthExcerpting,
  refuseDetached,
  sharedByExcerpts,
  viewIndexes,
  writeBuffer,
  writeExcerpt,
  writeView,
} from "./binary.ts";
import { BUILT_INS, builtInIndexes } from "./built-ins.ts";
import { StandIns } from "./capture-paths.ts";
import { type AnyFunction, type Code, linker, PackageExport, Tag } from "./code.ts";
import { codecFor, registrationAt } from "./codecs.ts";
import { familyOf } from "./families.ts";
import { addressOfShareable, Handle } from "./handles.ts";
import {
  alterationOf,
  errorClass,
  hasOnly,
  instanceRefusal,
  inThisRealm,
  integrityOf,
  isData,
  isEnumerable,
  isReadable,
  ownConstructor,
  ownKeys,
  refuseAccessors,
  symbolKeys,
} from "./inspection.ts";
import { addressOfKept } from "./kept.ts";
import { privateLayoutFor, privateLayoutOf } from "./private-state.ts";
import { describeRefusal, keyHolding, Refusal, SENT_VALUE, type Subject } from "./refusal.ts";
import { type Shape, shapeOf, valuesOf, writeKeys, writeShape } from "./shapes.ts";
import { nameOfSymbol } from "./symbols.ts";
import { isMarked, type Moves, Transfers } from "./transfer.ts";
import { Visited } from "./visited.ts";
import {
  BASES,
  HEADER,
  Integrity,
  Keys,
  leaveHeadroom,
  newPayload,
  putSmall,
  SHORT_STRING,
  sizeOfSmall,
  Wire,
  Writer,
} from "./wire.ts";

/** A publication that holds an object, and the object's index there. */
export type Place = [Handle, number];

/** Finds a module-level constant, which crosses by reference. `message` is the same for all parts of one value. */
type ConstantLocator = (value: object, message: number) => Place | undefined;

let locateConstant: ConstantLocator;

export function useConstantLocator(chosen: ConstantLocator): void {
  locateConstant = chosen;
}

/** Throws if the module at `url` would not be the same on another thread. */
let checkExport: (url: string) => void;

export function useExportCheck(chosen: typeof checkExport): void {
  checkExport = chosen;
}

/** For module-level data, which is copied once and must stay true to its original. */
export interface Publishing {
  /** Where this object has already been published. */
  locate(value: object): Place | undefined;
  /** Filled in by the encoder. After a refusal, the objects that lead to the refused one. */
  objects: object[];
  codes: Set<Code>;
  /** The URLs of the packages and built-in modules that it refers to. */
  modules: Set<string>;
  isThreadLocal: boolean;
}

const { isProxy } = types;

type Fields = Record<string, unknown>;

/** A function's `prototype` is not enumerable, but what was put on it must travel. */
export function prototypeOf(fn: object): object {
  return (fn as { prototype?: object }).prototype ?? {};
}

/** Whether `Writer.primitive` takes it. */
function isSimple(value: unknown): boolean {
  return typeof value === "object"
    ? value === null
    : typeof value !== "function" && typeof value !== "symbol" && typeof value !== "bigint";
}

/** For a plain object. @returns Nothing if there is more to it than the values of a few keys. */
function shapeOfRecord(value: object): Shape | undefined {
  const keys = Object.keys(value);
  return hasOnly(value, keys) ? shapeOf(keys) : undefined;
}

/** A closure is made from its captures, so both sides recurse through a chain of them, on a stack of limited size. */
const MAX_CLOSURE_DEPTH = 500;
const MAX_CODEC_DEPTH = 200;
const beingCoded: object[] = [];

/** What an attempt to copy a value found that the next must do differently. */
class Lessons {
  /** The fields of errors that cannot cross. */
  readonly omitted = new Map<object, string[]>();
  /** Buffers that are copied whole, since their views overlap. */
  readonly whole = new Set<object>();
  readonly standIns = new StandIns();
}

/** What comes after an object's usual contents. */
interface Trailer {
  keys: PropertyKey[];
  integrity: Integrity;
}

interface ProjectClass {
  type: unknown;
  /** An index into BASES, or -1. */
  base: number;
}

/** By prototype: the classes whose instances have been found fit to copy. */
const projectClasses = new WeakMap<object, ProjectClass>();

let messages = 0;

/** One is used for message after message, so `reset` must clear every field. */
class Encoder {
  readonly out: Writer = new Writer();
  readonly visited: Visited = new Visited();
  private message = 0;
  /** The object whose captures or contents are being written. */
  current = -1;
  /** Whether that is part of a snapshot, which stands in for its original; and the indexes of all such objects. */
  private inSnapshot = false;
  private snapshots: Set<number> | undefined = undefined;
  private linked: Map<Code, number> | undefined = undefined;
  private trailers: Map<number, Trailer> | undefined = undefined;
  private excerpts: ArrayBufferView[] | undefined = undefined;
  private closureDepth = 0;
  private shapes = 0;
  publishing: Publishing | undefined = undefined;
  lessons: Lessons | undefined = undefined;
  moves: Moves = "never";

  reset(): void {
    this.visited.clear();
    this.current = -1;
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
    if (shape === undefined) this.value(root);
    else this.record(root as object, shape, fields as unknown[]);
    for (let index = 0; index < visited.count; index++) {
      const kind = visited.kinds[index];
      if (kind >= Wire.Record || this.trailers !== undefined) this.complete(index, kind);
    }
    return (this.excerpts ?? this.lessons) === undefined || this.isWhole() ? this.out.finish() : 0;
  }

  private complete(index: number, kind: Wire): void {
    const object = this.visited.objects[index] as object;
    this.current = index;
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

  private value(value: unknown): void {
    if (typeof value === "object" ? value !== null : typeof value === "function") {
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

  private begin(kind: Wire, value: object, fields?: unknown[]): void {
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
  private beginWith(kind: Wire, value: object, keys: PropertyKey[]): void {
    const integrity = integrityOf(value);
    if (keys.length > 0 || integrity !== Integrity.Extensible) {
      if (this.refusesAccessors) refuseAccessors(value, keys);
      this.out.word(Wire.Extended);
      this.trailers ??= new Map();
      this.trailers.set(this.visited.count, { keys, integrity });
    }
    this.begin(kind, value);
  }

  private beginRecord(kind: Wire, value: object): void {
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
    if (typeof value === "function") this.function(value as AnyFunction);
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
    if (shape.message === this.message) {
      this.out.word(Keys.Repeated - shape.number);
      return;
    }
    shape.message = this.message;
    shape.number = this.shapes++;
    this.out.word(shape.bucket);
    writeShape(this.out, shape);
  }

  private otherObject(value: object, prototype: object | null): void {
    if (prototype === null) this.beginRecord(Wire.BareObject, value);
    else if (prototype === Array.prototype && Array.isArray(value)) this.array(value);
    else if (value instanceof Handle) this.handle(value.address);
    else if (value instanceof PackageExport) this.export(value);
    else if (codecFor(prototype) !== 0) this.coded(value, codecFor(prototype));
    else if (projectClasses.has(prototype)) this.projectInstance(value, projectClasses.get(prototype) as ProjectClass);
    else if (!this.builtIn(value, inThisRealm(prototype))) this.instance(value);
  }

  /** What the codec gives is a payload of its own, which the receiver must have whole before it makes the instance. */
  private coded(instance: object, entry: number): void {
    const [, codec] = registrationAt(entry);
    const name = instance.constructor.name;
    if (beingCoded.includes(instance))
      throw new Refusal(instance, `an instance of ${name} that holds itself`, "Leave the cycle out of its codec.");
    if (beingCoded.length === MAX_CODEC_DEPTH) {
      throw new GoError(
        "ERR_GO_LIMIT",
        `Cannot copy an instance of ${name} to another thread: it is inside more than ${MAX_CODEC_DEPTH} others ` +
          "that have codecs. Have the outermost codec give a flat list.",
      );
    }
    this.begin(Wire.Coded, instance);
    this.out.word(entry);
    beingCoded.push(instance);
    try {
      this.out.child(encode(codec.encode(instance), `what the codec for ${name} gave`));
    } finally {
      beingCoded.pop();
    }
    if (this.publishing) this.publishing.isThreadLocal = true;
  }

  private array(array: unknown[]): void {
    const kind = kindOfArray(array);
    this.beginWith(kind, array, symbolKeys(array));
    if (kind === Wire.Integers) this.out.integers(array as number[]);
    else if (kind === Wire.Floats) this.out.floats(array as number[]);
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
    else if (view !== undefined && ArrayBuffer.isView(value)) this.view(value, view);
    else if (prototype === ArrayBuffer.prototype) this.buffer(value as ArrayBuffer);
    else if (prototype === SharedArrayBuffer.prototype) this.handle(addressOfKept(value));
    else if (prototype === Object.prototype) this.plainObject(value);
    else if (prototype === Array.prototype && Array.isArray(value)) this.array(value);
    else if (prototype === Map.prototype) this.beginWith(Wire.Map, value, ownKeys(value));
    else if (prototype === Set.prototype) this.beginWith(Wire.Set, value, ownKeys(value));
    else if (isError(value)) this.error(value);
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

  private buffer(buffer: ArrayBuffer): void {
    refuseDetached(buffer, buffer);
    const record = isMarked(buffer) ? this.move(buffer) : 0;
    this.beginWith(record === 0 ? Wire.ArrayBuffer : Wire.MovedBuffer, buffer, ownKeys(buffer));
    if (record === 0) writeBuffer(this.out, buffer);
    else this.out.handle(record);
  }

  private move(buffer: ArrayBuffer): number {
    if (this.moves === "now") this.moves = new Transfers(false);
    return this.moves === "never" ? 0 : this.moves.add(buffer);
  }

  abandon(): void {
    this.out.abandon();
    if (typeof this.moves === "object") this.moves.abandon();
  }

  private view(view: ArrayBufferView, type: number): void {
    const { buffer } = view;
    refuseDetached(buffer, view);
    // A view of shared memory is a handle, and must cost little more.
    const keys = buffer instanceof SharedArrayBuffer ? [] : [...namedKeysOfView(view), ...symbolKeys(view)];
    if (isWorthExcerpting(view, type, this.publishing !== undefined) && !this.lessons?.whole.has(buffer)) {
      this.beginWith(Wire.Excerpt, view, keys);
      writeExcerpt(this.out, view, type);
      this.excerpts ??= [];
      this.excerpts.push(view);
    } else {
      this.beginWith(Wire.View, view, keys);
      writeView(this.out, view, type);
      this.value(buffer);
    }
  }

  private error(error: Error): void {
    if (error instanceof DOMException) {
      this.beginWith(Wire.DOMException, error, []);
      this.out.string(error.message);
      this.out.string(error.name);
    } else {
      this.beginWith(Wire.Error, error, []);
      this.value(errorClass(error, this.lessons?.omitted.get(error) ?? []));
    }
  }

  private instance(value: object): void {
    const base = BASES.findIndex((type) => value instanceof type);
    const refusal = instanceRefusal(value, (BASES[base] ?? Object).prototype);
    if (refusal !== undefined) {
      this.exportOrRefuse(refusal);
      return;
    }
    const prototype = Object.getPrototypeOf(value);
    const known = { type: ownConstructor(prototype), base };
    projectClasses.set(prototype, known);
    this.projectInstance(value, known);
  }

  private projectInstance(value: object, { type, base }: ProjectClass): void {
    this.beginRecord(Wire.Instance, value);
    this.out.word(base);
    // A refusal of the class gives the path to the instance.
    const { current } = this;
    this.current = this.visited.count - 1;
    this.value(type);
    this.current = current;
  }

  /** @returns Whether it belongs to a package, and so went by name. */
  private exported(value: object): boolean {
    const reference = linker.exportOf(value);
    if (reference !== undefined) this.export(reference);
    return reference !== undefined;
  }

  private exportOrRefuse(refusal: Refusal): void {
    const address = addressOfShareable(refusal.value as object);
    if (address !== undefined) this.handle(address);
    else if (!this.exported(refusal.value as object)) throw refusal;
  }

  private idOf(code: Code): number {
    this.publishing?.codes.add(code);
    this.linked ??= new Map();
    const id = this.linked.get(code) ?? (this.publishing ? code.register() : code.link());
    this.linked.set(code, id);
    return id;
  }

  private function(fn: AnyFunction): void {
    const code = Tag.codeOf(fn);
    if (code === undefined && /^[gs]et /.test(fn.name)) {
      throw new Refusal(
        fn,
        `an accessor (${fn.name}) that was taken out of its object literal or class`,
        "Declare it in the class that needs it, or define it with Object.defineProperty().",
      );
    }
    if (code === undefined) {
      this.exportOrRefuse(
        new Refusal(
          fn,
          `a function (${fn.name || "anonymous"}) that is neither in the project's source nor exported by a package`,
          "If bind() or a package made it, make that call inside a function of your own.",
        ),
      );
      return;
    }
    if (code.isPerThread && code.instance !== fn && this.exported(fn)) return;
    if (code.info.problem) throw new Refusal(fn, `${code.label}, which ${code.info.problem}`);
    const alteration = alterationOf(fn);
    if (alteration !== undefined)
      throw new Refusal(
        fn,
        `${code.label}, which ${alteration}`,
        "Write it as one class declaration, or move it to the top level of its module.",
      );
    if (code.instance === fn) {
      this.out.word(Wire.Singleton);
      this.out.word(this.idOf(code));
      return;
    }
    if (++this.closureDepth > MAX_CLOSURE_DEPTH) {
      throw new GoError(
        "ERR_GO_LIMIT",
        `Cannot copy ${code.label} to another thread: it is in a chain of more than ${MAX_CLOSURE_DEPTH} closures ` +
          "that each capture the next. Keep the functions in an array, and call them in a loop.",
      );
    }
    const captures = readCaptures(fn, code);
    const { current, inSnapshot } = this;
    this.inSnapshot = true;
    this.begin(Wire.Closure, fn);
    this.current = this.visited.count - 1;
    this.out.word(this.idOf(code));
    // Unboxed captures existed before the closure did, so they cannot lead back to it except through contents.
    for (const [index, capture] of code.info.captures.entries())
      if (!capture.boxed) this.capture(captures[index], capture.paths);
    if (code.info.isClass) {
      this.value(baseOf(fn));
      this.out.string(nameOfSymbol(familyOf(fn)));
    }
    this.current = current;
    this.inSnapshot = inSnapshot;
    this.closureDepth--;
  }

  private capture(value: unknown, paths: ReadPaths | null): void {
    const isWhole = paths === null || typeof value !== "object" || this.publishing !== undefined;
    this.value(isWhole ? value : this.learn().standIns.narrow(value, paths, (part) => this.visited.indexOf(part) >= 0));
  }

  private contents(value: object, kind: Wire): void {
    if (kind === Wire.Record) this.restOfRecord(this.visited.fields[this.current] as unknown[]);
    else if (kind === Wire.Array) this.list(value as unknown[]);
    else if (kind === Wire.Dictionary) this.entries(...(this.visited.fields[this.current] as [string[], unknown[]]));
    else if (kind === Wire.SparseArray) this.fields(value, [...Object.keys(value), "length"]);
    else if (kind === Wire.Map || kind === Wire.Set) this.list(entriesOf(value));
    else if (kind === Wire.Instance) this.instanceContents(value);
    else if (kind === Wire.Closure) this.closureContents(value);
    else if (kind === Wire.Error || kind === Wire.DOMException) this.errorFields(value as Error, kind);
    else this.fields(value, Object.keys(value));
  }

  private instanceContents(instance: object): void {
    const layout = privateLayoutFor(instance);
    if (layout !== undefined) this.list(layout.read(instance));
    if (instance instanceof Map || instance instanceof Set) this.list(entriesOf(instance));
    this.fields(instance, Object.keys(instance));
  }

  private entries(keys: string[], fields: unknown[]): void {
    writeKeys(this.out, keys);
    for (const field of fields) this.value(field);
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

  private list(values: unknown[]): void {
    const length = values.length;
    this.out.word(length);
    for (let i = 0; i < length; i++) this.value(values[i]);
  }

  private fields(value: object, keys: string[]): void {
    const shape = shapeOf(keys);
    if (shape === undefined) {
      this.out.word(Keys.Listed);
      writeKeys(this.out, keys);
    } else {
      this.shape(shape);
    }
    for (const key of keys) this.value((value as Fields)[key]);
  }

  private errorFields(error: Error, kind: Wire): void {
    const omitted = this.lessons?.omitted.get(error) ?? [];
    const layout = kind === Wire.Error ? privateLayoutOf(errorClass(error, omitted)) : undefined;
    if (layout !== undefined) this.list(layout.read(error));
    const keys = Object.getOwnPropertyNames(error).filter((key) => !omitted.includes(key) && isReadable(error, key));
    const visible = keys.filter((key) => isEnumerable(error, key));
    const hidden = keys.filter((key) => !isEnumerable(error, key));
    // The receiver may get an ancestor of the real class.
    const isRenamed =
      kind === Wire.Error && error.name !== Reflect.get(errorClass(error, omitted).prototype, "name", error);
    this.fields(error, isRenamed && !Object.hasOwn(error, "name") ? ["name", ...hidden] : hidden);
    this.fields(error, visible);
  }

  private closureContents(fn: object): void {
    const code = Tag.codeOf(fn) as Code;
    const captures = readCaptures(fn, code);
    for (const [index, capture] of code.info.captures.entries())
      if (capture.boxed) this.capture(captures[index], capture.paths);
    this.fields(fn, Object.keys(fn));
    this.fields(prototypeOf(fn), Object.keys(prototypeOf(fn)));
  }
}

function isError(value: object): value is Error {
  return value instanceof Error || (!(value instanceof Object) && types.isNativeError(value));
}

/** A Set's members, or a Map's keys and values in turn. A subclass's own methods are not asked. */
function entriesOf(collection: object): unknown[] {
  if (types.isSet(collection)) return [...Set.prototype.values.call(collection)];
  const entries: unknown[] = [];
  Map.prototype.forEach.call(collection, (value, key) => entries.push(key, value));
  return entries;
}

/** The class that `type` extends, if any. */
export function baseOf(type: object): unknown {
  const base = Object.getPrototypeOf(type);
  return base === Function.prototype ? null : base;
}

function readCaptures(fn: object, code: Code): unknown[] {
  try {
    return Tag.capturesOf(fn);
  } catch (error) {
    throw new Refusal(fn, `${code.label}, which uses a variable that has no value yet (${(error as Error).message})`);
  }
}

/** A field that cannot cross must not hide the error that carries it, so it is left out. Any other refusal stands. */
function learnFrom(refusal: Refusal, encoder: Encoder, subject: Subject): void {
  const { standIns, omitted } = encoder.learn();
  const chain = encoder.visited.chainTo(encoder.current, refusal.value).map((link) => standIns.originalOf(link));
  if (encoder.publishing) encoder.publishing.objects = chain.slice(0, -1) as object[];
  const carrier = chain.findLastIndex((link, index) => index < chain.length - 1 && isError(link as object));
  const error = chain[carrier] as Error;
  const key = carrier < 0 ? undefined : keyHolding(error, chain[carrier + 1]);
  const known = omitted.get(error) ?? [];
  if (key === undefined || known.includes(key)) throw describeRefusal(subject, chain, refusal);
  omitted.set(error, [...known, key]);
}

function attempt(encoder: Encoder, value: unknown, subject: Subject, shape?: Shape, fields?: unknown[]): number {
  encoder.out.start();
  try {
    const payload = encoder.run(value, shape, fields);
    if (payload === 0) encoder.abandon();
    return payload;
  } catch (thrown) {
    encoder.abandon();
    if (!(thrown instanceof Refusal)) throw thrown;
    learnFrom(thrown, encoder, subject);
    return 0;
  }
}

/** Taken while it is in use, since a getter can send a message too. One that threw is not put back. */
let spare: Encoder | undefined;

/** Most messages are one short string or one record of small values, which need no walk. */
export function encodeMessage(value: unknown, subject: Subject, moves: Moves): number {
  leaveHeadroom(subject === SENT_VALUE ? Headroom.Traffic : Headroom.Ordinary);
  if (typeof value === "string" && value.length <= SHORT_STRING) {
    const payload = newPayload(sizeOfSmall(value));
    putSmall(payload + HEADER, value);
    return payload;
  }
  const isPlain =
    typeof value === "object" && value !== null && !isProxy(value) && Object.getPrototypeOf(value) === Object.prototype;
  const shape = isPlain ? shapeOfRecord(value) : undefined;
  // An empty object may be a constant.
  if (shape === undefined || shape.keys.length === 0) return walk(value, subject, moves);
  const packed = shape.pack(value as object);
  return typeof packed === "number" ? packed : walk(value, subject, moves, undefined, shape, packed);
}

/** @returns A payload, which the caller owns, and which can be decoded any number of times. */
export function encode(value: unknown, subject: Subject, publishing?: Publishing): number {
  return publishing === undefined ? encodeMessage(value, subject, "never") : walk(value, subject, "never", publishing);
}

/** `shape` and `fields` are those of `value`, if it is a record that has been read already. */
function walk(
  value: unknown,
  subject: Subject,
  moves: Moves,
  publishing?: Publishing,
  shape?: Shape,
  fields?: unknown[],
): number {
  if (publishing !== undefined) leaveHeadroom(Headroom.Ordinary);
  else if (subject !== SENT_VALUE && types.isNativeError(value)) leaveHeadroom(Headroom.Error);
  const encoder = spare ?? new Encoder();
  spare = undefined;
  let payload = 0;
  for (let lessons: Lessons | undefined; payload === 0; encoder.reset()) {
    encoder.publishing = publishing;
    encoder.lessons = lessons;
    encoder.moves = moves;
    payload = attempt(encoder, value, subject, shape, fields);
    lessons = encoder.lessons;
    if (encoder.moves !== moves) (encoder.moves as Transfers).complete();
    if (publishing) publishing.objects = encoder.visited.list();
  }
  spare = encoder;
  return payload;
}

/** Rebuilds a value from a payload. The mirror of `encode.ts`. */
import { types } from "node:util";
import { readBuffer, readExcerpt, readView } from "./binary.ts";
import { BUILT_INS } from "./built-ins.ts";
import { type AnyFunction, type Code, linker, PackageExport, Tag } from "./code.ts";
import { registrationAt, useDecoder } from "./codecs.ts";
import { joinFamily } from "./families.ts";
import { wrapperOf } from "./handles.ts";
import { prototypeOf } from "./inspection.ts";
import { privateLayoutFor, privateLayoutOf } from "./private-state.ts";
import { addField, define, isAddress, readKeys, readShape, type Shape } from "./shapes.ts";
import { captureLabel, markReadOnly, SnapshotBox } from "./snapshots.ts";
import { readStrings } from "./strings.ts";
import { symbolNamed } from "./symbols.ts";
import { receiveMoved } from "./transfer.ts";
import { BASES, Integrity, isFlat, Keys, MAX_PRESIZED, Reader, Wire } from "./wire.ts";

type Fields = Record<string, unknown>;

/** Matching moves a pattern's `lastIndex`, shared memory is there to be written, and a codec may have frozen its result. */
function staysUnmarked(object: object, kind: Wire): boolean {
  if (!Object.isExtensible(object)) return true;
  return object instanceof RegExp || (kind === Wire.View && types.isSharedArrayBuffer((object as Uint8Array).buffer));
}

/** None of the class's own code runs. */
function newInstance(base: (new () => object) | undefined, type: AnyFunction): object {
  const object: object | undefined = base && Reflect.construct(base, [], type);
  return privateLayoutOf(type)?.blank(object) ?? object ?? Object.create(type.prototype);
}

/** Its own stack would be dear to capture and to format, only to be replaced by the original's. */
function newError(type: AnyFunction): object {
  const { stackTraceLimit } = Error;
  Reflect.set(Error, "stackTraceLimit", 0);
  const error = newInstance(Error, type);
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  Reflect.deleteProperty(error, "stack");
  return error;
}

function parseBigInt(hex: string): bigint {
  return hex.startsWith("-") ? -BigInt(`0x${hex.slice(1)}`) : BigInt(`0x${hex}`);
}

/** A decoder that has held more objects than this is not worth clearing. */
const MAX_OBJECTS_TO_REUSE = 64;

export class Decoder {
  /** In the encoder's order. */
  readonly objects: object[] = [];
  private count = 0;
  private readonly kinds: Wire[] = [];
  /** For each record with contents, its keys. */
  private readonly recordKeys: (string[] | undefined)[] = [];
  /** For each object that is part of a snapshot, the variable that it belongs to. */
  private readonly variables: (string | undefined)[] = [];
  private variable: string | undefined;
  private readonly input = new Reader();
  private readonly shapes: Shape[] = [];
  private shapeCount = 0;
  private extended: Set<number> | undefined = undefined;
  private boxes: Map<object, unknown[]> | undefined = undefined;

  constructor(payload: number, variable?: string) {
    this.input.start(payload);
    this.variable = variable;
  }

  restart(payload: number): this {
    this.input.start(payload);
    return this;
  }

  /** Lets go of what it made. @returns Whether it can be restarted. */
  clear(): boolean {
    if (this.count > MAX_OBJECTS_TO_REUSE) return false;
    for (let index = 0; index < this.count; index++) this.objects[index] = this;
    this.count = 0;
    this.shapeCount = 0;
    this.variable = undefined;
    this.extended = undefined;
    this.boxes = undefined;
    return true;
  }

  run(): unknown {
    const root = this.value();
    for (let index = 0; index < this.count; index++) {
      const kind = this.kinds[index];
      if (kind >= Wire.Record || this.extended !== undefined || this.variables[index] !== undefined)
        this.complete(index, kind);
    }
    return root;
  }

  private complete(index: number, kind: Wire): void {
    const object = this.objects[index];
    const variable = this.variables[index];
    this.variable = variable;
    if (kind === Wire.Record) this.restOfRecord(object as Fields, this.recordKeys[index] as string[]);
    else if (kind > Wire.Record) this.contents(object, kind);
    const integrity = this.extended?.has(index) ? this.trailer(object) : Integrity.Extensible;
    if (variable !== undefined && !staysUnmarked(object, kind)) markReadOnly(object, variable);
    if (variable !== undefined && kind === Wire.Excerpt) markReadOnly((object as Uint8Array).buffer, variable);
    if (integrity === Integrity.Frozen) Object.freeze(object);
    else if (integrity === Integrity.Sealed) Object.seal(object);
    else if (integrity === Integrity.Inextensible) Object.preventExtensions(object);
  }

  value(): unknown {
    const kind: Wire = this.input.word();
    if (kind <= Wire.String) return this.input.primitive(kind);
    return kind < Wire.FlatRecord ? this.reference(kind) : this.object(kind);
  }

  private object(kind: Wire): object {
    // The index is taken first, because a shell can mention further objects.
    const index = this.count++;
    this.objects[index] = this;
    this.kinds[index] = kind;
    this.variables[index] = this.variable;
    const shape = kind === Wire.FlatRecord || kind === Wire.Record ? this.shape(this.input.word()) : undefined;
    this.recordKeys[index] = shape?.keys;
    const shell = shape === undefined ? this.shell(kind) : shape.make(this.input);
    this.objects[index] = shell;
    return shell;
  }

  private shape(name: number): Shape {
    if (name <= Keys.Repeated) return this.shapes[Keys.Repeated - name];
    const shape = readShape(this.input, name);
    if (!isAddress(name)) this.shapes[this.shapeCount++] = shape;
    return shape;
  }

  private reference(kind: Wire): unknown {
    const input = this.input;
    switch (kind) {
      case Wire.BigInt:
        return parseBigInt(input.string());
      case Wire.Symbol:
        return symbolNamed(input.string());
      case Wire.Handle:
        return wrapperOf(input.word());
      case Wire.Singleton:
        return linker.codeAt(input.word()).instantiate();
      case Wire.Export:
        return linker.load(new PackageExport(...(JSON.parse(input.string()) as [string, string[], boolean])));
      case Wire.Seen:
        return this.objects[input.word()];
      case Wire.Published:
        return (wrapperOf(input.word()) as { objectAt(index: number): object }).objectAt(input.word());
      default:
        this.extended ??= new Set();
        this.extended.add(this.count);
        return this.value();
    }
  }

  private shell(kind: Wire): object {
    const input = this.input;
    switch (kind) {
      case Wire.Dictionary:
        // Made so, it is a hash table from the start, and V8 builds no hidden classes for its first keys.
        return Object.setPrototypeOf(Object.create(null), Object.prototype);
      case Wire.Object:
        return {};
      case Wire.Array:
      case Wire.SparseArray:
        return [];
      case Wire.Integers:
        return input.integers();
      case Wire.Floats:
        return input.floats();
      case Wire.Strings:
        return readStrings(input, false);
      case Wire.Map:
        return new Map();
      case Wire.Set:
        return new Set();
      case Wire.BareObject:
        return Object.create(null);
      case Wire.Instance:
        return newInstance(BASES[input.word()], this.value() as AnyFunction);
      case Wire.Error:
        return newError(this.value() as AnyFunction);
      case Wire.DOMException:
        return new DOMException(input.string(), input.string());
      case Wire.BuiltIn:
        return BUILT_INS[input.word()].join(...(this.list([]) as never[]));
      case Wire.Coded:
        return registrationAt(input.word())[1].decode(decode(input.word()));
      case Wire.MovedBuffer:
        return receiveMoved(input.word());
      case Wire.ArrayBuffer:
        return readBuffer(input);
      case Wire.Excerpt:
        return readExcerpt(input, this.variable !== undefined);
      case Wire.View:
        return readView(input, this);
      default:
        return this.closure(linker.codeAt(input.word()));
    }
  }

  private capture(code: Code, index: number): unknown {
    const outer = this.variable;
    this.variable ??= captureLabel(code, index);
    const value = this.value();
    this.variable = outer;
    return value;
  }

  private closure(code: Code): object {
    const captures = code.info.captures.map((capture, index) =>
      capture.boxed ? new SnapshotBox(code, index, undefined) : this.capture(code, index),
    );
    const fn = code.rebuild(captures, code.info.isClass ? this.value() : undefined);
    if (code.info.isClass) joinFamily(fn, symbolNamed(this.input.string()));
    if (code.info.isNamedByKey) Object.defineProperty(fn, "name", { value: this.input.string() });
    this.boxes ??= new Map();
    this.boxes.set(fn, captures);
    return fn;
  }

  private contents(object: object, kind: Wire): void {
    if (kind === Wire.Instance || kind === Wire.Error) privateLayoutFor(object)?.restore(object, this.list([]));
    if (kind === Wire.Array) {
      this.list(object as unknown[]);
    } else if (kind === Wire.Dictionary) {
      for (const key of this.entryKeys() as string[]) {
        if (key === "__proto__") define(object, key, this.value(), true);
        else (object as Fields)[key] = this.value();
      }
    } else if (kind === Wire.Map || kind === Wire.Set) {
      this.entries(object);
    } else if (kind === Wire.Closure) {
      this.closureContents(object);
    } else if (kind === Wire.Error || kind === Wire.DOMException) {
      this.defineFields(object, false);
      this.defineFields(object, true);
    } else {
      if (object instanceof Map || object instanceof Set) this.entries(object);
      for (const key of this.keys()) {
        if (kind === Wire.SparseArray && key === "length") (object as Fields).length = this.value();
        else addField(object, key, this.value());
      }
    }
  }

  /** A subclass's own methods are not called. */
  private entries(collection: object): void {
    const keys = this.entryKeys();
    if (collection instanceof Set) for (let i = 0; i < keys.length; i++) Set.prototype.add.call(collection, keys[i]);
    else for (let i = 0; i < keys.length; i++) Map.prototype.set.call(collection, keys[i], this.value());
  }

  private entryKeys(): unknown[] {
    return this.input.word() === Wire.Strings ? readStrings(this.input, true) : this.list([]);
  }

  private list(array: unknown[]): unknown[] {
    const length = this.input.word();
    // Setting a length is a call into V8, which pays only for a long array.
    if (length > 16) array.length = Math.min(length, MAX_PRESIZED);
    for (let i = 0; i < length; i++) array[i] = this.value();
    return array;
  }

  /** The shell has each of these keys already, so no setter is in the way. */
  private restOfRecord(record: Fields, keys: string[]): void {
    for (let field = this.input.word(); field >= 0; field = this.input.word()) record[keys[field]] = this.value();
  }

  private closureContents(fn: object): void {
    const code = Tag.codeOf(fn) as Code;
    for (const [index, box] of (this.boxes?.get(fn) ?? []).entries()) {
      if (box instanceof SnapshotBox) box.value = this.capture(code, index);
    }
    this.defineFields(fn, true);
    this.defineFields(prototypeOf(fn), true);
  }

  private trailer(target: object): Integrity {
    for (let left = this.input.word(); left > 0; left -= 3) {
      const [key, value, enumerable] = [this.value() as PropertyKey, this.value(), this.value() as boolean];
      if (key === "length" && Array.isArray(target)) target.length = value as number;
      else define(target, key, value, enumerable);
    }
    return this.input.word();
  }

  private keys(): string[] {
    const bucket = this.input.word();
    return bucket === Keys.Listed ? readKeys(this.input) : this.shape(bucket).keys;
  }

  /** Assignment could run into a setter of the class. */
  private defineFields(target: object, enumerable: boolean): void {
    for (const key of this.keys()) define(target, key, this.value(), enumerable);
  }
}

/** Taken while it is in use, since loading a package can receive a message too. */
let spare: Decoder | undefined;
/** For values that need no bookkeeping, and run no code of the program's. */
const direct = new Reader();

/** The payload is left as it is. */
export function decode(payload: number): unknown {
  return isFlat(payload) ? decodeFlat(payload) : decodeGraph(payload);
}

export function decodeFlat(payload: number): unknown {
  direct.start(payload);
  const kind: Wire = direct.word();
  return kind === Wire.FlatRecord ? readShape(direct, direct.word()).make(direct) : direct.primitive(kind);
}

function decodeGraph(payload: number): unknown {
  const decoder = spare?.restart(payload) ?? new Decoder(payload);
  spare = undefined;
  const value = decoder.run();
  if (decoder.clear()) spare = decoder;
  return value;
}

useDecoder(decode);

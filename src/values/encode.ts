/** Copies a value into a payload. What cannot cross is refused here, in the sender. */
import { types } from "node:util";
import { GoError } from "../errors.ts";
import { type AnyFunction, type Code, linker, PackageExport, Tag } from "./code.ts";
import { Handle } from "./handles.ts";
import {
  alterationOf,
  errorClass,
  instanceRefusal,
  isDense,
  isEnumerable,
  isPlainRecord,
  isReadable,
  ownConstructor,
  ownKeys,
  refuseAccessors,
  refuseDetached,
  symbolKeys,
} from "./inspection.ts";
import { describeRefusal, keyHolding, Refusal, type Subject } from "./refusal.ts";
import { addressOfBuffer } from "./shared-buffers.ts";
import { nameOfSymbol } from "./symbols.ts";
import { DENSE, SAME_KEYS, Wire, Writer } from "./wire.ts";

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

type Fields = Record<string, unknown>;

/** A function's `prototype` is not enumerable, but what was put on it must travel. */
export function prototypeOf(fn: object): object {
  return (fn as { prototype?: object }).prototype ?? {};
}

function sameKeys(a: string[], b: string[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** A closure is made from its captures, so both sides recurse through a chain of them, on a stack of limited size. */
const MAX_CLOSURE_DEPTH = 500;

let encoders = 0;

class Encoder {
  private readonly number = ++encoders;
  readonly out: Writer = new Writer();
  readonly objects: object[] = [];
  /** For each object, the index of the one that first mentioned it. */
  readonly parents: number[] = [];
  /** The object whose captures or contents are being written. */
  current = -1;
  private readonly kinds: Wire[] = [];
  private seen: Map<object, number> | undefined;
  private linked: Map<Code, number> | undefined;
  /** By index: the keys that an object's usual contents leave out. */
  private extras: Map<number, PropertyKey[]> | undefined;
  private closureDepth = 0;
  private lastKeys: string[] = [];
  private readonly publishing: Publishing | undefined;
  private readonly omitted: Map<object, string[]> | undefined;

  constructor(publishing: Publishing | undefined, omitted: Map<object, string[]> | undefined) {
    this.publishing = publishing;
    this.omitted = omitted;
  }

  run(root: unknown): number {
    this.value(root);
    for (this.current = 0; this.current < this.objects.length; this.current++) {
      this.contents(this.objects[this.current], this.kinds[this.current]);
      const extras = this.extras?.get(this.current);
      if (extras !== undefined) this.extraFields(this.objects[this.current], extras);
    }
    return this.out.finish();
  }

  private value(value: unknown): void {
    const out = this.out;
    if (typeof value === "number") {
      const isInteger = (value | 0) === value && (value !== 0 || 1 / value > 0);
      out.word(isInteger ? Wire.Integer : Wire.Float);
      if (isInteger) out.word(value);
      else out.float(value);
    } else if (typeof value === "string") this.text(Wire.String, value);
    else if (value === undefined) out.word(Wire.Undefined);
    else if (value === null) out.word(Wire.Null);
    else if (typeof value === "boolean") out.word(value ? Wire.True : Wire.False);
    else if (typeof value === "bigint") this.text(Wire.BigInt, value.toString(16));
    else if (typeof value === "symbol") this.symbol(value);
    else if (!this.reference(value as object)) this.shell(value as object);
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
    const index = value === this.objects[0] ? 0 : this.seen?.get(value);
    if (index !== undefined) {
      this.out.word(Wire.Seen);
      this.out.word(index);
      return true;
    }
    const place = this.publishing ? this.publishing.locate(value) : locateConstant(value, this.number);
    if (place === undefined) return false;
    this.out.word(Wire.Published);
    this.out.handle(place[0].address);
    this.out.word(place[1]);
    return true;
  }

  private begin(kind: Wire, value: object): void {
    this.out.word(kind);
    if (this.objects.length > 0) {
      this.seen ??= new Map();
      this.seen.set(value, this.objects.length);
    }
    this.objects.push(value);
    this.kinds.push(kind);
    this.parents.push(this.current);
  }

  /** Announces the object that begins next. */
  private extend(value: object, keys: PropertyKey[]): void {
    if (keys.length === 0) return;
    refuseAccessors(value, keys);
    this.out.word(Wire.Extended);
    this.extras ??= new Map();
    this.extras.set(this.objects.length, keys);
  }

  private beginBuiltIn(kind: Wire, value: object, keys = ownKeys(value)): void {
    this.extend(value, keys);
    this.begin(kind, value);
  }

  private beginRecord(kind: Wire, value: object): void {
    if (!isPlainRecord(value)) {
      const reference = kind === Wire.Instance ? undefined : linker.exportOf(value);
      if (reference !== undefined) {
        this.export(reference);
        return;
      }
      refuseAccessors(value, Object.keys(value));
      this.extend(
        value,
        ownKeys(value).filter((key) => typeof key === "symbol" || !isEnumerable(value, key)),
      );
    }
    this.begin(kind, value);
  }

  private shell(value: object): void {
    const prototype = Object.getPrototypeOf(value);
    if (typeof value === "function") this.function(value as AnyFunction);
    else if (types.isProxy(value)) this.exportOrRefuse(new Refusal(value, "a Proxy, whose traps cannot be copied"));
    else if (prototype === Object.prototype) this.beginRecord(Wire.Object, value);
    else if (prototype === Array.prototype) this.beginBuiltIn(Wire.Array, value, symbolKeys(value));
    else if (prototype === Map.prototype) this.beginBuiltIn(Wire.Map, value);
    else if (prototype === Set.prototype) this.beginBuiltIn(Wire.Set, value);
    else if (prototype === null) this.beginRecord(Wire.BareObject, value);
    else if (value instanceof Handle) this.handle(value.address);
    else if (value instanceof PackageExport) this.export(value);
    else if (!this.builtIn(value, prototype)) this.instance(value);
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
    const out = this.out;
    if (ArrayBuffer.isView(value)) return this.view(value, prototype);
    if (types.isSharedArrayBuffer(value)) {
      this.handle(addressOfBuffer(value));
    } else if (prototype === ArrayBuffer.prototype) {
      if (Reflect.get(value, "resizable"))
        throw new Refusal(value, "a resizable ArrayBuffer", "Copy it to a fixed one, with slice().");
      refuseDetached(value as ArrayBuffer, value);
      this.beginBuiltIn(Wire.ArrayBuffer, value);
      out.bytes(new Uint8Array(value as ArrayBuffer));
    } else if (prototype === Date.prototype) {
      this.beginBuiltIn(Wire.Date, value);
      out.float((value as Date).getTime());
    } else if (prototype === RegExp.prototype) {
      const { source, flags, global, sticky, lastIndex } = value as RegExp;
      this.beginBuiltIn(
        Wire.RegExp,
        value,
        ownKeys(value).filter((key) => key !== "lastIndex"),
      );
      out.string(source);
      out.string(flags);
      out.float(lastIndex);
      // Matching moves `lastIndex`, which every goroutine on the thread would see.
      if (this.publishing && (global || sticky)) this.publishing.isThreadLocal = true;
    } else if (prototype === URL.prototype) {
      this.begin(Wire.URL, value);
      out.string((value as URL).href);
    } else if (prototype === TextEncoder.prototype) {
      this.begin(Wire.TextEncoder, value);
    } else if (prototype === TextDecoder.prototype) {
      const { encoding, fatal, ignoreBOM } = value as InstanceType<typeof TextDecoder>;
      this.begin(Wire.TextDecoder, value);
      out.string(JSON.stringify([encoding, { fatal, ignoreBOM }]));
      // Decoding a stream leaves bytes in it.
      if (this.publishing) this.publishing.isThreadLocal = true;
    } else if (value instanceof Error) {
      this.error(value);
    } else {
      return false;
    }
    return true;
  }

  private view(view: ArrayBufferView, prototype: object): boolean {
    const isBuffer = prototype === Buffer.prototype;
    const name = isBuffer ? "Buffer" : (view as Uint8Array)[Symbol.toStringTag];
    if (prototype !== Reflect.get(globalThis, name).prototype) return false;
    refuseDetached(view.buffer, view);
    // A Buffer's ArrayBuffer is often a pool that holds other people's bytes.
    if (isBuffer && !types.isSharedArrayBuffer(view.buffer)) {
      this.begin(Wire.Buffer, view);
      this.out.bytes(view as Buffer);
      return true;
    }
    this.begin(Wire.View, view);
    this.out.string(name);
    this.out.float(view.byteOffset);
    this.out.float(view instanceof DataView ? view.byteLength : (view as Uint8Array).length);
    this.value(view.buffer);
    return true;
  }

  private error(error: Error): void {
    if (error instanceof DOMException) {
      this.begin(Wire.DOMException, error);
      this.out.string(error.message);
      this.out.string(error.name);
    } else {
      this.begin(Wire.Error, error);
      this.value(errorClass(error));
    }
  }

  private instance(value: object): void {
    const refusal = instanceRefusal(value);
    if (refusal !== undefined) {
      this.exportOrRefuse(refusal);
      return;
    }
    this.beginRecord(Wire.Instance, value);
    this.value(ownConstructor(Object.getPrototypeOf(value)));
  }

  private exportOrRefuse(refusal: Refusal): void {
    const reference = linker.exportOf(refusal.value as object);
    if (reference === undefined) throw refusal;
    this.export(reference);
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
    const outer = this.current;
    this.begin(Wire.Closure, fn);
    this.current = this.objects.length - 1;
    this.out.word(this.idOf(code));
    // Unboxed captures existed before the closure did, so they cannot lead back to it except through contents.
    for (const [index, capture] of code.info.captures.entries()) if (!capture.boxed) this.value(captures[index]);
    if (code.info.isClass) this.value(baseOf(fn));
    this.current = outer;
    this.closureDepth--;
  }

  private contents(value: object, kind: Wire): void {
    if (kind < Wire.Object) return;
    if (kind === Wire.Array) this.elements(value as unknown[]);
    else if (kind === Wire.Map) this.list([...(value as Map<unknown, unknown>)].flat());
    else if (kind === Wire.Set) this.list([...(value as Set<unknown>)]);
    else if (kind === Wire.Closure) this.closureContents(value);
    else if (kind === Wire.Error || kind === Wire.DOMException) this.errorFields(value as Error, kind);
    else this.fields(value, Object.keys(value));
  }

  private extraFields(value: object, keys: PropertyKey[]): void {
    this.list(keys.flatMap((key) => [key, Reflect.get(value, key), isEnumerable(value, key)]));
  }

  private list(values: unknown[]): void {
    const length = values.length;
    this.out.word(length);
    for (let i = 0; i < length; i++) this.value(values[i]);
  }

  private elements(array: unknown[]): void {
    if (isDense(array)) {
      this.out.word(DENSE);
      this.list(array);
    } else {
      this.out.word(0);
      this.fields(array, [...Object.keys(array), "length"]);
    }
  }

  private fields(value: object, keys: string[]): void {
    if (sameKeys(keys, this.lastKeys)) {
      this.out.word(SAME_KEYS);
    } else {
      this.out.word(keys.length);
      for (const key of keys) this.out.string(key);
      this.lastKeys = keys;
    }
    for (const key of keys) this.value((value as Fields)[key]);
  }

  private errorFields(error: Error, kind: Wire): void {
    const omitted = this.omitted?.get(error) ?? [];
    const keys = Object.getOwnPropertyNames(error).filter((key) => !omitted.includes(key) && isReadable(error, key));
    const visible = keys.filter((key) => isEnumerable(error, key));
    const hidden = keys.filter((key) => !isEnumerable(error, key));
    // The receiver may get an ancestor of the real class.
    const isRenamed = kind === Wire.Error && error.name !== errorClass(error).prototype.name;
    this.fields(error, isRenamed && !Object.hasOwn(error, "name") ? ["name", ...hidden] : hidden);
    this.fields(error, visible);
  }

  private closureContents(fn: object): void {
    const code = Tag.codeOf(fn) as Code;
    const captures = readCaptures(fn, code);
    for (const [index, capture] of code.info.captures.entries()) if (capture.boxed) this.value(captures[index]);
    this.fields(fn, Object.keys(fn));
    this.fields(prototypeOf(fn), Object.keys(prototypeOf(fn)));
  }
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

/** @returns The objects from the root down to the refused value. */
function chainTo(encoder: Encoder, value: unknown): unknown[] {
  const chain: unknown[] = value === encoder.objects[encoder.current] ? [] : [value];
  for (let index = encoder.current; index >= 0; index = encoder.parents[index]) chain.push(encoder.objects[index]);
  return chain.reverse();
}

/** @returns A payload, which the caller owns. */
export function encode(value: unknown, subject: Subject, publishing?: Publishing): number {
  let omitted: Map<object, string[]> | undefined;
  for (;;) {
    const encoder = new Encoder(publishing, omitted);
    try {
      const payload = encoder.run(value);
      if (publishing) publishing.objects = encoder.objects;
      return payload;
    } catch (thrown) {
      encoder.out.abandon();
      if (!(thrown instanceof Refusal)) throw thrown;
      const chain = chainTo(encoder, thrown.value);
      if (publishing) publishing.objects = chain.slice(0, -1) as object[];
      // A field that cannot cross must not hide the error that carries it: leave the field out.
      const carrier = chain.findLastIndex((link, index) => link instanceof Error && index < chain.length - 1);
      const error = chain[carrier] as Error;
      const key = carrier < 0 ? undefined : keyHolding(error, chain[carrier + 1]);
      if (key === undefined || omitted?.get(error)?.includes(key)) throw describeRefusal(subject, chain, thrown);
      omitted ??= new Map();
      omitted.set(error, [...(omitted.get(error) ?? []), key]);
    }
  }
}

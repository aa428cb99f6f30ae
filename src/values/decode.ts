/** Rebuilds a value from a payload. The mirror of `encode.ts`. */
import { types } from "node:util";
import { type AnyFunction, type Code, linker, PackageExport, Tag } from "./code.ts";
import { prototypeOf } from "./encode.ts";
import { wrapperOf } from "./handles.ts";
import { captureLabel, markReadOnly, SnapshotBox } from "./snapshots.ts";
import { symbolNamed } from "./symbols.ts";
import { DENSE, Reader, SAME_KEYS, Wire } from "./wire.ts";

function define(target: object, key: PropertyKey, value: unknown, enumerable: boolean): void {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

function parseBigInt(hex: string): bigint {
  return hex.startsWith("-") ? -BigInt(`0x${hex.slice(1)}`) : BigInt(`0x${hex}`);
}

export class Decoder {
  /** In the encoder's order. */
  readonly objects: object[] = [];
  private readonly kinds: Wire[] = [];
  /** For each object that is part of a snapshot, the variable that it belongs to. */
  private readonly variables: (string | undefined)[] = [];
  private variable: string | undefined;
  private readonly input: Reader;
  private lastKeys: string[] = [];
  private extended: Set<number> | undefined;
  private boxes: Map<object, unknown[]> | undefined;

  constructor(payload: number, variable?: string) {
    this.input = new Reader(payload);
    this.variable = variable;
  }

  run(): unknown {
    const root = this.value();
    for (let index = 0; index < this.objects.length; index++) {
      const object = this.objects[index];
      const kind = this.kinds[index];
      const variable = this.variables[index];
      this.variable = variable;
      if (kind >= Wire.Object) this.contents(object, kind);
      if (this.extended?.has(index)) this.extraFields(object);
      const staysWritable =
        kind === Wire.RegExp || (kind === Wire.View && types.isSharedArrayBuffer((object as Uint8Array).buffer));
      if (variable !== undefined && !staysWritable) markReadOnly(object, variable);
    }
    return root;
  }

  private value(): unknown {
    const input = this.input;
    const kind: Wire = input.word();
    switch (kind) {
      case Wire.Undefined:
        return undefined;
      case Wire.Null:
        return null;
      case Wire.True:
        return true;
      case Wire.False:
        return false;
      case Wire.Integer:
        return input.word();
      case Wire.Float:
        return input.float();
      case Wire.String:
        return input.string();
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
      case Wire.Extended:
        this.extended ??= new Set();
        this.extended.add(this.objects.length);
        return this.value();
      default: {
        // The index is taken first, because a shell can mention further objects.
        const index = this.objects.push(this) - 1;
        this.kinds.push(kind);
        this.variables.push(this.variable);
        const shell = this.shell(kind);
        this.objects[index] = shell;
        return shell;
      }
    }
  }

  private shell(kind: Wire): object {
    const input = this.input;
    switch (kind) {
      case Wire.Object:
        return {};
      case Wire.Array:
        return [];
      case Wire.Map:
        return new Map();
      case Wire.Set:
        return new Set();
      case Wire.BareObject:
        return Object.create(null);
      case Wire.Instance:
        return Object.create((this.value() as AnyFunction).prototype);
      case Wire.Error:
        return Reflect.construct(Error, [], this.value() as AnyFunction);
      case Wire.DOMException:
        return new DOMException(input.string(), input.string());
      case Wire.Date:
        return new Date(input.float());
      case Wire.RegExp:
        return Object.assign(new RegExp(input.string(), input.string()), { lastIndex: input.float() });
      case Wire.URL:
        return new URL(input.string());
      case Wire.TextEncoder:
        return new TextEncoder();
      case Wire.TextDecoder:
        return Reflect.construct(TextDecoder, JSON.parse(input.string()));
      case Wire.ArrayBuffer:
        return new Uint8Array(input.bytes()).buffer;
      case Wire.Buffer:
        return Buffer.from(input.bytes());
      case Wire.View:
        return this.view(input.string(), input.float(), input.float());
      default:
        return this.closure(linker.codeAt(input.word()));
    }
  }

  private view(name: string, offset: number, length: number): object {
    const buffer = this.value() as ArrayBuffer;
    if (name === "Buffer") return Buffer.from(buffer, offset, length);
    return Reflect.construct(Reflect.get(globalThis, name), [buffer, offset, length]);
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
    this.boxes ??= new Map();
    this.boxes.set(fn, captures);
    return fn;
  }

  private contents(object: object, kind: Wire): void {
    const input = this.input;
    if (kind === Wire.Array && input.word() === DENSE) {
      for (let left = input.word(); left > 0; left--) (object as unknown[]).push(this.value());
    } else if (kind === Wire.Map) {
      for (let left = input.word(); left > 0; left -= 2)
        (object as Map<unknown, unknown>).set(this.value(), this.value());
    } else if (kind === Wire.Set) {
      for (let left = input.word(); left > 0; left--) (object as Set<unknown>).add(this.value());
    } else if (kind === Wire.Closure) {
      this.closureContents(object);
    } else if (kind === Wire.Error || kind === Wire.DOMException) {
      this.defineFields(object, false);
      this.defineFields(object, true);
    } else if (kind === Wire.Instance) {
      this.defineFields(object, true);
    } else {
      for (const key of this.keys()) {
        if (key === "__proto__") define(object, key, this.value(), true);
        else (object as Record<string, unknown>)[key] = this.value();
      }
    }
  }

  private closureContents(fn: object): void {
    const code = Tag.codeOf(fn) as Code;
    for (const [index, box] of (this.boxes?.get(fn) ?? []).entries()) {
      if (box instanceof SnapshotBox) box.value = this.capture(code, index);
    }
    this.defineFields(fn, true);
    this.defineFields(prototypeOf(fn), true);
  }

  private extraFields(target: object): void {
    for (let left = this.input.word(); left > 0; left -= 3)
      define(target, this.value() as PropertyKey, this.value(), this.value() as boolean);
  }

  private keys(): string[] {
    const length = this.input.word();
    if (length !== SAME_KEYS) {
      this.lastKeys = new Array(length);
      for (let i = 0; i < length; i++) this.lastKeys[i] = this.input.key();
    }
    return this.lastKeys;
  }

  /** Assignment could run into a setter of the class. */
  private defineFields(target: object, enumerable: boolean): void {
    for (const key of this.keys()) define(target, key, this.value(), enumerable);
  }
}

/** The payload is left as it is. */
export function decode(payload: number): unknown {
  return new Decoder(payload).run();
}

/** What a compiled module registers on main. Nothing is parsed or resolved until one of its functions crosses. */
import { pathToFileURL } from "node:url";
import type { ModuleInfo, UnitInfo } from "../abi.ts";
import { onMain } from "../memory/arena.ts";
import { type AnyFunction, type CaptureReader, Tag } from "../values/code.ts";
import { Binding } from "./binding.ts";
import { noteReaders } from "./constants.ts";
import type { LoadedExports } from "./dynamic-imports.ts";
import { AssignmentGuard, checkChange } from "./holds.ts";
import { referenceToMeta } from "./import-meta.ts";
import { exportOf, noteImports, referenceInto } from "./packages.ts";
import { type Evaluated, PerThreadSource } from "./per-thread-source.ts";
import { noteSetup } from "./setups.ts";
import { referenceTo, SourceUnit, type UnitSource } from "./source-unit.ts";
import { locate } from "./unit.ts";

export interface CompiledModule {
  /** A URL, or for CommonJS a path. */
  location: string;
  /** The JSON of a ModuleInfo. */
  info(): string;
  readers(): (() => unknown)[];
  /** By the index of a binding, for those that are assigned anywhere. */
  writers?(): Record<number, (value: unknown) => void>;
  /** By "import specifier" or "require specifier", for the project modules that its functions name. */
  loaders?(): Record<string, () => unknown>;
  /** By the index of a binding: whether main is sure to be leaving that table as it is. */
  seals?(): Record<number, () => boolean>;
  isPerThread?: boolean;
  /** Specifiers that may name packages, with their namespaces. */
  imports(): [string, object][];
  resolve(specifier: string): string;
}

/** An object of exports, as opposed to data or a function that is all that its module exports. */
function hasMembers(exports: unknown): exports is object {
  if (typeof exports !== "object" || exports === null || exportOf(exports) !== undefined) return false;
  if (Object.prototype.toString.call(exports) === "[object Module]" || "__esModule" in exports) return true;
  const isPlain = Object.getPrototypeOf(exports) === Object.prototype;
  return isPlain && Object.values(exports).some((value) => typeof value === "function");
}

export class SourceModule implements UnitSource {
  readonly url: string;
  readonly perThread: PerThreadSource | undefined;
  /** For what its functions have loaded on demand: the binding of each member, or with no key, of the whole. */
  private readonly loaded = new Map<unknown, Map<string | undefined, Binding>>();
  private readonly compiled: CompiledModule;
  private readonly units: SourceUnit[] = [];
  private readonly bindings: Binding[] = [];
  private readonly resolved = new Map<string, string>();
  private readonly required = new Set<string>();
  private readonly setUp = new Set<string>();
  private parsed: ModuleInfo | undefined;
  private writers: Record<number, (value: unknown) => void> | undefined;
  private readers: (() => unknown)[] | undefined;

  constructor(compiled: CompiledModule) {
    this.compiled = compiled;
    this.url = compiled.location.startsWith("file:") ? compiled.location : pathToFileURL(compiled.location).href;
    if (compiled.isPerThread && onMain) this.perThread = new PerThreadSource(this.url, () => this.findBody());
    else noteReaders(compiled.readers);
    noteImports(() =>
      compiled
        .imports()
        .map(([specifier, exports]) => ({ exports, isNamespace: true, resolve: () => this.resolve(specifier) })),
    );
  }

  /** For compiled code. `captures` is undefined for a singleton, and null for another function without any. */
  tag(fn: AnyFunction, index: number, captures?: CaptureReader): AnyFunction {
    // A package may bring a precompiled library to another thread, where it is just a package too.
    if (!onMain) return fn;
    const unit = this.unit(index);
    if (captures === undefined) unit.declare(fn);
    Tag.attach(fn, unit, captures);
    return fn;
  }

  /** For compiled code, which had to name an anonymous default export in order to tag it. */
  nameDefault(fn: AnyFunction): AnyFunction {
    return Object.defineProperty(fn, "name", { value: "default" });
  }

  /** For compiled code, around each `require` that may name a package. */
  require(specifier: string, exports: unknown): unknown {
    if (!this.required.has(specifier)) noteImports(() => [{ exports, resolve: () => this.resolve(specifier) }]);
    this.required.add(specifier);
    return exports;
  }

  /** For compiled code, before a top-level statement that calls or assigns through what may be a package. */
  noteSetup(specifier: string, line: number): void {
    if (!this.setUp.has(specifier))
      noteSetup(() => ({
        module: this.url,
        statement: locate(this.url, line),
        location: this.resolveIfFound(specifier),
      }));
    this.setUp.add(specifier);
  }

  /** The statement may be a `require` of an optional package, inside a `try`. */
  private resolveIfFound(specifier: string): string {
    try {
      return this.resolve(specifier);
    } catch {
      return "node:";
    }
  }

  /** For compiled code, at the end of a per-thread module. */
  noteEvaluated(evaluated: Evaluated): void {
    this.perThread?.noteEvaluated(evaluated);
  }

  private findBody(): [SourceUnit, boolean] {
    const { unit, isAsync } = this.info.body as NonNullable<ModuleInfo["body"]>;
    return [this.unit(unit), isAsync];
  }

  ownVariable(index: number): string[] | undefined {
    const { name, isPerThread } = this.info.bindings[index];
    return isPerThread ? name.split(".") : undefined;
  }

  loaderFor(key: string): (() => unknown) | undefined {
    return this.compiled.loaders?.()[key];
  }

  /** From now on `loader` reaches these exports, and so does each function that it is nested in. */
  publishLoaded(loader: SourceUnit, specifier: string, exports: unknown): LoadedExports {
    const known = this.loaded.get(exports) ?? new Map<string | undefined, Binding>();
    this.loaded.set(exports, known);
    const keys = hasMembers(exports) ? Object.keys(exports) : undefined;
    const bindings = (keys ?? [undefined]).map((key) => {
      const label = key === undefined ? `the module "${specifier}"` : `the module-level \`${key}\` of "${specifier}"`;
      const read = (): unknown => (key === undefined ? exports : Reflect.get(exports as object, key));
      known.set(key, known.get(key) ?? new Binding(label, read));
      return known.get(key) as Binding;
    });
    for (const [index, { nested }] of this.info.units.entries()) {
      if (index === loader.index || nested.includes(loader.index)) this.unit(index).noteLoaded(bindings);
    }
    loader.linkCall();
    const references = bindings.map(referenceTo);
    return keys ? { members: keys.map((key, index) => [key, references[index]]) } : { whole: references[0] };
  }

  /** For compiled code, before it changes part of a module-level variable. */
  changeable(target: unknown, byMethod: boolean): unknown {
    checkChange(target, byMethod);
    return target;
  }

  /** For compiled code. */
  guard(): AssignmentGuard {
    return new AssignmentGuard();
  }

  private resolve(specifier: string): string {
    const location = this.resolved.get(specifier) ?? this.compiled.resolve(specifier);
    this.resolved.set(specifier, location);
    return location;
  }

  private get info(): ModuleInfo {
    this.parsed ??= JSON.parse(this.compiled.info()) as ModuleInfo;
    return this.parsed;
  }

  infoOf(index: number): UnitInfo {
    return this.info.units[index];
  }

  unit(index: number): SourceUnit {
    this.units[index] ??= new SourceUnit(this, index);
    return this.units[index];
  }

  binding(index: number): Binding {
    if (this.bindings[index] === undefined) {
      const { name, line, source, isOnlyCalled } = this.info.bindings[index];
      const reference = source && referenceInto(this.resolve(source[0]), source.slice(1));
      this.readers ??= this.compiled.readers();
      const label = `the module-level \`${name}\` (${locate(this.url, line)})`;
      this.bindings[index] = new Binding(label, this.readers[index], reference, isOnlyCalled);
      this.bindings[index].isSealed = this.compiled.seals?.()[index];
      this.bindings[index].referTo(referenceToMeta(name, this.bindings[index].address));
    }
    return this.bindings[index];
  }

  assign(index: number, value: unknown): void {
    this.writers ??= this.compiled.writers?.() ?? {};
    if (this.writers[index] === undefined) throw new TypeError("Assignment to constant variable.");
    this.writers[index](value);
  }
}

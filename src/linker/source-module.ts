/** What a compiled module registers on main. Nothing is parsed or resolved until one of its functions crosses. */
import { pathToFileURL } from "node:url";
import type { ModuleInfo, UnitInfo } from "../abi.ts";
import { onMain } from "../memory/arena.ts";
import { type AnyFunction, type CaptureReader, Tag } from "../values/code.ts";
import { Binding } from "./binding.ts";
import { noteReaders } from "./constants.ts";
import { AssignmentGuard } from "./holds.ts";
import { noteImports, referenceInto } from "./packages.ts";
import { noteSetup } from "./setups.ts";
import { SourceUnit, type UnitSource } from "./source-unit.ts";
import { locate } from "./unit.ts";

export interface CompiledModule {
  /** A URL, or for CommonJS a path. */
  location: string;
  /** The JSON of a ModuleInfo. */
  info(): string;
  readers(): (() => unknown)[];
  /** Specifiers that may name packages, with their namespaces. */
  imports(): [string, object][];
  resolve(specifier: string): string;
}

export class SourceModule implements UnitSource {
  readonly url: string;
  private readonly compiled: CompiledModule;
  private readonly units: SourceUnit[] = [];
  private readonly bindings: Binding[] = [];
  private readonly resolved = new Map<string, string>();
  private readonly required = new Set<string>();
  private readonly setUp = new Set<string>();
  private parsed: ModuleInfo | undefined;
  private readers: (() => unknown)[] | undefined;

  constructor(compiled: CompiledModule) {
    this.compiled = compiled;
    this.url = compiled.location.startsWith("file:") ? compiled.location : pathToFileURL(compiled.location).href;
    noteReaders(compiled.readers);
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
    if (!this.setUp.has(specifier)) noteSetup(() => [locate(this.url, line), this.resolveIfFound(specifier)]);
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
    }
    return this.bindings[index];
  }
}

/** Main's side of a unit: it knows the live variables, and publishes what the unit reaches when it crosses. */
import type { UnitInfo } from "../abi.ts";
import { expectToBlock } from "../scheduler/detours.ts";
import { type AnyFunction, PackageExport } from "../values/code.ts";
import { Binding } from "./binding.ts";
import { blocksThrough } from "./blocking.ts";
import { type BindingReference, type Cell, liveCell } from "./cells.ts";
import { noteLink, refresh } from "./holds.ts";
import { Members } from "./members.ts";
import type { PerThreadSource } from "./per-thread-source.ts";
import { announceModules } from "./setups.ts";
import { Unit, type UnitDescription } from "./unit.ts";

export interface UnitSource {
  readonly url: string;
  readonly perThread: PerThreadSource | undefined;
  /** For a binding that a per-thread module owns: the variable, and any member of it. */
  ownVariable(index: number): string[] | undefined;
  infoOf(index: number): UnitInfo;
  unit(index: number): SourceUnit;
  binding(index: number): Binding;
  assign(index: number, value: unknown): void;
}

type Visit = (binding: Binding, pass: number) => void;

let walks = 0;
let isLinking = true;

/** For a copy that stays on main, whose functions will read the real variables. */
export function withoutLinking(copy: () => void): void {
  const wasLinking = isLinking;
  isLinking = false;
  try {
    copy();
  } finally {
    isLinking = wasLinking;
  }
}

export function referenceTo(binding: Binding): BindingReference {
  return [binding.address, binding.label];
}

export class SourceUnit extends Unit {
  users = 0;
  private readonly alone: readonly SourceUnit[] = [this];
  readonly source: UnitSource;
  readonly index: number;
  private bindings: Binding[] = [];
  /** The exports of project modules that it has loaded with `import()` or `require()`. */
  private readonly loadedBindings: Binding[] = [];
  private members: Members | undefined;
  /** The list of a singleton's members, and then their values. */
  private readonly memberBindings: Binding[] = [];
  /** Whether a goroutine may have had it as a value. Until then its members, which are slow to check, cannot matter. */
  private isExposed = false;
  private visitedIn = 0;

  constructor(source: UnitSource, index: number) {
    super();
    this.source = source;
    this.index = index;
    this.isPerThread = source.perThread !== undefined;
  }

  /** For a function that is evaluated only once, straight after that. */
  declare(instance: AnyFunction): void {
    this.instance = instance;
    if (!this.isPerThread) this.members = new Members(instance);
  }

  noteLoaded(bindings: Binding[]): void {
    this.loadedBindings.push(...bindings.filter((binding) => !this.loadedBindings.includes(binding)));
  }

  override get info(): UnitInfo {
    return this.description?.info ?? this.source.infoOf(this.index);
  }

  override get url(): string {
    return this.source.url;
  }

  override cell(index: number): Cell {
    const binding = this.source.binding(index);
    const read = (): unknown => {
      // Unlike the main form, rebuilt code does not report the aliases that it makes.
      binding.isSealed = undefined;
      return binding.read();
    };
    return liveCell(read, (value) => this.source.assign(index, value));
  }

  override register(): number {
    if (this.id !== 0) return this.id;
    const { info, url, source, members } = this;
    const description: UnitDescription = { info, url, bindings: {}, nested: {} };
    const onMain = [...(info.usedOnMain ?? []), ...(info.calledOnMain ?? [])];
    this.bindings = info.bindings
      .filter((index) => !onMain.includes(index) && source.ownVariable(index) === undefined)
      .map((index) => source.binding(index));
    if (source.perThread !== undefined) this.describeHome(description, source.perThread);
    for (const index of info.bindings) description.bindings[index] = referenceTo(source.binding(index));
    for (const index of info.nested) description.nested[index] = source.unit(index).register();
    if (members !== undefined) {
      const bind = (name: string, read: () => unknown): BindingReference => this.bind(this.memberBindings, name, read);
      description.members = bind("the members", () => (this.isExposed ? members.list(bind) : undefined));
      this.memberBindings[0].isReadByRuntime = true;
      if (info.isClass) description.base = this.bind(this.bindings, "the base class", () => members.declaredBase);
    }
    this.isExposed ||= info.exposesItself;
    this.publish(description);
    if (description.body !== undefined) source.perThread?.noteRegistered(this.id);
    if (this.blocks()) expectToBlock(this.id);
    return this.id;
  }

  /** What a nested function reads does not count: that is likely to be a goroutine of its own. */
  private blocks(): boolean {
    const { info, source } = this;
    const isNested = (index: number): boolean =>
      info.nested.some((unit) => source.infoOf(unit).bindings.includes(index));
    return info.bindings.some(
      (index) =>
        this.bindings.includes(source.binding(index)) &&
        blocksThrough(source.binding(index), info.text) &&
        !isNested(index),
    );
  }

  /** Whoever reaches a function of a per-thread module reaches its body, and that reaches the modules that it needs. */
  private describeHome(description: UnitDescription, home: PerThreadSource): void {
    const own = this.info.bindings.map((index) => [index, this.source.ownVariable(index)]);
    description.home = home.url;
    description.ownVariables = Object.fromEntries(own);
    if (home.body === this) description.body = home.describe();
    for (const url of description.body?.needs ?? [home.url])
      this.bindings.push(new Binding(url, () => undefined, new PackageExport(url, [], true)));
  }

  private bind(list: Binding[], name: string, read: () => unknown): BindingReference {
    const binding = new Binding(`${name} of ${this.label}`, read);
    list.push(binding);
    return referenceTo(binding);
  }

  /** Visits each binding that this unit reaches, following the functions in their published values. */
  private walk(visit: Visit): void {
    const pass = ++walks;
    const pending: SourceUnit[] = [this];
    this.visitedIn = pass;
    for (let unit = pending.pop(); unit !== undefined; unit = pending.pop()) {
      SourceUnit.follow(unit.bindings, visit, pass, pending);
      SourceUnit.follow(unit.loadedBindings, visit, pass, pending);
      SourceUnit.follow(unit.memberBindings, visit, pass, pending);
    }
  }

  /** `bindings` may grow meanwhile: reading a list of members adds the bindings of the new ones. */
  private static follow(bindings: Binding[], visit: Visit, pass: number, pending: SourceUnit[]): void {
    for (const binding of bindings) {
      if (binding.visitedIn === pass) continue;
      binding.visitedIn = pass;
      visit(binding, pass);
      for (const next of binding.codes as SourceUnit[]) {
        if (!next.isExposed && !(binding.isOnlyCalled && binding.value === next.instance)) next.expose();
        if (next.visitedIn !== pass) pending.push(next);
        next.visitedIn = pass;
      }
    }
  }

  /** A walk that has passed it already must come back for its members. */
  private expose(): void {
    this.isExposed = true;
    this.visitedIn = 0;
    for (const binding of this.memberBindings) binding.withdraw();
  }

  override link(): number {
    if (!this.isExposed) this.expose();
    return this.linkCall();
  }

  /** Until it is exposed, its list of members is empty, and needs publishing only once. */
  private readsNothing(): boolean {
    const readsData = this.isExposed || this.bindings.length + this.loadedBindings.length > 0;
    return !readsData && this.memberBindings[0]?.isReadable === true;
  }

  override linkCall(): number {
    this.register();
    if (!isLinking) return this.id;
    if (!this.readsNothing()) this.walk(refresh);
    announceModules();
    noteLink(this.alone);
    return this.id;
  }

  reached(): Binding[] {
    const bindings: Binding[] = [];
    this.walk((binding) => bindings.push(binding));
    return bindings;
  }
}

/** Main's side of a unit: it knows the live variables, and publishes what the unit reaches when it crosses. */
import type { UnitInfo } from "../abi.ts";
import type { AnyFunction } from "../values/code.ts";
import { Binding } from "./binding.ts";
import { type BindingReference, type Cell, liveCell } from "./cells.ts";
import { noteLink, republish } from "./holds.ts";
import { Members } from "./members.ts";
import { Unit, type UnitDescription } from "./unit.ts";

export interface UnitSource {
  readonly url: string;
  infoOf(index: number): UnitInfo;
  unit(index: number): SourceUnit;
  binding(index: number): Binding;
}

type Visit = (binding: Binding, pass: number) => void;

let walks = 0;

function referenceTo(binding: Binding): BindingReference {
  return [binding.address, binding.label];
}

function refresh(binding: Binding, pass: number): void {
  if (!binding.isCurrent(pass)) republish(binding, pass);
  binding.checkModules();
}

export class SourceUnit extends Unit {
  users = 0;
  private readonly alone: readonly SourceUnit[] = [this];
  private readonly source: UnitSource;
  private readonly index: number;
  private bindings: Binding[] = [];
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
  }

  /** For a function that is evaluated only once, straight after that. */
  declare(instance: AnyFunction): void {
    this.instance = instance;
    this.members = new Members(instance);
  }

  override get info(): UnitInfo {
    return this.description?.info ?? this.source.infoOf(this.index);
  }

  override get url(): string {
    return this.source.url;
  }

  override cell(index: number): Cell {
    const { label, read } = this.source.binding(index);
    return liveCell(label, read);
  }

  override register(): number {
    if (this.id !== 0) return this.id;
    const { info, url, source, members } = this;
    const description: UnitDescription = { info, url, bindings: {}, nested: {} };
    this.bindings = info.bindings.map((index) => source.binding(index));
    for (const index of info.bindings) description.bindings[index] = referenceTo(source.binding(index));
    for (const index of info.nested) description.nested[index] = source.unit(index).register();
    if (members !== undefined) {
      const bind = (name: string, read: () => unknown): BindingReference => this.bind(this.memberBindings, name, read);
      description.members = bind("the members", () => (this.isExposed ? members.list(bind) : undefined));
      if (info.isClass) description.base = this.bind(this.bindings, "the base class", () => members.declaredBase);
    }
    this.isExposed ||= info.exposesItself;
    return this.publish(description);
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

  override linkCall(): number {
    this.register();
    this.walk(refresh);
    noteLink(this.alone);
    return this.id;
  }

  reached(): Binding[] {
    const bindings: Binding[] = [];
    this.walk((binding) => bindings.push(binding));
    return bindings;
  }
}

/** Main's side of a unit: it knows the live variables, and publishes what the unit reaches when it crosses. */
import type { UnitInfo } from "../abi.ts";
import { baseOf, prototypeOf } from "../values/encode.ts";
import { Binding } from "./binding.ts";
import { type Cell, liveCell } from "./cells.ts";
import { noteLink, refresh } from "./holds.ts";
import { type BindingReference, type Member, Unit, type UnitDescription } from "./unit.ts";

export interface UnitSource {
  readonly url: string;
  infoOf(index: number): UnitInfo;
  unit(index: number): SourceUnit;
  binding(index: number): Binding;
}

let walks = 0;

function referenceTo(binding: Binding): BindingReference {
  return [binding.address, binding.label];
}

export class SourceUnit extends Unit {
  users = 0;
  private readonly alone: readonly SourceUnit[] = [this];
  private readonly source: UnitSource;
  private readonly index: number;
  private bindings: Binding[] = [];
  private members: Member[] = [];
  private membersJson = "[]";
  private visitedIn = 0;

  constructor(source: UnitSource, index: number) {
    super();
    this.source = source;
    this.index = index;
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
    const { info, url, source, instance } = this;
    const description: UnitDescription = { info, url, bindings: {}, nested: {} };
    this.bindings = info.bindings.map((index) => source.binding(index));
    for (const index of info.bindings) description.bindings[index] = referenceTo(source.binding(index));
    for (const index of info.nested) description.nested[index] = source.unit(index).register();
    if (instance !== undefined) {
      description.members = this.addBinding(this.label, () => this.listMembers(instance));
      if (info.isClass) description.base = this.addBinding(`the base class of ${this.label}`, () => baseOf(instance));
    }
    return this.publish(description);
  }

  private addBinding(label: string, read: () => unknown): BindingReference {
    const binding = new Binding(label, read);
    this.bindings.push(binding);
    return referenceTo(binding);
  }

  /** Gives each new property of the function, or of its prototype, a binding. The running walk publishes it. */
  private listMembers(fn: object): string {
    this.addMembers(fn, false);
    if (Object.hasOwn(fn, "prototype")) this.addMembers(prototypeOf(fn), true);
    return this.membersJson;
  }

  private addMembers(holder: object, onPrototype: boolean): void {
    for (const key of Object.keys(holder)) {
      if (this.members.some((member) => member[0] === onPrototype && member[1] === key)) continue;
      const label = `\`${key}\` of ${this.label}`;
      this.members.push([onPrototype, key, ...this.addBinding(label, () => Reflect.get(holder, key))]);
      this.membersJson = JSON.stringify(this.members);
    }
  }

  /** Visits each binding that this unit reaches, following the functions in their published values. */
  private walk(visit: (binding: Binding, pass: number) => void): void {
    const pass = ++walks;
    const pending: SourceUnit[] = [this];
    this.visitedIn = pass;
    for (let unit = pending.pop(); unit !== undefined; unit = pending.pop()) {
      for (const binding of unit.bindings) {
        if (binding.visitedIn === pass) continue;
        binding.visitedIn = pass;
        visit(binding, pass);
        for (const next of binding.codes as SourceUnit[]) {
          if (next.visitedIn !== pass) pending.push(next);
          next.visitedIn = pass;
        }
      }
    }
  }

  override link(): number {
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

/** One function or class in its goroutine form, as any thread sees it. */
import { relative } from "node:path";
import type { UnitInfo } from "../abi.ts";
import { GoError } from "../errors.ts";
import { words } from "../memory/arena.ts";
import { MAX_UNITS, Root, UNIT_DIRECTORY } from "../memory/layout.ts";
import type { AnyFunction, Code } from "../values/code.ts";
import { decode } from "../values/decode.ts";
import { encode } from "../values/encode.ts";
import { markReadOnly } from "../values/snapshots.ts";
import { type BindingReference, type Cell, cellFor, forgetRepublished, liveCell, standInCell } from "./cells.ts";
import { entangle } from "./contact.ts";
import { evaluate } from "./evaluate.ts";
import { keepingLastMatch, noteLastMatchIsRead } from "./last-match.ts";
import { applyMembers } from "./member-copies.ts";
import type { Member } from "./members.ts";
import { follow, namespaceAt } from "./packages.ts";
import { type BodyDescription, VARIABLES } from "./per-thread-source.ts";
import { sourcePath } from "./project.ts";

export type Frame = unknown[];
/** Continues a frame with the result of what it waited for. */
export type Resumer = (frame: Frame, value: unknown, threw: boolean) => unknown;

/** What a unit's text evaluates to. */
export type UnitFactory = (unit: Unit) => Pick<Unit, "make" | "adopt" | "resume">;

export interface UnitDescription {
  info: UnitInfo;
  url: string;
  bindings: Record<number, BindingReference>;
  nested: Record<number, number>;
  /** For a singleton: bindings that hold the list of its members, and the class that it extends. */
  members?: BindingReference;
  base?: BindingReference;
  /** In a "use per-thread" module: its URL, and the path to each binding that is its own. */
  home?: string;
  ownVariables?: Record<number, string[]>;
  /** If this is that module's top-level code. */
  body?: BodyDescription;
}

/** By id. */
const units: (Unit | undefined)[] = [];
const instantiated: Unit[] = [];
let seenEpoch = 0;

export function locate(url: string, line: number): string {
  return `${relative(process.cwd(), sourcePath(url))}:${line}`;
}

export class Unit implements Code {
  id = 0;
  instance: AnyFunction | undefined;
  isPerThread = false;
  /** A class's `make` takes the base class to rebuild it on, or undefined to evaluate it afresh. */
  make: ((...captures: unknown[]) => AnyFunction) | undefined;
  /** Tags a function that native code has created, and gives it a twin. */
  adopt: ((fn: AnyFunction, ...captures: unknown[]) => AnyFunction) | undefined;
  resume: Resumer | undefined;
  protected description: UnitDescription | undefined;
  private perThreadInstance: AnyFunction | undefined;
  private cachedLabel: string | undefined;

  get info(): UnitInfo {
    return (this.description as UnitDescription).info;
  }

  get url(): string {
    return (this.description as UnitDescription).url;
  }

  get label(): string {
    this.cachedLabel ??= `${this.info.name || "the function"} (${locate(this.url, this.info.line)})`;
    return this.cachedLabel;
  }

  static at(id: number): Unit {
    return units[id] ?? new Unit().describe(id, decode(words[UNIT_DIRECTORY + id]) as UnitDescription);
  }

  private describe(id: number, description: UnitDescription): this {
    this.id = id;
    this.description = description;
    this.isPerThread = description.home !== undefined;
    while (units.length < id) units.push(undefined);
    units[id] = this;
    return this;
  }

  /** For main, which gives out the ids. */
  protected publish(description: UnitDescription): number {
    const id = units.length;
    if (id === MAX_UNITS) throw new GoError("ERR_GO_LIMIT", `Goroutines can reach at most ${id - 1} functions.`);
    words[UNIT_DIRECTORY + id] = encode(description, this.label);
    return this.describe(id, description).id;
  }

  register(): number {
    return this.id;
  }

  link(): number {
    return this.id;
  }

  linkCall(): number {
    return this.id;
  }

  /** For compiled code. */
  cell(index: number): Cell {
    const { bindings, home, ownVariables } = this.description as UnitDescription;
    const path = ownVariables?.[index];
    if (path !== undefined) {
      const write = (value: unknown): void => {
        (namespaceAt(home + VARIABLES) as Record<string, unknown>)[path[0]] = value;
      };
      return liveCell(() => follow(home + VARIABLES, path), write);
    }
    const reference = bindings[index];
    return this.info.calledOnMain?.includes(index) ? standInCell(...reference) : cellFor(...reference);
  }

  /** For compiled code. */
  nested(index: number): Unit {
    return this.inner(index).compile();
  }

  inner(index: number): Unit {
    return Unit.at((this.description as UnitDescription).nested[index]);
  }

  get bodyDescription(): BodyDescription {
    return (this.description as UnitDescription).body as BodyDescription;
  }

  /**
   * For a singleton of a per-thread module. This unit goes without an `instance`, so that whoever has only its id has
   * to call `instantiate`, which is contact with the thread.
   * @returns The code to tag `fn` with.
   */
  declarePerThread(fn: AnyFunction): Code {
    this.perThreadInstance = fn;
    return Object.create(this, { instance: { value: fn } });
  }

  private enterHome(): void {
    entangle();
    namespaceAt((this.description as UnitDescription).home as string);
  }

  private instantiatePerThread(): AnyFunction {
    this.enterHome();
    if (this.perThreadInstance !== undefined) return this.perThreadInstance;
    throw new GoError(
      "ERR_GO_CAPTURE",
      `${this.label} is in a "use per-thread" module, whose top-level code did not create it on this thread. ` +
        "Declare it unconditionally.",
    );
  }

  compile(): this {
    const { text, mappings, sources: generatedFrom } = this.info;
    if (this.make !== undefined || text === "") return this;
    const sources = generatedFrom?.map((source) => new URL(source, this.url).href) ?? [this.url];
    const map = Buffer.from(JSON.stringify({ version: 3, sources, names: [], mappings })).toString("base64");
    const comments = `//# sourceURL=${this.url}#${this.id}\n//# source${"MappingURL"}=data:application/json;base64,${map}`;
    if (this.info.readsLastMatch) noteLastMatchIsRead();
    const factory = keepingLastMatch(() => evaluate(`${text}\n${comments}`)) as UnitFactory;
    ({ make: this.make, adopt: this.adopt, resume: this.resume } = factory(this));
    return this;
  }

  rebuild(captures: unknown[], base: unknown): AnyFunction {
    // A function can arrive on a channel, at a goroutine that has been running since before main published for it.
    catchUpWithMain();
    if (this.isPerThread) this.enterHome();
    const make = this.make ?? (this.compile().make as AnyFunction);
    return (this.info.isClass ? make(base, ...captures) : make(...captures)) as AnyFunction;
  }

  instantiate(): AnyFunction {
    catchUpWithMain();
    if (this.instance === undefined) {
      if (this.isPerThread) return this.instantiatePerThread();
      const { base } = this.description as UnitDescription;
      this.instance = this.rebuild([], base && cellFor(...base).v);
      markReadOnly(this.instance, this.label);
      this.defineMembers();
      instantiated.push(this);
    }
    return this.instance;
  }

  /** Static fields and the like are module-level data: main ran their initialisers, and they are read on demand. */
  defineMembers(): void {
    const { members } = this.description as UnitDescription;
    applyMembers(this.instance as AnyFunction, cellFor(...(members as BindingReference)).v as Member[] | undefined);
  }
}

/** Id 0 stands for every function of a package. */
units.push(new Unit());

/** An M calls this before it runs anything that main may have started after a change to module-level data. */
export function catchUpWithMain(): void {
  if (words[Root.LinkEpoch] !== seenEpoch) relink();
}

function relink(): void {
  seenEpoch = words[Root.LinkEpoch];
  forgetRepublished();
  for (const unit of instantiated) unit.defineMembers();
}

/** Main's side of a "use per-thread" module. Its exports cross as a package's do: by reference. */
import { types } from "node:util";
import { GoError } from "../errors.ts";
import { allocate } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { type Code, PackageExport } from "../values/code.ts";
import { Refusal } from "../values/refusal.ts";
import { defineNamespace, exportOf, noteOwnExports } from "./packages.ts";

/** Followed by the address of a word that holds the id of the module's body. */
export const PER_THREAD = "gosched:per-thread/";
/** After such a URL: the module's variables, in place of its exports. */
export const VARIABLES = "#variables";

type Fields = Record<string, unknown>;

/** What the module hands over once its top-level code has run. */
export interface Evaluated {
  exports: object;
  /** For an ES module: the exports that it declares itself. */
  names?: string[];
  /** The exports of each module that it has loaded, and whether that was only for its effects. */
  needs: [object, boolean][];
  /** Accessors for the variables that other modules may be able to see. */
  variables: Fields;
}

/** What another thread needs besides the body's text. */
export interface BodyDescription {
  isAsync: boolean;
  /** For an ES module: all of its exports. */
  names: string[] | undefined;
  /** The URLs of the modules to load first. */
  needs: string[];
}

/** By `url`, and by the URL of the file. */
const modules = new Map<string, PerThreadSource>();
const evaluatedModules: PerThreadSource[] = [];

/** Whether `read` gives whatever `holder[key]` is set to. */
function follows(read: () => unknown, value: unknown, holder: Fields, key: string): boolean {
  if (!Object.is(holder[key], value)) return false;
  const probe = Symbol("probe");
  try {
    return Reflect.set(holder, key, probe) && read() === probe;
  } catch {
    return false;
  } finally {
    Reflect.set(holder, key, value);
  }
}

export class PerThreadSource {
  private readonly address: number = allocate(1);
  readonly url: string = PER_THREAD + this.address;
  private readonly file: string;
  private readonly findBody: () => [Code, boolean];
  private evaluated: Evaluated | undefined;

  /** `findBody` also says whether the top-level code awaits. */
  constructor(file: string, findBody: () => [Code, boolean]) {
    this.file = file;
    this.findBody = findBody;
    modules.set(this.url, this).set(file, this);
  }

  static at(url: string): PerThreadSource | undefined {
    return modules.get(url.replace(VARIABLES, ""));
  }

  get body(): Code {
    return this.findBody()[0];
  }

  get isAsync(): boolean {
    return this.findBody()[1];
  }

  noteRegistered(body: number): void {
    words[this.address] = body;
  }

  noteEvaluated(evaluated: Evaluated): void {
    const { exports, names, needs, variables } = evaluated;
    this.evaluated = evaluated;
    evaluatedModules.push(this);
    defineNamespace(this.url, names ? exports : { default: exports });
    defineNamespace(this.url + VARIABLES, variables);
    noteOwnExports(
      this.url,
      exports,
      names,
      needs.map(([needed]) => needed),
    );
  }

  describe(): BodyDescription {
    if (this.evaluated === undefined) {
      throw new GoError(
        "ERR_GO_UNSUPPORTED",
        `The top-level code of ${this.file} has not finished, but a goroutine needs that module. It is marked ` +
          '"use per-thread", so each thread would run that code again. Start goroutines from a function, or from another module.',
      );
    }
    const { exports, names, needs } = this.evaluated;
    const urls = (names ? needs : []).flatMap(([needed, isBare]) => {
      const url = exportOf(needed)?.url;
      return url !== undefined && (isBare || modules.has(url)) ? url : [];
    });
    return { isAsync: this.isAsync, names: names && Object.keys(exports), needs: urls };
  }

  private trace(read: () => unknown, value: unknown): PackageExport | undefined {
    const { exports, names, variables } = this.evaluated as Evaluated;
    const variable = Object.keys(variables).find((name) => follows(read, value, variables, name));
    if (variable !== undefined) return new PackageExport(this.url + VARIABLES, [variable], true);
    const key = Object.keys(names ? {} : Object(exports)).find(
      (key) => Object.getOwnPropertyDescriptor(exports, key)?.writable && follows(read, value, exports as Fields, key),
    );
    return key === undefined ? undefined : new PackageExport(this.url, ["default", key], true);
  }

  /** A trial shows whether `read` is a variable of such a module, through any chain of imports and re-exports. */
  static trace(read: () => unknown, value: unknown): PackageExport | undefined {
    for (const module of evaluatedModules) {
      const reference = module.trace(read, value);
      if (reference !== undefined) return reference;
    }
    return undefined;
  }

  /** A copy of the namespace of an ordinary module would show main's values of the variables that it re-exports. */
  static refusalOf(value: unknown): Refusal | undefined {
    if (evaluatedModules.length === 0 || !types.isModuleNamespaceObject(value) || exportOf(value as object)) return;
    const namespace = value as Fields;
    const name = Object.keys(namespace).find(
      (key) => typeof namespace[key] !== "function" && PerThreadSource.trace(() => namespace[key], namespace[key]),
    );
    if (name === undefined) return;
    const reason = `a whole namespace, which re-exports \`${name}\` from a "use per-thread" module`;
    return new Refusal(value, reason, `Import by name, or write out each member that is read, as in .${name}.`);
  }
}

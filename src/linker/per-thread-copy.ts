/** Another thread's copy of a "use per-thread" module, made when something first needs it. */
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { GoError } from "../errors.ts";
import { words } from "../memory/arena.ts";
import { type AnyFunction, Tag } from "../values/code.ts";
import { defineNamespace, defineScheme, namespaceAt, noteOwnExports } from "./packages.ts";
import { type BodyDescription, PER_THREAD, VARIABLES } from "./per-thread-source.ts";
import { Unit } from "./unit.ts";

export const bodies = {
  /** Runs top-level code, which no goroutine's cancellation may interrupt. */
  run: <T>(action: () => T): T => action(),
};

const copies = new Map<string, PerThreadCopy>();

export class PerThreadCopy {
  private readonly url: string;
  private readonly body: Unit;
  private readonly description: BodyDescription;
  private readonly namespace: object = Object.create(null);
  private variables: object = {};
  private ownNames = new Map<string, () => unknown>();
  private hasStarted = false;
  private failure: { error: unknown } | undefined;

  private constructor(url: string) {
    this.url = url;
    this.body = Unit.at(words[Number(url.slice(PER_THREAD.length))]);
    this.description = this.body.bodyDescription;
  }

  static at(url: string): PerThreadCopy {
    if (!copies.has(url)) copies.set(url, new PerThreadCopy(url));
    return copies.get(url) as PerThreadCopy;
  }

  /** For compiled code. */
  unit(index: number): Unit {
    return this.body.inner(index);
  }

  /** For compiled code. */
  tagSingleton(fn: AnyFunction, unit: Unit): AnyFunction {
    if (unit.info.name === "default") Object.defineProperty(fn, "name", { value: "default" });
    Tag.attach(fn, unit.declarePerThread(fn), null);
    return fn;
  }

  /** For compiled code, before its first statement. A circular import may use the module from here on. */
  begin(variables: object, exports: [string, () => unknown][]): void {
    this.variables = variables;
    this.ownNames = new Map(exports);
    for (const name of this.description.names ?? []) {
      const get = this.ownNames.get(name) ?? ((): never => this.refuseReExport(name));
      Object.defineProperty(this.namespace, name, { get, enumerable: true });
    }
    for (const url of this.description.needs) namespaceAt(url);
  }

  private refuseReExport(name: string): never {
    throw new GoError(
      "ERR_GO_UNSUPPORTED",
      `A goroutine read \`${name}\` from the namespace of ${this.body.url}, which is marked "use per-thread" and only ` +
        `re-exports it. Import it by name: import { ${name} } from "…".`,
    );
  }

  private evaluate(): unknown {
    this.hasStarted = true;
    const make = this.body.compile().make as AnyFunction;
    if (this.description.names !== undefined) return make.call(undefined, this);
    const path = fileURLToPath(this.body.url);
    const module = { exports: {}, id: path, filename: path, path: dirname(path) };
    Object.defineProperty(this.namespace, "default", { get: () => module.exports, enumerable: true });
    return make.call(module.exports, this, module, module.exports, path, module.path);
  }

  /** From now on nothing needs to ask this object. */
  private finish(): void {
    defineNamespace(this.url, this.namespace);
    defineNamespace(this.url + VARIABLES, this.variables);
    const { names } = this.description;
    const own = names?.filter((name) => this.ownNames.has(name));
    noteOwnExports(this.url, names ? this.namespace : Reflect.get(this.namespace, "default"), own, []);
  }

  /** One that awaits has been loaded ahead of the goroutine. */
  load(part: "exports" | "variables"): object {
    if (!this.hasStarted && !this.description.isAsync) {
      try {
        bodies.run(() => this.evaluate());
        this.finish();
      } catch (error) {
        this.failure = { error };
      }
    }
    if (this.failure !== undefined) throw this.failure.error;
    if (this.hasStarted) return part === "exports" ? this.namespace : this.variables;
    throw new GoError(
      "ERR_GO_UNSUPPORTED",
      `${this.body.url} uses top-level await, and this thread has not loaded it yet. Load it with \`await import()\`.`,
    );
  }

  /** `importers` wait for this, so a circular import must not wait for them. A failure is kept for `load` to throw. */
  async loadAhead(importers: string[] = []): Promise<void> {
    if (this.hasStarted || importers.includes(this.url)) return;
    for (const url of this.description.needs) {
      if (url.startsWith(PER_THREAD)) await PerThreadCopy.at(url).loadAhead([...importers, this.url]);
    }
    try {
      if (this.hasStarted) return;
      await bodies.run(() => this.evaluate());
      this.finish();
    } catch (error) {
      this.failure = { error };
    }
  }
}

defineScheme(PER_THREAD, (url) =>
  PerThreadCopy.at(url.replace(VARIABLES, "")).load(url.endsWith(VARIABLES) ? "variables" : "exports"),
);

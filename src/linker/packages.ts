/** Values of packages, of Node and of the language. They are never copied: each thread loads its own. */
import { createRequire, isBuiltin } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify, types } from "node:util";
import { STATELESS_GLOBALS } from "../abi.ts";
import { GoError } from "../errors.ts";
import { PackageExport } from "../values/code.ts";
import { bundledNamespace } from "./bundled.ts";
import { isOwnFile, isProjectFile } from "./project.ts";

const GLOBALS = "globalThis";
const OWN_API = "gosched";
/** In a path, in place of a key: what `util.promisify` makes of the function so far. */
const PROMISIFIED = "promisify()";
const STATELESS_MODULES = new Set([GLOBALS, OWN_API, "node:path", "node:path/posix", "node:path/win32", "node:buffer"]);

/** A module that some compiled file imported. It is looked into only when a value has to be traced. */
export interface Imported {
  exports: unknown;
  /** It came from `import * as`. Bundlers and test runners give ordinary objects for those. */
  isNamespace?: boolean;
  /** A URL, a path, or the name of a built-in module. */
  resolve(): string;
}

const require = createRequire(import.meta.url);
const namespaces = new Map<string, object>();
const unindexed: (() => Imported[])[] = [];
const origins = new WeakMap<WeakKey, PackageExport>();
const promisified = new WeakMap<object, unknown>();
/** Getters are read only if nothing else matches: some print deprecation warnings, or load more code. */
const unreadGetters: (() => void)[] = [];

export function noteImports(list: () => Imported[]): void {
  unindexed.push(list);
}

export function useOwnApi(api: object): void {
  namespaces.set(OWN_API, api);
  noteImports(() => [{ exports: api, resolve: () => OWN_API }]);
}

/** @returns A reference into the module at `location`, unless that is the project's own. */
export function referenceInto(location: string, path: string[]): PackageExport | undefined {
  let url = location;
  if (isBuiltin(location)) url = location.startsWith("node:") ? location : `node:${location}`;
  else if (location !== OWN_API && location !== GLOBALS && !URL.canParse(location)) url = pathToFileURL(location).href;
  if (isOwnFile(url)) url = OWN_API;
  return isProjectFile(url) ? undefined : new PackageExport(url, path, !STATELESS_MODULES.has(url));
}

function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Array.isArray(value);
}

function holdsFunctions(value: object): boolean {
  return Object.values(Object.getOwnPropertyDescriptors(value)).some((field) => typeof field.value === "function");
}

function inside(origin: PackageExport, key: string): PackageExport {
  return new PackageExport(origin.url, [...origin.path, key], origin.isThreadLocal);
}

function index(value: unknown, origin: PackageExport, depth: number): void {
  if (typeof value === "symbol" && Symbol.keyFor(value) === undefined && !origins.has(value))
    origins.set(value, origin);
  if (Object(value) !== value || origins.has(value as object) || ArrayBuffer.isView(value)) return;
  const object = value as object;
  // Plain data may be something that main has put there or changed, so it is copied like any other.
  if (origin.path.length > 0 && typeof object !== "function" && isPlain(object) && !holdsFunctions(object)) return;
  origins.set(object, origin);
  if (typeof object === "function" && Object.hasOwn(object, promisify.custom))
    unreadGetters.push(() => index(promisify(object), inside(origin, PROMISIFIED), 0));
  if (depth === 0) return;
  for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(object))) {
    const inner = inside(origin, key);
    const innerDepth = key === "default" ? depth : depth - 1;
    if (!field.get) {
      if (key !== "prototype") index(field.value, inner, innerDepth);
    } else if (field.enumerable) {
      unreadGetters.push(() => index(Reflect.get(object, key), inner, innerDepth));
    }
  }
}

function indexImported({ exports, resolve, isNamespace: isImported }: Imported): void {
  if (Object(exports) !== exports || origins.has(exports as object)) return;
  const location = resolve();
  const isNamespace = isImported || location === OWN_API || types.isModuleNamespaceObject(exports);
  const origin = referenceInto(location, isNamespace ? [] : ["default"]);
  if (origin) index(exports, origin, 2);
}

let hasIndexedGlobals = false;

function indexGlobals(): void {
  hasIndexedGlobals = true;
  for (const name of STATELESS_GLOBALS) {
    index(Reflect.get(globalThis, name), new PackageExport(GLOBALS, [name], false), 1);
  }
  for (const name of ["Promise", "fetch", "setTimeout", "clearTimeout", "setInterval", "clearInterval", "process"]) {
    index(Reflect.get(globalThis, name), new PackageExport(GLOBALS, [name], true), 0);
  }
  origins.set(process.env, new PackageExport(GLOBALS, ["process", "env"], true));
}

/** `promisify` copies the original's properties to its wrapper, and the `prototype` among them leads back. */
function originOfPromisified(value: object): PackageExport | undefined {
  if (typeof value !== "function" || Reflect.get(value, promisify.custom) !== value) return undefined;
  const original: unknown = value.prototype?.constructor;
  const origin = typeof original === "function" && original !== value ? exportOf(original) : undefined;
  return origin && inside(origin, PROMISIFIED);
}

/** What tsc and esbuild make of `import * as`: the package's exports as `default`, and a getter for each of them. */
function originOfLoweredNamespace(value: object): PackageExport | undefined {
  const exports: object = Object.getOwnPropertyDescriptor(value, "default")?.value;
  const origin = origins.get(exports);
  if (origin?.path.join() !== "default") return undefined;
  const keys = Object.keys(value).filter((key) => key !== "default");
  const forwards = keys.every((key) => key in exports && Object.getOwnPropertyDescriptor(value, key)?.get);
  return forwards && keys.length > 0 ? new PackageExport(origin.url, [], origin.isThreadLocal) : undefined;
}

/** Traces a value by identity, however it reached the caller. */
export function exportOf(value: object): PackageExport | undefined {
  if (!hasIndexedGlobals) indexGlobals();
  for (const list of unindexed.splice(0)) list().forEach(indexImported);
  if (typeof value === "symbol") return origins.get(value);
  while (!origins.has(value) && unreadGetters.length > 0 && (!isPlain(value) || holdsFunctions(value))) {
    try {
      unreadGetters.shift()?.();
    } catch {
      // A getter that throws exports nothing.
    }
  }
  return origins.get(value) ?? originOfPromisified(value) ?? originOfLoweredNamespace(value);
}

function requireNamespace(url: string): object {
  let exports: object;
  try {
    exports = require(url.startsWith("file:") ? fileURLToPath(url) : url);
  } catch (cause) {
    if ((cause as { code?: string }).code !== "ERR_REQUIRE_ASYNC_MODULE") throw cause;
    throw new GoError(
      "ERR_GO_UNSUPPORTED",
      `${url} uses top-level await, so a goroutine cannot load it through a static import yet. ` +
        "Load it inside the goroutine, with `await import()`.",
      { cause },
    );
  }
  noteImports(() => [{ exports, resolve: () => url }]);
  return types.isModuleNamespaceObject(exports)
    ? exports
    : Object.create(Object(exports), { default: { value: exports, enumerable: true } });
}

function loadBundled(url: string): object | undefined {
  const exports = bundledNamespace(url);
  if (exports !== undefined) noteImports(() => [{ exports, isNamespace: true, resolve: () => url }]);
  return exports;
}

export function namespaceAt(url: string): object {
  if (url === GLOBALS) return globalThis;
  const namespace = namespaces.get(url) ?? loadBundled(url) ?? requireNamespace(url);
  namespaces.set(url, namespace);
  return namespace;
}

function promisifyOnce(fn: () => void): unknown {
  if (!promisified.has(fn)) promisified.set(fn, promisify(fn));
  return promisified.get(fn);
}

export function follow(url: string, path: string[]): unknown {
  let value: unknown = namespaceAt(url);
  for (const key of path)
    value = key === PROMISIFIED ? promisifyOnce(value as () => void) : (value as Record<string, unknown>)[key];
  return value;
}

/** What `this` was for a function that was read from a package. */
export function holderOf(fn: object): unknown {
  const origin = exportOf(fn);
  return origin && origin.path.length > 1 ? follow(origin.url, origin.path.slice(0, -1)) : undefined;
}

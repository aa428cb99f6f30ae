/** Values of packages, of Node and of the language. They are never copied: each thread loads its own. */
import { createRequire, isBuiltin } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify, types } from "node:util";
import { STATELESS_GLOBALS } from "../abi.ts";
import { GoError } from "../errors.ts";
import { threadData } from "../memory/arena.ts";
import { type AnyFunction, PackageExport } from "../values/code.ts";
import { bundledNamespace } from "./bundled.ts";
import { keepingLastMatch } from "./last-match.ts";
import { BUNDLED, isOwnFile, isProjectFile } from "./project.ts";

const GLOBALS = "globalThis";
const OWN_API = "gosched";
/** In a path, in place of a key: what `util.promisify` makes of the function so far. */
const PROMISIFIED = "promisify()";
/** Functions of the runtime that travel inside its objects. */
const INTERNALS = "gosched:internals";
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
const imported = new Map<string, object>();
const unindexed: (() => Imported[])[] = [];
const origins = new WeakMap<WeakKey, PackageExport>();
const promisified = new WeakMap<object, unknown>();
/** Getters are read only if nothing else matches: some print deprecation warnings, or load more code. */
const unreadGetters: { key: string; read(): void }[] = [];
/** By name. */
const errorClasses = new Map<string, AnyFunction[]>();

export function noteImports(list: () => Imported[]): void {
  unindexed.push(list);
}

/** Loaders of namespaces that are no files, by the start of their URLs. */
const schemes = new Map<string, (url: string) => object>();
/** Packages with top-level await whose `import()` has failed on this thread. */
const failures = new Map<string, unknown>();

export function defineScheme(prefix: string, load: (url: string) => object): void {
  schemes.set(prefix, load);
}

type Tracer = (value: object) => PackageExport | undefined;

const tracers: Tracer[] = [];

/** For values that no module exports, but that each thread can find through a scheme. */
export function defineTracer(tracer: Tracer): void {
  tracers.push(tracer);
}

export function defineNamespace(url: string, namespace: object): void {
  namespaces.set(url, namespace);
}

export function useOwnApi(api: object): void {
  namespaces.set(OWN_API, api);
  noteImports(() => [{ exports: api, resolve: () => OWN_API }]);
}

export function shareInternal(name: string, fn: object): void {
  namespaces.set(INTERNALS, { ...namespaces.get(INTERNALS), [name]: fn });
  origins.set(fn, new PackageExport(INTERNALS, [name], false));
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
  if (Array.isArray(value)) return value.some((element) => typeof element === "function");
  const isFunction = (key: string): boolean => typeof Object.getOwnPropertyDescriptor(value, key)?.value === "function";
  return Object.getOwnPropertyNames(value).some(isFunction);
}

/** Bundlers and tsc export through getters, so an object that has one is a namespace rather than data. */
function isPlainData(value: object): boolean {
  if (typeof value === "function" || !isPlain(value) || holdsFunctions(value)) return false;
  return Array.isArray(value) || !Object.keys(value).some((key) => Object.getOwnPropertyDescriptor(value, key)?.get);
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
  if (origin.path.length > 0 && isPlainData(object)) return;
  origins.set(object, origin);
  if (typeof object === "function" && Object.hasOwn(object, promisify.custom))
    unreadGetters.push({ key: PROMISIFIED, read: () => index(promisify(object), inside(origin, PROMISIFIED), 0) });
  if (typeof object === "function" && object.prototype instanceof Error)
    errorClasses.set(object.name, [...(errorClasses.get(object.name) ?? []), object as AnyFunction]);
  if (depth === 0) return;
  for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(object))) {
    const inner = inside(origin, key);
    const innerDepth = key === "default" ? depth : depth - 1;
    if (!field.get) {
      if (key !== "prototype") index(field.value, inner, innerDepth);
    } else if (field.enumerable) {
      unreadGetters.push({ key, read: () => index(Reflect.get(object, key), inner, innerDepth) });
    }
  }
}

function indexImported({ exports, resolve, isNamespace: isImported }: Imported): void {
  if (Object(exports) !== exports || origins.has(exports as object)) return;
  const location = resolve();
  const isOwnApi = referenceInto(location, [])?.url === OWN_API;
  const isNamespace = isImported || isOwnApi || types.isModuleNamespaceObject(exports);
  const origin = referenceInto(location, isNamespace ? [] : ["default"]);
  if (origin === undefined) return;
  if (!imported.has(origin.url)) imported.set(origin.url, isNamespace ? (exports as object) : asNamespace(exports));
  index(exports, origin, 2);
}

/**
 * For a "use per-thread" module that has been evaluated. Even plain objects among its exports are its own, unless
 * they come from one of the modules in `borrowed`. `names` is undefined for CommonJS.
 */
export function noteOwnExports(url: string, exports: object, names: string[] | undefined, borrowed: object[]): void {
  const valuesOf = (holder: object): unknown[] =>
    Object.values(Object.getOwnPropertyDescriptors(Object(holder))).map(({ value }) => value);
  noteImports(() => {
    const foreign = new Set([...borrowed, ...borrowed.flatMap(valuesOf)]);
    const root = new PackageExport(url, names ? [] : ["default"], true);
    const claim = (value: unknown, origin: PackageExport, depth: number): void => {
      if (Object(value) !== value || foreign.has(value)) return;
      index(value, origin, depth);
      if (!origins.has(value as object)) origins.set(value as object, origin);
    };
    claim(exports, root, 0);
    for (const name of names ?? Object.keys(Object(exports))) claim(Reflect.get(exports, name), inside(root, name), 1);
    return [];
  });
}

let hasIndexedGlobals = false;

/** For `const has = Object.prototype.hasOwnProperty`. Typed arrays inherit theirs from a class that has no global. */
function indexPrototypes(): void {
  for (const name of STATELESS_GLOBALS) {
    const prototype: object | undefined = Reflect.get(globalThis, name)?.prototype;
    const origin = new PackageExport(GLOBALS, [name, "prototype"], false);
    if (prototype !== undefined && !origins.has(prototype)) origins.set(prototype, origin);
    for (let holder = prototype; holder; holder = Object.getPrototypeOf(holder)) {
      for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
        if (typeof value === "function" && Reflect.get(prototype as object, key) === value)
          index(value, inside(origin, key), 0);
      }
    }
  }
}

function indexGlobals(): void {
  hasIndexedGlobals = true;
  unreadGetters.push({ key: "prototype", read: indexPrototypes });
  for (const name of STATELESS_GLOBALS) {
    index(Reflect.get(globalThis, name), new PackageExport(GLOBALS, [name], false), 1);
  }
  for (const name of ["Promise", "fetch", "setTimeout", "clearTimeout", "setInterval", "clearInterval", "process"]) {
    index(Reflect.get(globalThis, name), new PackageExport(GLOBALS, [name], true), 0);
  }
  origins.set(process.env, new PackageExport(GLOBALS, ["process", "env"], true));
}

/** Reading some of these loads a part of Node, so only the one that a function is named after is looked at. */
const LAZY_GLOBALS = new Set(
  `setImmediate clearImmediate queueMicrotask AbortController AbortSignal Blob Event EventTarget File FormData Headers
  Request Response MessageChannel ReadableStream TransformStream WritableStream`.split(/\s+/),
);

function originOfGlobal(value: object): PackageExport | undefined {
  const name = typeof value === "function" && Object.getOwnPropertyDescriptor(value, "name")?.value;
  const isGlobal = LAZY_GLOBALS.has(name) && Reflect.get(globalThis, name) === value;
  return isGlobal ? new PackageExport(GLOBALS, [name], true) : undefined;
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
  // For a function, esbuild's wrapper may have no other key, but it inherits as the function does.
  const wrapsFunction =
    typeof exports === "function" && Object.getPrototypeOf(value) === Object.getPrototypeOf(exports);
  return forwards && (keys.length > 0 || wrapsFunction)
    ? new PackageExport(origin.url, [], origin.isThreadLocal)
    : undefined;
}

function readGetter(position: number): void {
  try {
    unreadGetters.splice(position, 1)[0].read();
  } catch {
    // A getter that throws exports nothing.
  }
}

/** Those that the packages which this thread has imported export. */
export function errorClassesNamed(name: string): AnyFunction[] {
  exportOf(globalThis);
  for (let i = unreadGetters.length - 1; i >= 0; i--) if (unreadGetters[i].key === name) readGetter(i);
  return errorClasses.get(name) ?? [];
}

/** Traces a value by identity, however it reached the caller. */
export function exportOf(value: object): PackageExport | undefined {
  if (!hasIndexedGlobals) indexGlobals();
  for (const list of unindexed.splice(0)) list().forEach(indexImported);
  if (typeof value === "symbol") return origins.get(value);
  while (!origins.has(value) && unreadGetters.length > 0 && (!isPlain(value) || holdsFunctions(value))) readGetter(0);
  let origin =
    origins.get(value) ?? originOfGlobal(value) ?? originOfPromisified(value) ?? originOfLoweredNamespace(value);
  for (const trace of tracers) origin ??= trace(value);
  return origin;
}

/** For something of main's runtime that an M on the same thread finds at `url`. */
export function offerInline(url: string, value: object): void {
  imported.set(url, value);
}

/** What the program got when it imported `url`, which under a test runner may be a mock. */
export function importedNamespace(url: string): object | undefined {
  exportOf(globalThis);
  return imported.get(url);
}

function isAsyncRefusal(error: unknown): boolean {
  return (error as { code?: string } | undefined)?.code === "ERR_REQUIRE_ASYNC_MODULE";
}

/** For main, which has loaded the package already, so that asking for it again runs nothing. */
export function usesTopLevelAwait(url: string): boolean {
  if (!url.startsWith("file:") || url.includes(BUNDLED)) return false;
  try {
    require(fileURLToPath(url));
    return false;
  } catch (error) {
    return isAsyncRefusal(error);
  }
}

/** For one that `require` may be unable to load. A failure is kept for whoever reads it. */
export async function importPackage(url: string, load: (url: string) => Promise<object>): Promise<void> {
  try {
    const exports = await load(url);
    namespaces.set(url, exports);
    noteImports(() => [{ exports, resolve: () => url }]);
  } catch (error) {
    failures.set(url, error);
  }
}

function requireNamespace(url: string): object {
  if (failures.has(url)) throw failures.get(url);
  let exports: object;
  try {
    exports = require(url.startsWith("file:") ? fileURLToPath(url) : url);
  } catch (cause) {
    if (!isAsyncRefusal(cause)) throw cause;
    throw new GoError(
      "ERR_GO_UNSUPPORTED",
      `${url} uses top-level await, and this thread has not loaded it yet. Load it with \`await import()\`.`,
      { cause },
    );
  }
  noteImports(() => [{ exports, resolve: () => url }]);
  return types.isModuleNamespaceObject(exports) ? exports : asNamespace(exports);
}

function asNamespace(exports: unknown): object {
  return Object.create(Object(exports), { default: { value: exports, enumerable: true } });
}

/** From a bundle's side file, or for an M on main's own thread, as the program imported it. */
function borrowNamespace(url: string): object | undefined {
  const exports = threadData?.fromMain?.(url) ?? bundledNamespace(url);
  if (exports !== undefined) noteImports(() => [{ exports, isNamespace: true, resolve: () => url }]);
  return exports;
}

export function namespaceAt(url: string): object {
  if (url === GLOBALS) return globalThis;
  return namespaces.get(url) ?? loadNamespace(url);
}

/** A scheme defines its namespace itself, once that is complete. */
function loadNamespace(url: string): object {
  for (const [prefix, load] of schemes) if (url.startsWith(prefix)) return load(url);
  const namespace = keepingLastMatch(() => borrowNamespace(url) ?? requireNamespace(url));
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

/**
 * `import()` and `require()` inside a goroutine. This thread loads a package itself. A module of the project is loaded
 * by main, so that its top-level code runs once, and its exports are module-level data like any other.
 */
import { existsSync, realpathSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { onMain } from "../memory/arena.ts";
import { type BindingReference, cellFor } from "./cells.ts";
import { entangle } from "./contact.ts";
import { importerFor } from "./importer.ts";
import { modulesLoading } from "./loaded-ahead.ts";
import { noteImports } from "./packages.ts";
import { isProjectFile } from "./project.ts";
import { Service } from "./requests.ts";
import type { SourceModule } from "./source-module.ts";
import type { SourceUnit } from "./source-unit.ts";
import { catchUpWithMain, Unit } from "./unit.ts";

const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+/;

/** Needs no resolver, which would know neither TypeScript's specifiers nor packages that only `import` can load. */
function namesPackage(parent: string, specifier: string): boolean {
  if (isBuiltin(specifier) || specifier === "gosched") return true;
  if (/^[./]/.test(specifier) || URL.canParse(specifier)) return !isProjectFile(new URL(specifier, parent).href);
  const name = PACKAGE_NAME.exec(specifier)?.[0] ?? "";
  const folder = (createRequire(parent).resolve.paths(specifier) ?? [])
    .map((path) => join(path, name))
    .find(existsSync);
  // A workspace is linked into node_modules. With no folder it is an alias or missing, which main can tell.
  return folder !== undefined && !isProjectFile(pathToFileURL(realpathSync(folder)).href);
}

interface Request {
  unit: number;
  kind: "import" | "require";
  specifier: string;
  options?: ImportCallOptions;
}

/** The binding of each export, or of the whole if it is not an object of exports. */
export type LoadedExports = { members: [string, BindingReference][] } | { whole: BindingReference };

function loadOnMain({ unit, kind, specifier, options }: Request): unknown {
  const { source, url } = Unit.at(unit) as SourceUnit;
  const original = (source as SourceModule).loaderFor(`${kind} ${specifier}`);
  if (original !== undefined) return original();
  return kind === "import" ? importerFor(url)(specifier, options) : createRequire(url)(specifier);
}

const loading = new Service((request: Request): LoadedExports | Promise<LoadedExports> => {
  const unit = Unit.at(request.unit) as SourceUnit;
  const publish = (exports: unknown): LoadedExports =>
    (unit.source as SourceModule).publishLoaded(unit, request.specifier, exports);
  const loaded = loadOnMain(request);
  return request.kind === "import" ? Promise.resolve(loaded).then(publish) : publish(loaded);
});

/** Main need be asked only once for each function, since every later `go` keeps what it has published up to date. */
const answers = new Map<string, LoadedExports>();

function keyOf({ unit, kind, specifier }: Request): string {
  return `${unit} ${kind} ${specifier}`;
}

/** By the bindings of their members, so that loading a module twice gives one object. */
const views = new Map<string, object>();

function viewOf(request: Request, exports: LoadedExports): unknown {
  answers.set(keyOf(request), exports);
  catchUpWithMain();
  if ("whole" in exports) return cellFor(...exports.whole).v;
  const key = exports.members.map(([, [binding]]) => binding).join();
  const view = views.get(key) ?? {};
  for (const [name, reference] of views.has(key) ? [] : exports.members) {
    const cell = cellFor(...reference);
    const set = (value: unknown): void => {
      cell.target = value;
    };
    Object.defineProperty(view, name, { get: () => cell.v, set, enumerable: true });
  }
  views.set(key, Object.preventExtensions(view));
  return view;
}

export function requireFrom({ id, url }: Unit, specifier: string): unknown {
  entangle();
  if (!namesPackage(url, specifier)) {
    const request: Request = { unit: id, kind: "require", specifier };
    return onMain ? loadOnMain(request) : viewOf(request, answers.get(keyOf(request)) ?? loading.askAndWait(request));
  }
  const require = createRequire(url);
  const exports: unknown = require(specifier);
  noteImports(() => [{ exports, resolve: () => require.resolve(specifier) }]);
  return exports;
}

export async function importFrom({ id, url }: Unit, name: unknown, options?: ImportCallOptions): Promise<unknown> {
  entangle();
  const specifier = String(name);
  if (namesPackage(url, specifier)) return importerFor(url)(specifier, options);
  const request: Request = { unit: id, kind: "import", specifier, options };
  if (onMain) return loadOnMain(request);
  const exports = answers.get(keyOf(request)) ?? (await loading.ask(request));
  await modulesLoading();
  return viewOf(request, exports);
}

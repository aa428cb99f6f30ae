/** `import()` and `require()` inside a goroutine. Project modules are refused: their top-level code would run again. */
import { existsSync, realpathSync } from "node:fs";
import Module, { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { GoError } from "../errors.ts";
import { entangle } from "./contact.ts";
import { noteImports } from "./packages.ts";
import { isProjectFile } from "./project.ts";

type Importer = (specifier: string, options?: ImportCallOptions) => Promise<unknown>;

const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+/;

/** Needs no resolver, which would know neither TypeScript's specifiers nor packages that only `import` can load. */
function namesProjectModule(parent: string, specifier: string): boolean {
  if (isBuiltin(specifier) || specifier === "gosched") return false;
  if (/^[./]/.test(specifier) || URL.canParse(specifier)) return isProjectFile(new URL(specifier, parent).href);
  const { resolve } = createRequire(parent);
  const name = PACKAGE_NAME.exec(specifier)?.[0] ?? "";
  const folders = (resolve.paths(specifier) ?? []).map((folder) => join(folder, name));
  // A workspace is linked into node_modules. With no folder, it is an alias from package.json, or missing.
  return isProjectFile(pathToFileURL(realpathSync(folders.find(existsSync) ?? resolve(specifier))).href);
}

function checkIsPackage(parent: string, specifier: string): void {
  entangle();
  if (!namesProjectModule(parent, specifier)) return;
  throw new GoError(
    "ERR_GO_UNSUPPORTED",
    `A goroutine cannot load the project module "${specifier}" on demand yet. Import it at the top of the file.`,
  );
}

export function requireFrom(parent: string, specifier: string): unknown {
  checkIsPackage(parent, specifier);
  const require = createRequire(parent);
  const exports: unknown = require(specifier);
  noteImports(() => [{ exports, resolve: () => require.resolve(specifier) }]);
  return exports;
}

const importers = new Map<string, Importer>();

/** An `import()` that resolves from `parent`. The public ways to get one need a flag, or print a warning. */
function newImporter(parent: string): Importer {
  const module = new Module(parent) as Module & { _compile(source: string, path: string): void };
  module._compile("module.exports = (specifier, options) => import(specifier, options);", fileURLToPath(parent));
  importers.set(parent, module.exports);
  return module.exports;
}

export async function importFrom(parent: string, specifier: unknown, options?: ImportCallOptions): Promise<unknown> {
  checkIsPackage(parent, String(specifier));
  return (importers.get(parent) ?? newImporter(parent))(String(specifier), options);
}

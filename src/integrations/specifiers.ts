/** TypeScript's ways to name a file: `./x.js` or `./x` for `./x.ts`, and the aliases of `tsconfig.json`. */
import { statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isProjectFile } from "../linker/project.ts";
import { tsconfigFor } from "./tsconfig.ts";

const ENDINGS = [".ts", ".tsx", ".js", ".jsx"];

export function isScript(path: string): boolean {
  return /\.([cm]?[jt]s|[jt]sx)$/.test(path);
}

/** Node may not know the extension, so for these files it is asked only for their text. */
export function needsStripping(path: string): boolean {
  return /\.([cm]?ts|[jt]sx)$/.test(path);
}

export function isRelative(specifier: string): boolean {
  return /^\.\.?(\/|$)/.test(specifier);
}

/** The relative URL of the file `to`, as seen from the file `from`. */
export function relativeUrl(from: string, to: string): string {
  const url = relative(dirname(from), to).split(sep).map(encodeURIComponent).join("/");
  return isRelative(url) ? url : `./${url}`;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function indexesIn(folder: string): string[] {
  return ENDINGS.map((ending) => join(folder, `index${ending}`));
}

function candidatesFor(name: string): string[] {
  if (isScript(name)) return [name, name.replace(/js(x?)$/, "ts$1"), name.replace(/js$/, "tsx")];
  return [name, ...ENDINGS.map((ending) => name + ending), ...indexesIn(name)];
}

/** @returns The path of the file that the module at `parent` means, unless it means a package or nothing. */
export function findFile(specifier: string, parent: string): string | undefined {
  if (isRelative(specifier)) {
    // To `import` a specifier is a URL, and to `require` a path. They differ in what # and % mean.
    const asPath = join(parent, "..", specifier);
    const names = /%[\da-f]{2}/i.test(specifier) ? [fileURLToPath(new URL(specifier, pathToFileURL(parent)))] : [];
    const namesFolder = /(^|\/)\.{0,2}$/.test(specifier);
    return [...names, asPath].flatMap(namesFolder ? indexesIn : candidatesFor).find(isFile);
  }
  if (isBuiltin(specifier) || isAbsolute(specifier) || !needsStripping(parent)) return undefined;
  return tsconfigFor(parent)?.aliases(specifier).flatMap(candidatesFor).find(isFile);
}

function findAsNode(specifier: string, parent: string): string | undefined {
  try {
    return isBuiltin(specifier) ? undefined : createRequire(parent).resolve(specifier);
  } catch {
    return undefined;
  }
}

/** For tools that do not run the program. @returns The file that the hook would load, in a package or not. */
export function findAnywhere(specifier: string, parent: string): string | undefined {
  const [first, second] = needsStripping(parent) ? [findFile, findAsNode] : [findAsNode, findFile];
  return first(specifier, parent) ?? second(specifier, parent);
}

/** @returns What Node should resolve in its place. For `require` that is a path, and otherwise a URL. */
export function typeScriptSpecifier(specifier: string, parentUrl: string | undefined, isRequire: boolean): string {
  if (parentUrl === undefined || !isProjectFile(parentUrl)) return specifier;
  const parent = fileURLToPath(parentUrl);
  const file = needsStripping(parent) ? findFile(specifier, parent) : undefined;
  if (file === undefined) return specifier;
  return isRequire ? file : pathToFileURL(file).href;
}

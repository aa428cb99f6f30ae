/** TypeScript's ways to name a file: `./x.js` or `./x` for `./x.ts`, and the aliases of `tsconfig.json`. */
import { statSync } from "node:fs";
import { isBuiltin } from "node:module";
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

function candidatesFor(name: string): string[] {
  if (isScript(name)) return [name, name.replace(/js(x?)$/, "ts$1"), name.replace(/js$/, "tsx")];
  return [name, ...["", `${sep}index`].flatMap((index) => ENDINGS.map((ending) => name + index + ending))];
}

/** @returns The path of the file that the module at `parent` means, unless it means a package or nothing. */
export function findFile(specifier: string, parent: string): string | undefined {
  if (isRelative(specifier)) {
    // To `import` a specifier is a URL, and to `require` a path. They differ in what # and % mean.
    const asPath = join(parent, "..", specifier);
    const names = /%[\da-f]{2}/i.test(specifier) ? [fileURLToPath(new URL(specifier, pathToFileURL(parent)))] : [];
    return [...names, asPath].flatMap(candidatesFor).find(isFile);
  }
  if (isBuiltin(specifier) || isAbsolute(specifier) || !needsStripping(parent)) return undefined;
  return tsconfigFor(parent)?.aliases(specifier).flatMap(candidatesFor).find(isFile);
}

/** @returns What Node should resolve in its place. For `require` that is a path, and otherwise a URL. */
export function typeScriptSpecifier(specifier: string, parentUrl: string | undefined, isRequire: boolean): string {
  if (parentUrl === undefined || !isProjectFile(parentUrl)) return specifier;
  const parent = fileURLToPath(parentUrl);
  const file = needsStripping(parent) ? findFile(specifier, parent) : undefined;
  if (file === undefined) return specifier;
  return isRequire ? file : pathToFileURL(file).href;
}

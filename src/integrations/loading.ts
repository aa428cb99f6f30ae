/** What the module hooks do, whether Node calls them synchronously or from its hooks thread. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Compiled, Format } from "../compiler/compile.ts";
import { isProjectFile } from "../linker/project.ts";
import { compileCached } from "./cache.ts";

const SCRIPT = /\.([cm]?[jt]s|[jt]sx)$/;
const NEEDS_STRIPPING = /\.([cm]?ts|[jt]sx)$/;

export function shouldCompile(url: string): boolean {
  return isProjectFile(url) && SCRIPT.test(new URL(url).pathname);
}

/** Node may not know the extension, so for these files it is asked only for their text. */
export function needsStripping(url: string): boolean {
  return NEEDS_STRIPPING.test(new URL(url).pathname);
}

/** TypeScript imports `./x.ts` as "./x.js" or "./x". @returns The specifier of a file that exists, if that is what is meant. */
export function typeScriptSpecifier(specifier: string, parent: string | undefined): string {
  if (!/^\.\.?(\/|$)/.test(specifier) || parent === undefined || !isProjectFile(parent) || !needsStripping(parent))
    return specifier;
  const candidates = SCRIPT.test(specifier)
    ? [specifier, specifier.replace(/js(x?)$/, "ts$1"), specifier.replace(/js$/, "tsx")]
    : [".ts", ".tsx", ".js", "/index.ts", "/index.js"].map((ending) => specifier + ending);
  // To `import` a specifier is a URL, and to `require` a path. They differ in what # and % mean.
  const exists = (candidate: string): boolean =>
    existsSync(new URL(candidate, parent)) || existsSync(join(fileURLToPath(parent), "..", candidate));
  return candidates.find(exists) ?? specifier;
}

function isInModulePackage(path: string): boolean {
  const folder = dirname(path);
  const manifest = join(folder, "package.json");
  if (!existsSync(manifest)) return folder !== path && isInModulePackage(folder);
  return JSON.parse(new TextDecoder().decode(readFileSync(manifest))).type === "module";
}

/** `format` is Node's own opinion. TypeScript is also a module if it is written as one, whatever its package says. */
export function compileFile(url: string, source: string | ArrayBuffer | ArrayBufferView, format: unknown): Compiled {
  const path = fileURLToPath(url);
  const text = typeof source === "string" ? source : new TextDecoder().decode(source as Uint8Array);
  let declared = format === "module" || format === "commonjs" ? (format as Format) : undefined;
  if (needsStripping(url)) {
    const isModule = path.endsWith(".mts") || (!path.endsWith(".cts") && isInModulePackage(path));
    declared = isModule ? "module" : undefined;
  }
  return compileCached({ text, path, url, format: declared });
}

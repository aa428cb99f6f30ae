/** What the module hooks do, whether Node calls them synchronously or from its hooks thread. */
import { existsSync } from "node:fs";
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
  return candidates.find((candidate) => existsSync(new URL(candidate, parent))) ?? specifier;
}

/** `format` is Node's own opinion. TypeScript is a module if it is written as one, whatever its package says. */
export function compileFile(url: string, source: string | ArrayBuffer | ArrayBufferView, format: unknown): Compiled {
  const path = fileURLToPath(url);
  const text = typeof source === "string" ? source : new TextDecoder().decode(source as Uint8Array);
  let declared = format === "module" || format === "commonjs" ? (format as Format) : undefined;
  if (needsStripping(url)) declared = path.endsWith(".mts") ? "module" : undefined;
  return compileCached({ text, path, url, format: declared });
}

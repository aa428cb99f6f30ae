/** What the module hooks do, whether Node calls them synchronously or from its hooks thread. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Compiled, Format } from "../compiler/compile.ts";
import { isProjectFile } from "../linker/project.ts";
import { compileCached } from "./cache.ts";
import { inputMapOf } from "./input-map.ts";
import { isScript, needsStripping } from "./specifiers.ts";
import type { Input } from "./toolchain.ts";
import { tsconfigFor } from "./tsconfig.ts";

/** The call that registers a module, or the stamp of a precompiled one, which outlives minifying. */
const COMPILED = /\$g\$(module\(\{|precompiled \d)/;
/** tsx puts CommonJS in a function, on lines of its own. That would turn module-level variables into locals. */
const TSX_WRAPPER = /^__filename="[^\n]*";\(\(\)=>\{(\n.*\n)\}\)\(\)\s*(?=\/\/# |$)/s;

export function isCompiled(text: string): boolean {
  return COMPILED.test(text);
}

export function shouldCompile(url: string): boolean {
  return isProjectFile(url) && isScript(new URL(url).pathname);
}

export function isInModulePackage(path: string): boolean {
  const folder = dirname(path);
  const manifest = join(folder, "package.json");
  if (!existsSync(manifest)) return folder !== path && isInModulePackage(folder);
  return JSON.parse(new TextDecoder().decode(readFileSync(manifest))).type === "module";
}

/** Undefined leaves it to the syntax: a file is a module if it is written as one, whatever its package says. */
export function declaredFormat(path: string): Format | undefined {
  return /\.m[jt]s$/.test(path) || (!/\.c[jt]s$/.test(path) && isInModulePackage(path)) ? "module" : undefined;
}

export function inputFor(url: string, text: string, format: Format | undefined): Input {
  const path = fileURLToPath(url);
  return { text, path, url, format, options: needsStripping(path) ? tsconfigFor(path)?.options : undefined };
}

/** `format` is the opinion of Node, or of a hook that came first. */
export function compileFile(url: string, source: string | ArrayBuffer | ArrayBufferView, format: unknown): Compiled {
  const path = fileURLToPath(url);
  const text = typeof source === "string" ? source : new TextDecoder().decode(source as Uint8Array);
  const given = format === "module" || format === "commonjs" ? format : undefined;
  if (isCompiled(text)) return { code: text, format: given as Format };
  const inputMap = inputMapOf(text, url);
  // A file with a map has been lowered already, perhaps to another format than its source's.
  const declared = needsStripping(path) ? (inputMap ? undefined : declaredFormat(path)) : given;
  return compileCached({ ...inputFor(url, text.replace(TSX_WRAPPER, "$1"), declared), inputMap });
}

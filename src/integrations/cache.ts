/** Compiled modules on disk, one entry per file. A warm start never loads the parser. */
import { createRequire } from "node:module";
import type { Compiled, Format } from "../compiler/compile.ts";
import { readEntry, writeEntry } from "./store.ts";
import type * as Toolchain from "./toolchain.ts";

/** A digest of the compiler and its dependencies, filled in by the build. */
declare const COMPILER_VERSION: string;

/** Under Jest too this is Node's own `require`: transforms run outside the sandbox. */
export function toolchain(): typeof Toolchain {
  return createRequire(import.meta.url)("./compiler.js");
}

export function compileCached(input: Toolchain.Input): Compiled {
  const { text, ...settings } = input;
  const name = `${input.url} ${input.origin}`;
  const key = `${COMPILER_VERSION} ${JSON.stringify(settings)} ${text}`;
  const entry = readEntry(name, key)?.toString();
  if (entry !== undefined) {
    const formatEnd = entry.indexOf(" ");
    return { format: entry.slice(0, formatEnd) as Format, code: entry.slice(formatEnd + 1) };
  }
  const compiled = toolchain().compile(input);
  writeEntry(name, key, Buffer.from(`${compiled.format} ${compiled.code}`));
  return compiled;
}

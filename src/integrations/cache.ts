/** Compiled modules on disk, one entry per file. A warm start never loads the parser. */
import { createRequire } from "node:module";
import type { Compiled, compile, Format, Source } from "../compiler/compile.ts";
import { readEntry, writeEntry } from "./store.ts";

/** A digest of the compiler and its dependencies, filled in by the build. */
declare const COMPILER_VERSION: string;

export function compileCached(source: Source): Compiled {
  // What the compiler accepts depends on the engine.
  const key = `${COMPILER_VERSION} ${process.versions.v8} ${source.format} ${source.text}`;
  const entry = readEntry(source.url, key)?.toString();
  if (entry !== undefined) {
    const formatEnd = entry.indexOf(" ");
    return { format: entry.slice(0, formatEnd) as Format, code: entry.slice(formatEnd + 1) };
  }
  const compiler: { compile: typeof compile } = createRequire(import.meta.url)("./compiler.js");
  const compiled = compiler.compile(source);
  writeEntry(source.url, key, Buffer.from(`${compiled.format} ${compiled.code}`));
  return compiled;
}

/** Compiled modules on disk, one entry per file. A warm start never loads the parser. */
import { hash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { threadId } from "node:worker_threads";
import type { Compiled, compile, Format, Source } from "../compiler/compile.ts";

/** A digest of the compiler and its dependencies, filled in by the build. */
declare const COMPILER_VERSION: string;

const folder = resolve(
  process.env.GOSCHED_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gosched"),
);

function read(file: string, key: string): Compiled | undefined {
  try {
    const entry = readFileSync(file, "utf8");
    const headerEnd = entry.indexOf("\n");
    const [storedKey, format, digest] = entry.slice(0, headerEnd).split(" ");
    const code = entry.slice(headerEnd + 1);
    return storedKey === key && digest === hash("sha256", code) ? { code, format: format as Format } : undefined;
  } catch {
    return undefined;
  }
}

function write(file: string, key: string, { code, format }: Compiled): void {
  // Renaming is atomic, so another process never reads half an entry.
  const draft = `${file}.${process.pid}.${threadId}`;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${key} ${format} ${hash("sha256", code)}\n${code}`);
    renameSync(draft, file);
  } catch {
    // A read-only disk only makes the next start slower.
  }
}

export function compileCached(source: Source): Compiled {
  const file = join(folder, hash("sha256", source.url));
  // What the compiler accepts depends on the engine.
  const key = hash("sha256", `${COMPILER_VERSION} ${process.versions.v8} ${source.format} ${source.text}`);
  let compiled = read(file, key);
  if (compiled === undefined) {
    const compiler: { compile: typeof compile } = createRequire(import.meta.url)("./compiler.js");
    compiled = compiler.compile(source);
    write(file, key, compiled);
  }
  return compiled;
}

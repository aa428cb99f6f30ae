/** What `tsconfig.json` says about emitted code and about specifiers. */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import type * as Library from "get-tsconfig";
import type { TransformOptions } from "oxc-transform";
import { readEntry, writeEntry } from "./store.ts";

/** A digest of the compiler and its dependencies, filled in by the build. */
declare const COMPILER_VERSION: string;

export interface Tsconfig {
  options: TransformOptions;
  /** @returns Paths that a bare specifier may stand for, by `paths` and `baseUrl`. */
  aliases(specifier: string): string[];
}

type Lookup = (path: string) => Tsconfig | undefined;

const DECORATOR_HELPERS = Object.fromEntries(
  ["decorate", "decorateParam", "decorateMetadata"].map((name) => [
    `babelHelpers.${name}`,
    `globalThis[Symbol.for("gosched")].exports.decorators.${name}`,
  ]),
);

function optionsFor(given: Library.TsConfigJson.CompilerOptions): TransformOptions {
  // The library has filled in `true` for the targets that default to it.
  const assignsFields = !(given.useDefineForClassFields ?? given.target === undefined);
  return {
    assumptions: { setPublicClassFields: assignsFields },
    typescript: {
      removeClassFieldsWithoutInitializer: assignsFields,
      onlyRemoveTypeImports: given.verbatimModuleSyntax,
      jsxPragma: given.jsxFactory,
      jsxPragmaFrag: given.jsxFragmentFactory,
    },
    jsx:
      given.jsx === "react"
        ? { runtime: "classic", pragma: given.jsxFactory, pragmaFrag: given.jsxFragmentFactory }
        : { importSource: given.jsxImportSource, development: given.jsx === "react-jsxdev" },
    ...(given.experimentalDecorators && {
      decorator: { legacy: true, emitDecoratorMetadata: given.emitDecoratorMetadata },
      define: DECORATOR_HELPERS,
    }),
  };
}

/** A file belongs to the referenced project that includes it, or else to `file` itself. */
function read(file: string): Lookup {
  const library: typeof Library = createRequire(import.meta.url)("get-tsconfig");
  function parse(path: string): Library.TsConfigResult & Tsconfig {
    try {
      const parsed = { path, config: library.parseTsconfig(path) };
      const aliases = library.createPathsMatcher(parsed) ?? (() => []);
      return { ...parsed, options: optionsFor(parsed.config.compilerOptions ?? {}), aliases };
    } catch (cause) {
      throw new Error(`gosched cannot use ${path}, which decides how TypeScript is compiled: ${cause}`, { cause });
    }
  }
  const own = parse(file);
  const referenced = (own.config.references ?? [])
    .map(({ path }) => resolve(dirname(file), path, path.endsWith(".json") ? "" : "tsconfig.json"))
    .filter((path) => existsSync(path))
    .map(parse)
    .map((project) => ({ project, includes: library.createFilesMatcher(project) }));
  return (path) => referenced.find(({ includes }) => includes(path))?.project ?? own;
}

/** A file that names no others is only a set of options, which a warm start takes from the cache. */
function readCached(file: string): Lookup {
  const text = readFileSync(file, "utf8");
  if (/"(extends|references|paths|baseUrl)"/.test(text)) return read(file);
  const key = `${COMPILER_VERSION} ${text}`;
  let entry = readEntry(file, key);
  if (entry === undefined) {
    entry = Buffer.from(JSON.stringify(read(file)(file)?.options));
    writeEntry(file, key, entry);
  }
  const tsconfig: Tsconfig = { options: JSON.parse(entry.toString()), aliases: () => [] };
  return () => tsconfig;
}

const lookups = new Map<string, Lookup>();

/** Searches by itself, so that a project with no such file never loads the library. */
function lookupIn(folder: string): Lookup {
  let lookup = lookups.get(folder);
  if (lookup === undefined) {
    const file = join(folder, "tsconfig.json");
    if (existsSync(file)) lookup = readCached(file);
    else lookup = dirname(folder) === folder ? () => undefined : lookupIn(dirname(folder));
    lookups.set(folder, lookup);
  }
  return lookup;
}

export function tsconfigFor(path: string): Tsconfig | undefined {
  return lookupIn(dirname(path))(path);
}

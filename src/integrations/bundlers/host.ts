/** What differs between bundlers. */
import { PREFIX } from "../../abi.ts";
import type { Format } from "../../compiler/compile.ts";
import type { Here } from "../origin.ts";
import { hereIn } from "../precompile.ts";

/** A package that goes into the bundle. Threads cannot load it from there, since that would run the program again. */
export interface Package {
  /** The same in every build of the project. */
  key: string;
  /** What the bundler has resolved it to. */
  id: string;
  importer: string;
  specifier: string;
  isRequired: boolean;
}

export interface Resolution {
  id: string;
  isExternal: boolean;
}

/** `Context` is the `this` of the bundler's transform hook. */
export interface Host<Context = never> {
  root: string;
  /** The bundler's replacements of globals. It cannot make them in goroutine code, which it sees as strings. */
  define: Record<string, string>;
  /** It runs each module from its own file, and makes no bundle. */
  isServing?: boolean;
  resolve(context: Context, specifier: string, importer: string, isRequired: boolean): Promise<Resolution | undefined>;
  /** Puts the package in a side file too. */
  addPackage(context: Context, bundled: Package): void;
}

/** A function that the adapter appends to each file of the output, after the bundler has rewritten the rest. */
export const HERE: string = `${PREFIX}here`;

export function footer(format: Format, sideFiles: Here["sideFiles"]): string {
  return `\nfunction ${HERE}() { return ${hereIn(format, sideFiles)}; }\n`;
}

/** An importer with this query stands for one of its imports. So aliases and interop apply just as they do to that. */
const STAND_IN = /\?gosched-(import|require)=([\da-f]+)$/;

/** CommonJS for a side file, which evaluates a package only when it is asked for. */
export function sideFileOf(packages: Iterable<Package>): string {
  const cases = [...packages].map(({ key, importer, specifier, isRequired }) => {
    const query = `?gosched-${isRequired ? "require" : "import"}=${Buffer.from(specifier).toString("hex")}`;
    return `case ${JSON.stringify(key)}: return require(${JSON.stringify(importer + query)}).namespace;`;
  });
  return `exports.load = (key) => { switch (key) { ${cases.join("\n")} } };`;
}

export function standInFor(id: string): string | undefined {
  const [, kind, hex] = STAND_IN.exec(id) ?? [];
  if (kind === undefined) return undefined;
  const specifier = JSON.stringify(Buffer.from(hex, "hex").toString());
  if (kind === "import") return `import * as namespace from ${specifier}; export { namespace };`;
  return `const value = require(${specifier}); exports.namespace = Object.create(Object(value), { default: { value } });`;
}

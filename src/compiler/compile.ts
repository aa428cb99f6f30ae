/** One module in, one module out. No I/O. */
import type { EncodedSourceMap } from "@jridgewell/trace-mapping";
import { type Program, parseSync } from "oxc-parser";
import { type TransformOptions, transformSync } from "oxc-transform";
import { type ModuleInfo, PREFIX } from "../abi.ts";
import { analyse } from "./captures.ts";
import { announceExports } from "./commonjs-exports.ts";
import { printLoaders, printWriters } from "./main-access.ts";
import { MainCalls } from "./main-calls.ts";
import type { Analysis } from "./model.ts";
import { isPerThread, PerThreadModule } from "./per-thread.ts";
import { checkRaces } from "./races.ts";
import { SealingPrinter } from "./sealed.ts";
import { mayNamePackage } from "./syntax.ts";
import { Positions } from "./text.ts";
import { describeUnit } from "./unit-form.ts";
import { LOWERING, refuseUnsupportedSyntax } from "./unsupported.ts";

export type Format = "module" | "commonjs";

export interface Source {
  text: string;
  /** Its extension selects the language. */
  path: string;
  url: string;
  /** Undefined leaves it to the syntax. */
  format: Format | undefined;
  /** From `tsconfig.json` or a bundler. */
  options?: TransformOptions;
  /** An expression for `{ location, resolve }`, where Node will not be the one to load the module. */
  origin?: string;
  /** Carries mappings on from `text` to the files from which another tool has generated it. */
  retrace?: (mappings: string) => { mappings: string; sources: string[] };
}

export interface Compiled {
  /** Ends with an inline source map. */
  code: string;
  format: Format;
}

function failOn(errors: { severity: string; message: string; codeframe: string | null }[], path: string): void {
  const error = errors.find(({ severity }) => severity === "Error");
  if (error !== undefined) throw new SyntaxError(`${error.message} in ${path}\n${error.codeframe ?? ""}`);
}

function refuseReservedNames(analysis: Analysis, positions: Positions): void {
  for (const node of [...analysis.variables.keys(), ...analysis.globals]) {
    if (node.type !== "Identifier" || !node.name.includes(PREFIX)) continue;
    throw positions.error(
      node.start,
      `uses the name ${node.name}, but gosched reserves names that contain ${PREFIX}. Rename it.`,
    );
  }
}

function describeModule(analysis: Analysis, positions: Positions, perThread: PerThreadModule | undefined): ModuleInfo {
  const mainCalls = new MainCalls(analysis);
  const units = [...analysis.callables.values()].map((unit) => ({
    ...describeUnit(analysis, unit, positions),
    ...mainCalls.describe(unit.node, unit.bindings),
    // It is never rebuilt from its own text: each thread has one from the module's top-level code.
    ...(perThread && unit.isSingleton && { problem: undefined }),
  }));
  return {
    bindings: analysis.bindings.map(({ name, position, variable }) => ({
      name,
      line: positions.original(position)[0] + 1,
      source: variable?.source && mayNamePackage(variable.source[0]) ? variable.source : undefined,
      isOnlyCalled: variable?.isOnlyCalled ?? false,
      isPerThread: perThread?.owns(name),
    })),
    units: perThread ? [...units, perThread.describeBody(positions)] : units,
    body: perThread && { unit: units.length, isAsync: perThread.isAsync },
  };
}

/** @returns Nothing for generated code that nests deeper than these recursive passes can follow. */
function withTags(
  program: Program,
  source: string,
  positions: Positions,
  format: Format,
  { url, origin, retrace }: Source,
): { text: string; mappings: string } | undefined {
  try {
    const analysis = analyse(program, source, format === "commonjs");
    refuseReservedNames(analysis, positions);
    checkRaces(analysis, positions);
    const perThread = isPerThread(program) ? new PerThreadModule(analysis, program) : undefined;
    const info = describeModule(analysis, positions, perThread);
    for (const unit of info.units) Object.assign(unit, retrace?.(unit.mappings));
    const printer = new SealingPrinter(analysis, program, positions);
    const members =
      printer.printSeals() +
      printWriters(analysis, program) +
      printLoaders(analysis, program, perThread !== undefined) +
      (perThread ? "isPerThread: true," : "");
    const main = printer.printModule(info, origin, members);
    return positions.finish(main + (perThread?.printEpilogue(url) ?? ""));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export interface Parsed {
  /** The source without its types, which `program` describes, and the mappings back from it. */
  text: string;
  mappings: string;
  program: Program;
  positions: Positions;
  format: Format;
}

const MODULE_MARK = "export {};\n";

/** The stripper marks a file as a module if it has erased an import, even one of types in a CommonJS file. */
function withoutFalseModuleMark(code: string, { text, path, format }: Source): string {
  if (format === "module" || !code.endsWith(MODULE_MARK)) return code;
  const mayBeCommonJs = path.endsWith(".cts") || /\b(module\.exports|exports\.|require\()/.test(code);
  return mayBeCommonJs && !/\bexport\s*\{\s*\}/.test(text) ? code.slice(0, -MODULE_MARK.length) : code;
}

export function parse(source: Source): Parsed {
  try {
    return parseAs(source);
  } catch (error) {
    // The parser takes a file of unknown format for a script, where a top-level `return` is an error.
    if (source.format !== undefined || !String(error).includes("'return' statement")) throw error;
    return parseAs({ ...source, format: "commonjs" });
  }
}

function parseAs(source: Source): Parsed {
  const { text, path, format: declared, options } = source;
  // JavaScript goes through this too, so later passes see one layout: every semicolon written, and no CRLF or BOM.
  const stripped = transformSync(path, text, {
    ...LOWERING,
    ...options,
    sourcemap: true,
    sourceType: declared ?? "unambiguous",
  });
  failOn(stripped.errors, path);
  const code = withoutFalseModuleMark(stripped.code, source);
  const parsed = parseSync(path, code, {
    lang: "js",
    sourceType: declared ?? "unambiguous",
    preserveParens: false,
  });
  const strippedMap = { ...stripped.map, version: 3 } as EncodedSourceMap;
  const positions = new Positions(code, strippedMap, { path, text });
  refuseUnsupportedSyntax(parsed, code, positions);
  failOn(parsed.errors, path);
  const program: Program = {
    ...parsed.program,
    hashbang: null,
    start: parsed.program.hashbang?.end ?? 0,
    end: code.length,
  };
  const format = declared ?? (program.sourceType === "module" ? "module" : "commonjs");
  return { text: code, mappings: strippedMap.mappings, program, positions, format };
}

export function compile(source: Source): Compiled {
  const { url, retrace } = source;
  const { program, positions, format, ...untagged } = parse(source);
  // Without tags it still runs on main.
  const { text: code, mappings } = withTags(program, untagged.text, positions, format, source) ?? untagged;
  const traced = retrace?.(mappings) ?? { sources: [url], mappings };
  const map = Buffer.from(JSON.stringify({ version: 3, names: [], ...traced })).toString("base64");
  const exports = format === "commonjs" ? announceExports(untagged.text) : "";
  return { code: `${code}${exports}\n//# source${"MappingURL"}=data:application/json;base64,${map}\n`, format };
}

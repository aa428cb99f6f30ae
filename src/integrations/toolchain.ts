/** The compiler's bundle: all that needs the parser. It is loaded only when something has to be compiled. */
import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { GenMapping, maybeAddSegment, toEncodedMap } from "@jridgewell/gen-mapping";
import { AnyMap, eachMapping, originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import { type Node, parseSync, Visitor } from "oxc-parser";
import { type Compiled, compile as compileSource, type Source } from "../compiler/compile.ts";
import { requireArgument } from "../compiler/syntax.ts";
import type { InputMap } from "./input-map.ts";

export { parse } from "../compiler/compile.ts";
export { mayNamePackage } from "../compiler/syntax.ts";
export { explain } from "../diagnostics/explain/explain.ts";

/** A `Source` as plain data, so that it can be the key of a cache. */
export interface Input extends Omit<Source, "retrace"> {
  inputMap?: InputMap;
  /** Where stack traces should point, relative to the output. */
  sourceUrl?: string;
}

function retraceThrough({ json, url }: InputMap): Source["retrace"] {
  let input: TraceMap;
  try {
    input = new AnyMap(json);
  } catch {
    // As in Node, a damaged map only costs the stack traces.
    return undefined;
  }
  return (mappings) => {
    const output = new GenMapping();
    eachMapping(new TraceMap({ version: 3, sources: [""], names: [], mappings }), (step) => {
      if (step.source === null) return;
      const found = originalPositionFor(input, { line: step.originalLine, column: step.originalColumn });
      if (found.source === null) return;
      maybeAddSegment(output, step.generatedLine - 1, step.generatedColumn, found.source, found.line - 1, found.column);
    });
    const encoded = toEncodedMap(output);
    const sources = (encoded.sources as string[]).map((source) =>
      isAbsolute(source) ? pathToFileURL(source).href : new URL(source, url).href,
    );
    return { mappings: encoded.mappings, sources };
  };
}

export function compile({ inputMap, sourceUrl, ...source }: Input): Compiled {
  if (sourceUrl === undefined) return compileSource({ ...source, retrace: inputMap && retraceThrough(inputMap) });
  return compileSource({ ...source, retrace: (mappings) => ({ mappings, sources: [sourceUrl] }) });
}

/** A string literal that names a module. */
export interface Request {
  kind: "import" | "require" | "import()";
  specifier: string;
  start: number;
  end: number;
}

function textOf(node: Node): unknown {
  if (node.type === "Literal") return node.value;
  return node.type === "TemplateLiteral" && node.quasis.length === 1 ? node.quasis[0].value.cooked : undefined;
}

/** The extension of `path` selects the language. Syntax errors are left for `compile` to report. */
export function scan(path: string, text: string): { requests: Request[]; hasModuleSyntax: boolean } {
  const { program, module } = parseSync(path, text, { sourceType: "unambiguous" });
  const requests: Request[] = [];
  function note(kind: Request["kind"], node: Node | null | undefined): void {
    const specifier = node && textOf(node);
    if (node && typeof specifier === "string") requests.push({ kind, specifier, start: node.start, end: node.end });
  }
  new Visitor({
    ImportDeclaration: (node) => note("import", node.importKind === "type" ? null : node.source),
    ExportAllDeclaration: (node) => note("import", node.exportKind === "type" ? null : node.source),
    ExportNamedDeclaration: (node) => note("import", node.exportKind === "type" ? null : node.source),
    ImportExpression: (node) => note("import()", node.source),
    TSExternalModuleReference: (node) => note("require", node.expression),
    CallExpression: (node) => note("require", requireArgument(node)),
  }).visit(program);
  return { requests, hasModuleSyntax: module.hasModuleSyntax };
}

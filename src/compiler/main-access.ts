/** What main can do in a module's own scope for code that was rebuilt from text: assign to its variables, and load. */
import type { Node, Program } from "oxc-parser";
import { PREFIX } from "../abi.ts";
import { Guards } from "./guards.ts";
import type { Analysis } from "./model.ts";
import { mayNamePackage, requiredSpecifier } from "./syntax.ts";
import { descendantsOf } from "./walk.ts";

const VALUE = `${PREFIX}value`;

export function printWriters(analysis: Analysis, program: Program): string {
  const guards = new Guards(analysis, program);
  const writers = new Map<number, string>();
  for (const node of analysis.assignmentTargets) {
    const index = analysis.bindingAt.get(node);
    if (index === undefined || analysis.variables.get(node)?.isConstant) continue;
    const target = guards.targetFor(node) ?? analysis.bindings[index].name;
    writers.set(index, `${index}: (${VALUE}) => { ${target} = ${VALUE}; }`);
  }
  return writers.size === 0 ? "" : `writers: () => ({ ${[...writers.values()]} }),`;
}

/** The key of an `import()` or `require()` that means the same anywhere in its module. */
function loaderKey(analysis: Analysis, node: Node): string | undefined {
  const isImport = node.type === "ImportExpression";
  const isRequire = node.type === "CallExpression" && analysis.isCommonJs && analysis.globals.has(node.callee);
  const specifier = isImport ? "value" in node.source && node.source.value : isRequire && requiredSpecifier(node);
  if (typeof specifier !== "string" || mayNamePackage(specifier)) return undefined;
  if (descendantsOf(node).some((part) => analysis.variables.has(part))) return undefined;
  return `${isImport ? "import" : "require"} ${specifier}`;
}

/** Written out again, so that a bundler or a test runner treats them like the originals. */
export function printLoaders(analysis: Analysis, program: Program, includesTopLevel: boolean): string {
  const { source, callables, globalNames } = analysis;
  if (!source.includes("import(") && !globalNames.has("require")) return "";
  const roots = includesTopLevel
    ? [program]
    : [...callables.values()].flatMap((unit) => (unit.parent ? [] : unit.node));
  const loaders = new Map<string, string>();
  for (const node of roots.flatMap((root) => descendantsOf(root))) {
    const key = loaderKey(analysis, node);
    if (key !== undefined) loaders.set(key, `${JSON.stringify(key)}: () => ${source.slice(node.start, node.end)}`);
  }
  return loaders.size === 0 ? "" : `loaders: () => ({ ${[...loaders.values()]} }),`;
}

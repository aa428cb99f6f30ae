/** Finds top-level statements that may configure a package, such as `marked.use(x);`. They run on main alone. */
import type { Node } from "oxc-parser";
import type { Analysis } from "./model.ts";
import { baseOf, linksOf, mayNamePackage, requiredSpecifier } from "./syntax.ts";

/** Also sees through `require("x").y`, and the `helper(require("x"))` that tsc and esbuild write. */
function specifierOf(analysis: Analysis, node: Node, followed: Node[] = []): string | undefined {
  if (node.type === "SequenceExpression") return specifierOf(analysis, node.expressions.at(-1) as Node, followed);
  const innermost = linksOf(node).at(-1);
  const required = innermost && requiredSpecifier(innermost);
  if (required !== undefined) return required;
  if (innermost !== undefined) return specifierOf(analysis, baseOf(innermost), followed);
  const variable = analysis.variables.get(node);
  const initialiser = variable?.initialiser;
  if (initialiser === undefined || followed.includes(initialiser)) return variable?.source?.[0];
  if (initialiser.type === "CallExpression") {
    const isHelper = initialiser.callee.type === "Identifier" && initialiser.callee.name.startsWith("__");
    return requiredSpecifier((isHelper && initialiser.arguments[0]) || initialiser);
  }
  // What a call has returned is the program's own object. Anything else is another name for part of the package.
  const isAlias = linksOf(initialiser).every((link) => link.type === "MemberExpression" || requiredSpecifier(link));
  return isAlias ? specifierOf(analysis, initialiser, [...followed, initialiser]) : undefined;
}

/** What the expression calls, or the member that it assigns to. */
function subjectOf(node: Node): Node | undefined {
  if (node.type === "AwaitExpression") return subjectOf(node.argument);
  if (node.type === "ChainExpression") return subjectOf(node.expression);
  if (node.type === "LogicalExpression") return subjectOf(node.right);
  if (node.type === "CallExpression") return requiredSpecifier(node) === undefined ? node : undefined;
  return node.type === "AssignmentExpression" && node.left.type === "MemberExpression" ? node.left : undefined;
}

/** @returns The specifier that each such statement goes through, by its expression. */
export function findSetups(analysis: Analysis): Map<Node, string> {
  const setups = new Map<Node, string>();
  for (const expression of analysis.topLevelEffects) {
    const subject = subjectOf(expression);
    const specifier = subject && specifierOf(analysis, subject);
    if (specifier !== undefined && mayNamePackage(specifier)) setups.set(expression, specifier);
  }
  return setups;
}

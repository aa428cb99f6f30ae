/** Finds the changes to module-level data that main can ask about first, as it does for assignments to variables. */
import type { Node } from "oxc-parser";
import { mutatesReceiver } from "./calls.ts";
import type { Analysis } from "./model.ts";
import { chainRoot, linksOf, propertyName } from "./syntax.ts";

function changedMember(node: Node): Node | undefined {
  if (node.type === "AssignmentExpression") return node.left;
  if (node.type === "UpdateExpression" || (node.type === "UnaryExpression" && node.operator === "delete"))
    return node.argument;
  return node.type === "CallExpression" && mutatesReceiver(node.callee) ? node.callee : undefined;
}

/**
 * `a.b.c = x` and `a.b.push(x)`, where `a` is a module-level variable. `a[i] = x` is left out: hot loops are made of it.
 * @returns The `a.b`.
 */
export function objectChangedBy(analysis: Analysis, node: Node): Node | undefined {
  const member = changedMember(node);
  if (member?.type !== "MemberExpression" || propertyName(member) === undefined) return undefined;
  if (!analysis.variables.get(chainRoot(member))?.isModuleLevel) return undefined;
  return linksOf(member).some(({ optional }) => optional) ? undefined : member.object;
}

/** Finds the objects that code changes. */
import type { Node } from "oxc-parser";
import { mutatesReceiver } from "./calls.ts";
import type { Analysis } from "./model.ts";
import { chainRoot, isClass, isFunction, isLoop, linksOf, propertyName } from "./syntax.ts";
import { descendantsOf } from "./walk.ts";

function changedMember(node: Node): Node | undefined {
  if (node.type === "AssignmentExpression") return node.left;
  if (node.type === "UpdateExpression" || (node.type === "UnaryExpression" && node.operator === "delete"))
    return node.argument;
  return node.type === "CallExpression" && mutatesReceiver(node.callee) ? node.callee : undefined;
}

/** The objects in each `object[i] = x` that is in a loop of the function itself. */
export function objectsFilledByLoops(fn: Node): Node[] {
  const entersOnly =
    (root: Node) =>
    (node: Node): boolean =>
      node === root || !(isFunction(node) || isClass(node) || (root === fn && isLoop(node)));
  const loops = descendantsOf(fn, entersOnly(fn)).filter(isLoop);
  const members = loops.flatMap((loop) => descendantsOf(loop, entersOnly(loop))).map(changedMember);
  return members.flatMap((member) => (member?.type === "MemberExpression" && member.computed ? [member.object] : []));
}

/**
 * The changes to module-level data that main can ask about first: `a.b.c = x` and `a.b.push(x)`, where `a` is a
 * module-level variable. `a[i] = x` is left out: hot loops are made of it.
 * @returns The `a.b`.
 */
export function objectChangedBy(analysis: Analysis, node: Node): Node | undefined {
  const member = changedMember(node);
  if (member?.type !== "MemberExpression" || propertyName(member) === undefined) return undefined;
  if (!analysis.variables.get(chainRoot(member))?.isModuleLevel) return undefined;
  return linksOf(member).some(({ optional }) => optional) ? undefined : member.object;
}

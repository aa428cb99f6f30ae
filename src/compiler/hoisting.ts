/**
 * A hoisted function exists before the variables that it captures have values, so they need boxes and checks. Where no
 * declaration of a block is named before it stands, nothing can tell if each is made in its place, like an expression.
 */
import type { Analysis, Callable, Reference, Scope, Variable } from "./model.ts";

function mayWait(scope: Scope, callable: Callable, firstUses: Map<Variable | undefined, number>): boolean {
  const { node, name = "" } = callable;
  const variable = scope.variables.get(name);
  if (variable?.kind !== "function" || variable.isAssigned || variable.declaration !== node.id) return false;
  if (!callable.isStrict && (!scope.holdsVars || scope.parent?.variables.has(name))) return false;
  return (firstUses.get(variable) ?? node.end) > node.start;
}

/** Call it once the writes are known, and before the captures are. */
export function unhoistWherePossible(analysis: Analysis, references: Reference[]): void {
  if (analysis.hasDynamicScope || references.some(({ name }) => name === "eval")) return;
  const firstUses = new Map<Variable | undefined, number>();
  for (const { node, name, scope } of references) {
    const variable = scope.lookUp(name);
    firstUses.set(variable, Math.min(firstUses.get(variable) ?? node.start, node.start));
  }
  for (const scope of analysis.scopes.values()) {
    if (scope.hoisted.size === 0 || scope.owner === undefined || scope.node.type !== "BlockStatement") continue;
    const statements = new Set<unknown>(scope.node.body);
    const callables = [...scope.hoisted.values()];
    if (!callables.every((callable) => statements.has(callable.node) && mayWait(scope, callable, firstUses))) continue;
    scope.hoisted.clear();
    for (const callable of callables) {
      callable.hoistedIn = undefined;
      callable.isUnhoisted = true;
      (scope.variables.get(callable.name as string) as Variable).readyAt = callable.node.end;
    }
  }
}

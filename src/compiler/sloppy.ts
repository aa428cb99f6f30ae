/** The ways in which sloppy code writes to a variable with no assignment in the text. */
import type { Node } from "oxc-parser";
import { type Analysis, type Callable, type Scope, Variable } from "./model.ts";

/** A function declared in a block is also assigned to a `var` of its name, unless that would clash. */
export function hoistOutOfBlock(callable: Callable): void {
  const block = callable.hoistedIn as Scope;
  const { varScope, owner } = block;
  const name = callable.name as string;
  for (let scope = block.parent; scope !== undefined && scope.owner === owner; scope = scope.parent) {
    if (scope.variables.get(name)?.isLexical && scope.node.type !== "CatchClause") return;
  }
  const variable = varScope.variables.get(name) ?? new Variable(name, "var", varScope, callable.node.id as Node);
  varScope.variables.set(name, variable);
  variable.noteHiddenWrite();
  variable.isSetFromBlock = true;
}

/** A store to `arguments[0]` changes the first parameter. */
export function aliasParameters(analysis: Analysis, callable: Callable): void {
  if (callable.isStrict || !callable.usesArguments) return;
  for (const variable of analysis.scopes.get(callable.node)?.variables.values() ?? [])
    if (variable.kind === "parameter") variable.noteHiddenWrite();
}

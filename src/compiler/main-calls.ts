/**
 * Finds the module-level variables that a function uses only through `go.main`, which need not be published for it.
 * A call that this misses still works: its variables are just published too.
 */
import type { Node } from "oxc-parser";
import type { UnitInfo } from "../abi.ts";
import { isMemberOfGo } from "./calls.ts";
import type { Analysis } from "./model.ts";
import { contains, isFunction } from "./syntax.ts";

/** A local function that is named nowhere else. */
function onlyUseOf(analysis: Analysis, name: Node, arguments_: Node[]): Node | undefined {
  const variable = analysis.variables.get(name);
  if (!variable?.value || variable.isModuleLevel || variable.isAssigned || !isFunction(variable.value))
    return undefined;
  for (const [node, named] of analysis.variables) {
    if (named === variable && node !== variable.declaration && !arguments_.includes(node)) return undefined;
  }
  return variable.value;
}

export class MainCalls {
  private readonly analysis: Analysis;
  /** The first arguments of the calls, and the functions that they are or name. */
  private readonly callees: Node[];
  private readonly closures: Node[];

  constructor(analysis: Analysis) {
    this.analysis = analysis;
    this.callees = [...analysis.callables.values()]
      .flatMap(({ calls }) => calls)
      .flatMap((call) =>
        call.type === "CallExpression" && isMemberOfGo(analysis, call.callee, "main") ? call.arguments.slice(0, 1) : [],
      );
    this.closures = this.callees.flatMap((node) =>
      isFunction(node) ? node : (onlyUseOf(analysis, node, this.callees) ?? []),
    );
  }

  describe(unit: Node, bindings: Iterable<number>): Pick<UnitInfo, "usedOnMain" | "calledOnMain"> {
    const isInside = (node: Node): boolean => node !== unit && contains(unit, node.start);
    if (!this.callees.some(isInside)) return {};
    const closures = this.closures.filter(isInside);
    const called = new Set<number>();
    const needed = new Set<number>();
    for (const [node, binding] of this.analysis.bindingAt) {
      if (!isInside(node) || closures.some((closure) => contains(closure, node.start))) continue;
      (this.callees.includes(node) ? called : needed).add(binding);
    }
    const onMain = [...bindings].filter((binding) => !needed.has(binding));
    return {
      usedOnMain: onMain.filter((binding) => !called.has(binding)),
      calledOnMain: onMain.filter((binding) => called.has(binding)),
    };
  }
}

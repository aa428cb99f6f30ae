/** Prints the parts of a twin that cannot suspend. Its locals are function-wide, and its closures come from factories. */
import type { Class, Node } from "oxc-parser";
import { PREFIX } from "../../abi.ts";
import type { Callable, Variable } from "../model.ts";
import { NativePrinter } from "../native-form.ts";
import { type AnyFunctionNode, isClass, type NodeOf } from "../syntax.ts";
import { local } from "../text.ts";
import { NoTwin } from "./steps.ts";

export const ARGUMENTS: string = local(`${PREFIX}arguments`);

export class TwinPrinter extends NativePrinter {
  private readonly names = new Map<Variable, string>();
  private readonly taken = new Set<string>();

  /** Captures and the function's own name keep their names, which are the factory's parameters. */
  isOuter(variable: Variable): boolean {
    return this.unit.captures.has(variable) || variable === this.unit.self;
  }

  override storage(variable: Variable): string {
    if (this.isOuter(variable)) return local(variable.name);
    if (!this.names.has(variable)) {
      const { name } = variable;
      const clashes =
        this.taken.has(name) ||
        this.analysis.globalNames.has(name) ||
        [this.unit.self, ...this.unit.captures].some((outer) => outer?.name === name);
      this.taken.add(name);
      this.names.set(variable, local(clashes ? `${name}${PREFIX}${this.names.size}` : name));
    }
    return this.names.get(variable) as string;
  }

  protected override accessTo(home: Variable): string {
    return local(super.accessTo(home));
  }

  protected override isInBox(variable: Variable): boolean {
    return variable.isBoxed;
  }

  protected override printAfresh(node: Node): string {
    if (node.type === "AwaitExpression") throw new NoTwin();
    return node.type === "Identifier" && node.name === "arguments" && this.analysis.globals.has(node)
      ? ARGUMENTS
      : super.printAfresh(node);
  }

  create(callable: Callable): string {
    if (callable.name === undefined || callable.anchor !== undefined) throw new NoTwin();
    const captures = [...callable.captures].map((variable) => this.storage(variable));
    return `(${this.link("nested", callable.index)}.make(${isClass(callable.node) ? ["undefined", ...captures] : captures}))`;
  }

  protected override printFunction(node: AnyFunctionNode): string {
    return this.create(this.callableOf(node));
  }

  protected override printClass(node: Class): string {
    return this.create(this.callableOf(node));
  }

  protected override printMethodValue(callable: Callable): string {
    return this.create(callable);
  }

  protected override printMethodProperty(node: NodeOf<"Property">, key: string): string {
    return `${key}: ${this.printMethodValue(this.callableOf(node.value))}`;
  }
}

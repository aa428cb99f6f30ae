/** Breaks expressions into steps around their calls and awaits, keeping JavaScript's order of evaluation. */
import type { Node } from "oxc-parser";
import { Global, PREFIX, Use } from "../../abi.ts";
import { globalAtRoot, isPlainCall, isStateless, mayBeForeign } from "../calls.ts";
import type { Analysis, Callable } from "../model.ts";
import { RT } from "../native-form.ts";
import { baseOf, childrenOf, isClass, isCoverageCounter, isFunction, linksOf, type NodeOf } from "../syntax.ts";
import { at, local } from "../text.ts";
import type { Builder } from "./builder.ts";
import type { TwinPrinter } from "./twin-printer.ts";

export const USE: string = local(`${PREFIX}use`);
/** The fast body, for direct recursion. */
export const TWIN: string = `${PREFIX}twin`;
/** Holds a callee's twin for the length of one statement, so it is never live. */
export const CALLEE_TWIN: string = `${PREFIX}callee`;

type Call = NodeOf<"CallExpression">;

/** The ways to make one call. `lookUp` sets CALLEE_TWIN, and is true if the callee has none. */
interface CallForms {
  lookUp: string;
  native: string;
  twin: string;
  direct: string | undefined;
}

/** Where a stack trace shows a call. */
export function namePosition({ callee }: NodeOf<"CallExpression" | "NewExpression">): number {
  return (callee.type === "MemberExpression" ? callee.property : callee).start;
}

function shortCircuitTest(operator: string, value: string): string {
  if (operator.startsWith("&&")) return value;
  return operator.startsWith("||") ? `!${value}` : `${value} === undefined || ${value} === null`;
}

export class Expressions {
  private readonly analysis: Analysis;
  private readonly unit: Callable;
  private readonly out: Builder;
  private readonly printer: TwinPrinter;
  private readonly computedKeys = new Set<Node>();
  /** For each optional call: its callee and receiver, which have been evaluated for the test. */
  private readonly testedCallees = new Map<Node, [string, string | undefined]>();
  private readonly known = new Map<Node, boolean>();

  constructor(analysis: Analysis, unit: Callable, out: Builder, printer: TwinPrinter) {
    this.analysis = analysis;
    this.unit = unit;
    this.out = out;
    this.printer = printer;
  }

  canSuspend(node: Node): boolean {
    if (!this.known.has(node)) {
      const isOwnPoint =
        node.type === "AwaitExpression" || (node.type === "CallExpression" && !isPlainCall(this.analysis, node));
      const isOpaque = isFunction(node) || isClass(node) || isCoverageCounter(node);
      this.known.set(node, isOwnPoint || (!isOpaque && childrenOf(node).some((child) => this.canSuspend(child))));
    }
    return this.known.get(node) as boolean;
  }

  /** @returns Text for the rest of the evaluation. It must be used before any further step. */
  value(node: Node, use: Use = Use.Value): string {
    if (!this.canSuspend(node) || this.printer.evaluated.has(node)) return this.printer.print(node);
    if (node.type === "ChainExpression" && this.canTakeApart(node.expression)) return this.chain(node.expression, use);
    switch (node.type) {
      case "AwaitExpression":
        return this.await(this.awaited(node.argument), node);
      case "CallExpression":
        return this.staysNative(node) ? this.plainCall(node) : this.call(node, use);
      case "ConditionalExpression": {
        const result = this.out.temporary();
        const take = (branch: Node) => (): void => this.out.assign(result, this.value(branch, use));
        this.out.branch(this.value(node.test), take(node.consequent), take(node.alternate));
        return result;
      }
      case "LogicalExpression": {
        const result = this.out.keep(this.value(node.left));
        this.out.branch(shortCircuitTest(node.operator, result), () =>
          this.out.assign(result, this.value(node.right, use)),
        );
        return result;
      }
      case "SequenceExpression":
        for (const effect of node.expressions.slice(0, -1)) this.effect(effect);
        return `(0, ${this.value(node.expressions.at(-1) as Node, use)})`;
      case "AssignmentExpression":
        return this.assignment(node);
      default:
        this.evaluateOperands(node, this.operandsOf(node));
        return this.printer.print(node);
    }
  }

  effect(node: Node): void {
    const variable =
      node.type === "AssignmentExpression" && node.operator === "="
        ? this.analysis.variables.get(node.left)
        : undefined;
    if (variable && !variable.isBoxed && !variable.isModuleLevel && !variable.isConstant) {
      this.out.assign(this.printer.storage(variable), this.value((node as NodeOf<"AssignmentExpression">).right));
      return;
    }
    const text = this.value(
      node.type === "UnaryExpression" && node.operator === "void" ? node.argument : node,
      Use.Discarded,
    );
    if (!this.out.isTemporary(text)) this.out.run(text);
  }

  /** @returns Text whose value no later step can change. */
  stable(node: Node): string {
    const variable = this.analysis.variables.get(node);
    const isFixed = variable && !variable.isAssigned && !variable.isBoxed && !variable.isModuleLevel;
    const text = this.value(node);
    const isBuiltIn = node.type === "Identifier" && isStateless(globalAtRoot(this.analysis, node));
    const isPrimitive = node.type === "Literal" && !("regex" in node);
    return isFixed || isBuiltIn || isPrimitive || this.out.isTemporary(text) ? text : this.out.keep(text);
  }

  /** The parts that are evaluated first, unconditionally and in order. Any other part runs natively. */
  private operandsOf(node: Node): Node[] {
    switch (node.type) {
      case "ObjectExpression":
        return node.properties.flatMap((property): Node[] => {
          if (property.type === "SpreadElement") return [property];
          if (property.computed) this.computedKeys.add(property.key);
          return [
            ...(property.computed ? [property.key] : []),
            ...(property.method || property.kind !== "init" ? [] : [property.value]),
          ];
        });
      case "TemplateLiteral":
        return node.expressions;
      case "MemberExpression":
        if (this.analysis.bindingAt.has(node)) return [];
        return node.computed ? [node.object, node.property] : [node.object];
      case "UpdateExpression":
        return this.operandsOf(node.argument);
      case "UnaryExpression":
        return node.operator === "delete" ? this.operandsOf(node.argument) : [node.argument];
      case "ChainExpression":
        return this.baseOfChain(node.expression);
      case "ArrayExpression":
      case "BinaryExpression":
      case "NewExpression":
      case "ImportExpression":
        return childrenOf(node).filter(({ type }) => type !== "PrivateIdentifier");
      default:
        return [];
    }
  }

  /** An optional call that stays native would evaluate its callee a second time. */
  private canTakeApart(chain: Node): boolean {
    return !linksOf(chain).some((link) => link.optional && link.type === "CallExpression" && this.staysNative(link));
  }

  /** Each `?.` becomes a test that leaves a block, and what remains is an ordinary chain. */
  private chain(node: Node, use: Use): string {
    const { out, printer } = this;
    const result = out.keep("undefined");
    out.block((skip) => {
      for (const link of linksOf(node).reverse()) {
        if (!link.optional) continue;
        const evaluated = link.type === "CallExpression" ? this.callee(link.callee) : undefined;
        const base = evaluated?.[0] ?? this.stable(baseOf(link));
        if (evaluated) this.testedCallees.set(link, evaluated);
        else printer.evaluated.set(baseOf(link), base);
        printer.tested.add(link);
        out.leaveIf(shortCircuitTest("??", `(${base})`), skip);
      }
      out.assign(result, this.value(node, use));
    });
    return result;
  }

  /** The part of an optional chain before its first `?.`, unless that is a method about to be called. */
  private baseOfChain(node: Node): Node[] {
    const link = linksOf(node).findLast(({ optional }) => optional);
    if (link === undefined) return [];
    const base = baseOf(link);
    return [link.type === "CallExpression" && base.type === "MemberExpression" ? base.object : base];
  }

  /** Evaluates the operands up to the last that can suspend, and has the printer use the results. */
  private evaluateOperands(parent: Node, operands: Node[]): void {
    const last = operands.findLastIndex((operand) => this.canSuspend(operand));
    for (const operand of operands.slice(0, last + 1))
      this.printer.evaluated.set(operand, this.operand(parent, operand));
  }

  /** Spreading, interpolation and computed keys read their operand at once, before the next one can change it. */
  private operand(parent: Node, node: Node): string {
    const { out } = this;
    if (parent.type === "TemplateLiteral") return out.keep(`\`\${${this.value(node)}}\``);
    if (parent.type !== "ObjectExpression") return this.argument(node);
    if (node.type === "SpreadElement") return `...${out.keep(`{ ...(${this.value(node.argument)}) }`)}`;
    const value = this.stable(node);
    return this.computedKeys.has(node) ? out.keep(`${RT}.toKey((${value}))`) : value;
  }

  private argument(node: Node): string {
    return node.type === "SpreadElement"
      ? `...${this.out.keep(`[...(${this.value(node.argument)})]`)}`
      : this.stable(node);
  }

  private assignment(node: NodeOf<"AssignmentExpression">): string {
    const { left, right, operator } = node;
    if (left.type === "MemberExpression") {
      this.printer.evaluated.set(left.object, this.stable(left.object));
      if (left.computed) this.printer.evaluated.set(left.property, this.stable(left.property));
    }
    const store = (value: string): string => `(${this.printer.printTarget(left, false)} = ${value})`;
    if (operator === "=") return store(this.stable(right));
    const current = this.out.keep(
      left.type === "MemberExpression" ? this.printer.printMember(left) : this.printer.print(left),
    );
    if (!["&&=", "||=", "??="].includes(operator))
      return store(`${current} ${operator.slice(0, -1)} ${this.stable(right)}`);
    this.out.branch(shortCircuitTest(operator, current), () => this.out.assign(current, store(this.stable(right))));
    return current;
  }

  /** Whatever `Promise.all` and its kin wait for has entangled the goroutine already, if it had to. */
  awaited(node: Node): string {
    if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return this.value(node, Use.Awaited);
    const { object } = node.callee;
    if (object.type !== "Identifier" || globalAtRoot(this.analysis, object) !== "Promise")
      return this.value(node, Use.Awaited);
    this.printer.evaluated.set(object, "Promise");
    this.evaluateOperands(node, node.arguments);
    return this.printer.print(node);
  }

  await(text: string, node: Node): string {
    return this.suspendable(`${RT}.awaitValue((${text}))`, node);
  }

  /** For a call into the runtime that may return SUSPENDED. */
  suspendable(call: string, { start }: Node): string {
    const result = this.out.temporary();
    this.out.point(
      start,
      result,
      true,
      (suspend) => `if ((${result} = ${at(start)}${call}) === ${Global.suspended}) ${suspend}`,
    );
    return result;
  }

  /** A method must be read before its arguments run, unless it is a built-in's. */
  private staysNative(node: Call): boolean {
    if (node.callee.type === "ChainExpression") return true;
    if (!isPlainCall(this.analysis, node)) return false;
    return (
      globalAtRoot(this.analysis, node.callee) !== undefined || !node.arguments.some((part) => this.canSuspend(part))
    );
  }

  private plainCall(node: Call): string {
    const isGlobal = globalAtRoot(this.analysis, node.callee) !== undefined;
    this.evaluateOperands(node, isGlobal ? node.arguments : this.operandsOf(node.callee));
    return this.printer.print(node);
  }

  /** Evaluates the callee. @returns It, and its receiver if it is a method. */
  private callee(node: Node): [string, string | undefined] {
    const { out, printer } = this;
    const isForeign = mayBeForeign(this.analysis, node, true);
    if (node.type !== "MemberExpression" || this.analysis.bindingAt.has(node)) {
      return [isForeign ? out.keep(printer.printForeignChain(node)) : this.stable(node), undefined];
    }
    if (!isForeign && this.canSuspend(node.object)) printer.evaluated.set(node.object, this.stable(node.object));
    const receiver = out.keep(
      printer.printReceiver(node, isForeign ? printer.printForeignChain(node.object) : undefined),
    );
    if (printer.isIndirect(node)) return [out.keep(printer.printMember(node, receiver)), receiver];
    const key = node.computed ? `[${this.value(node.property)}]` : `.${printer.print(node.property)}`;
    return [out.keep(receiver + key), receiver];
  }

  /** A string literal of the node's text, for an error message. */
  quote(node: Node): string {
    return JSON.stringify(this.analysis.source.slice(node.start, node.end).slice(-80).toWellFormed());
  }

  private forms(node: Call, use: string): CallForms {
    const { callee } = node;
    const [fn, receiver] = this.testedCallees.get(node) ?? this.callee(callee);
    for (const argument of node.arguments) this.printer.evaluated.set(argument, this.argument(argument));
    const args = node.arguments.map((argument) => this.printer.printArgument(node, argument));
    const position = at(namePosition(node));
    const refuse = `${position}${RT}.notCallable(${this.quote(callee)})`;
    const checked = this.printer.checkedCallee(node, fn);
    const twinArguments = [use, receiver ?? "undefined", ...args];
    return {
      lookUp: mayBeForeign(this.analysis, callee, true)
        ? `(${CALLEE_TWIN} = typeof ${fn} === "function" ? ${RT}.twinOfImported(${fn}) : ${refuse}) === undefined`
        : `(${CALLEE_TWIN} = typeof ${fn} === "function" ? (${fn})[${Global.twinKey}] : ${refuse}) === undefined || ` +
          `(${CALLEE_TWIN} = ${RT}.twinIn(${CALLEE_TWIN}, ${fn})) === undefined`,
      native:
        receiver === undefined
          ? `(${checked})${position}(${args})`
          : `${position}${Global.call}(${[checked, receiver, ...args]})`,
      twin: `${position}${CALLEE_TWIN}(${twinArguments})`,
      direct:
        this.unit.self && this.analysis.variables.get(callee) === this.unit.self
          ? `${position}${TWIN}(${twinArguments})`
          : undefined,
    };
  }

  private call(node: Call, use: Use): string {
    const { lookUp, native, twin, direct } = this.forms(node, `${use}`);
    const result = this.out.temporary();
    const check = (call: string, suspend: string): string =>
      `if ((${result} = ${call}) === ${Global.suspended}) ${suspend}`;
    this.out.point(namePosition(node), result, use === Use.Awaited, (suspend, isResumer) =>
      direct !== undefined && !isResumer
        ? check(direct, suspend)
        : `if (${lookUp}) ${result} = ${native}; else ${check(twin, suspend)}`,
    );
    return result;
  }

  /** A call in tail position needs no frame, and its result is used the way this function's is. */
  returnFrom(node: Node): void {
    if (node.type === "ConditionalExpression" && this.canSuspend(node)) {
      this.out.branch(
        this.value(node.test),
        () => this.returnFrom(node.consequent),
        () => this.returnFrom(node.alternate),
      );
    } else if (node.type !== "CallExpression" || this.staysNative(node)) {
      this.out.exit(`return (${this.value(node)})`);
    } else {
      const { lookUp, native, twin, direct } = this.forms(node, USE);
      this.out.add({
        kind: "exit",
        text: (isResumer) =>
          `return ${direct !== undefined && !isResumer ? direct : `${lookUp} ? ${native} : ${twin}`}`,
      });
    }
  }
}

/**
 * A function as a thread runs it natively: module-level variables come from cells, stores check for snapshots,
 * and safepoints hold the thread. Twins print their expressions through this too.
 */
import type { Class, Node } from "oxc-parser";
import { Global, PREFIX } from "../abi.ts";
import {
  gainsFromTwin,
  globalAtRoot,
  mayBeForeign,
  mutatesFirstArgument,
  mutatesReceiver,
  needsEntrySafepoint,
} from "./calls.ts";
import { capturesConstructorThis } from "./captures.ts";
import type { Analysis, Callable, Variable } from "./model.ts";
import { Printer } from "./printer.ts";
import { type AnyFunctionNode, chainRoot, isClass, isLoop, type NodeOf, withName } from "./syntax.ts";
import { at } from "./text.ts";

export const RT: string = Global.runtime;
export const UNIT: string = `${PREFIX}unit`;
/** A class's factory takes this: the class to extend when rebuilding it, or undefined to evaluate it afresh. */
export const BASE: string = `${PREFIX}base`;
export const STORE_TARGET: string = `${PREFIX}target`;
const SAFEPOINT = `${Global.flag}[0] !== 0 && ${RT}.pause()`;

export class NativePrinter extends Printer {
  /** The cells and nested units that the printed text uses. */
  readonly links: Map<string, string>;
  protected readonly unit: Callable;

  constructor(analysis: Analysis, unit: Callable, links: Map<string, string>) {
    super(analysis);
    this.unit = unit;
    this.links = links;
  }

  protected link(kind: "cell" | "nested", index: number): string {
    const name = `${PREFIX}${kind}${index}`;
    this.links.set(name, `${UNIT}.${kind}(${index})`);
    return name;
  }

  /** The JavaScript variable that holds the value, or its box. */
  storage(variable: Variable): string {
    return variable.kind === "this" && !this.unit.captures.has(variable) ? "this" : variable.name;
  }

  protected isInBox(variable: Variable): boolean {
    return variable.isBoxed && this.unit.captures.has(variable);
  }

  protected valueOf(variable: Variable): string {
    const storage = this.storage(variable);
    if (!this.isInBox(variable)) return storage;
    return variable.needsInitialisationCheck
      ? `(${RT}.initialised(${storage}, ${JSON.stringify(variable.name)}).v)`
      : `${storage}.v`;
  }

  /** Native code shares variables with its closures directly, so only those that keep values can have twins. */
  protected tagged(callable: Callable, expression: string): string {
    const unit = callable === this.unit ? UNIT : this.link("nested", callable.index);
    const captures = [...callable.captures];
    const canAdopt =
      callable.anchor === undefined && !captures.some(({ isBoxed }) => isBoxed) && !capturesConstructorThis(callable);
    return canAdopt && gainsFromTwin(this.analysis, callable)
      ? `${unit}.adopt(${[expression, ...captures.map((variable) => this.valueOf(variable))]})`
      : `${RT}.tag(${expression}, ${unit}, ${this.captureReader(callable)})`;
  }

  /** The unit's own function or class, as an expression. */
  printUnit(): string {
    const { node, name = "" } = this.unit;
    if (this.unit.isMethod) return this.printMethod(this.unit);
    const text = isClass(node)
      ? this.printClass(node, (part) => this.printRebuildable(node, part))
      : this.printBare(node);
    return node.id || name === "" ? `(0, ${text})` : withName(name, text);
  }

  /** Static code and the `extends` clause ran where the class was defined, and must not run again. */
  private printRebuildable(type: Class, part: Node): string {
    const isFresh = `${BASE} === undefined`;
    if (part === type.superClass) return `(${isFresh} ? ${this.print(part)} : ${BASE})`;
    if (part.type === "StaticBlock")
      return `static { if (${isFresh}) (() => ${this.print(part).replace("static", "")})(); }`;
    if (part.type !== "PropertyDefinition" || !part.static) return this.print(part);
    return this.splice(part, (child) =>
      child === part.value ? `${isFresh} ? ${this.print(child)} : undefined` : this.print(child),
    );
  }

  protected override printBare(node: AnyFunctionNode): string {
    const prologue = node.async ? [`${RT}.entangle()`] : [];
    if (needsEntrySafepoint(this.analysis, this.callableOf(node))) prologue.push(SAFEPOINT);
    return this.splice(node, (child) => {
      if (child === node.id) return this.splice(child);
      if (child !== node.body) return this.printTarget(child, true);
      if (child.type === "BlockStatement") return this.printBlock(child, `var ${STORE_TARGET};${prologue.join(";")};`);
      return prologue.length === 0 ? this.print(child) : `(${[...prologue, this.print(child)]})`;
    });
  }

  override print(node: Node): string {
    if (this.analysis.bindingAt.has(node) || node.type === "Identifier" || node.type === "ThisExpression")
      return this.printName(node);
    if (isLoop(node)) return this.printLoop(node as NodeOf<"WhileStatement">);
    switch (node.type) {
      case "MemberExpression":
        return mayBeForeign(this.analysis, node, false)
          ? `(${RT}.expose(${this.printForeignChain(node)}))`
          : this.splice(node);
      case "CallExpression":
        return this.printCall(node);
      case "TaggedTemplateExpression":
        return this.splice(node, (child) => (child === node.tag ? this.printCallee(child) : this.print(child)));
      case "AssignmentExpression":
      case "UpdateExpression":
        return this.printWithTarget(node, "left" in node ? node.left : node.argument, false);
      case "VariableDeclarator":
        return this.printWithTarget(node, node.id, true);
      case "CatchClause":
        return this.printWithTarget(node, node.param, true);
      case "UnaryExpression":
        if (node.operator === "typeof" && this.analysis.globals.has(node.argument))
          return this.slice(node.start, node.end);
        return this.printWithTarget(node, node.operator === "delete" ? node.argument : null, false);
      case "ImportExpression":
        return `(${RT}.importFrom(${UNIT}.url, ${this.print(node.source)}, ${node.options ? this.print(node.options) : ""}))`;
      default:
        return super.print(node);
    }
  }

  printMember(node: Node): string {
    return this.splice(node);
  }

  private printName(node: Node): string {
    const binding = this.analysis.bindingAt.get(node);
    if (binding !== undefined) return `${at(node.start)}${this.link("cell", binding)}.v`;
    const variable = this.analysis.variables.get(node);
    if (variable !== undefined) return at(node.start) + this.valueOf(variable);
    if (this.analysis.isCommonJs && globalAtRoot(this.analysis, node) === "require") {
      return `((specifier) => ${RT}.requireFrom(${UNIT}.url, specifier))`;
    }
    return mayBeForeign(this.analysis, node, false)
      ? `(${RT}.expose(${this.printForeignChain(node)}))`
      : this.splice(node);
  }

  /** `a.b.c` from a package or a global. Only what comes out at the end decides whether it entangles. */
  printForeignChain(node: Node): string {
    const root = chainRoot(node);
    if (root !== node)
      return this.splice(node, (child) =>
        chainRoot(child) === root ? this.printForeignChain(child) : this.splice(child),
      );
    const binding = this.analysis.bindingAt.get(node);
    return binding === undefined
      ? `${RT}.touchGlobal(${this.splice(node)})`
      : `${at(node.start)}${this.link("cell", binding)}.root`;
  }

  private printLoop(node: NodeOf<"WhileStatement" | "ForOfStatement">): string {
    return this.splice(node, (child) => {
      if (child === node.body) return `{ ${SAFEPOINT}; ${this.print(child)} }`;
      return "left" in node && child === node.left && child.type !== "VariableDeclaration"
        ? this.printTarget(child, false)
        : this.print(child);
    });
  }

  private printCall(node: NodeOf<"CallExpression">): string {
    const guarded = mutatesFirstArgument(this.analysis, node.callee) ? node.arguments[0] : undefined;
    return this.splice(node, (child) => {
      if (child === node.callee) return this.printCallee(child);
      return child === guarded && child.type !== "SpreadElement"
        ? this.printWritable(child, "checkWritable")
        : this.print(child);
    });
  }

  protected printCallee(node: Node): string {
    if (node.type !== "MemberExpression" || this.analysis.bindingAt.has(node)) {
      const text = this.print(node);
      // A cell or a box must not become `this`.
      return /\.v\)?$/.test(text) && (node.type === "Identifier" || node.type === "MemberExpression")
        ? `(0, ${text})`
        : text;
    }
    return this.splice(node, (child) => (child === node.object ? this.printReceiver(node) : this.print(child)));
  }

  printReceiver(callee: NodeOf<"MemberExpression">): string {
    const { object } = callee;
    if (globalAtRoot(this.analysis, object) === "globalThis") return `(${RT}.entangle(), ${this.print(object)})`;
    return mutatesReceiver(callee) ? this.printWritable(object, "checkMutable") : this.print(object);
  }

  /** A variable that only ever holds an object made right here cannot hold a snapshot. */
  private isFresh(node: Node): boolean {
    const variable = this.analysis.variables.get(node);
    if (variable === undefined || variable.isAssigned || variable.scope.owner !== this.unit) return false;
    const { initialiser, declaration } = variable;
    if (initialiser?.start !== declaration.end + " = ".length) return false;
    const isBuiltIn =
      initialiser.type === "NewExpression" &&
      globalAtRoot(this.analysis, initialiser.callee)?.match(/Array$|^Map$|^Set$/);
    return initialiser.type === "ArrayExpression" || initialiser.type === "ObjectExpression" || Boolean(isBuiltIn);
  }

  /** The check is inline so that each store has its own inline cache, and V8 folds it into the store's map check. */
  printWritable(node: Node, check: "checkWritable" | "checkMutable"): string {
    const text = this.print(node);
    if (node.type === "Super" || this.isFresh(node) || hasOptionalLink(node)) return text;
    const isSimple = node.type === "ThisExpression" || (node.type === "Identifier" && /^[^(]*;$/.test(text));
    const [first, again] = isSimple ? [text, text] : [`(${STORE_TARGET} = (${text}))`, STORE_TARGET];
    return `(${first}?.[${Global.readOnlyKey}] === undefined ? ${again} : ${RT}.${check}(${again}))`;
  }

  private printWithTarget(node: Node, target: Node | null, declares: boolean): string {
    return this.splice(node, (child) => (child === target ? this.printTarget(child, declares) : this.print(child)));
  }

  /** What an assignment writes to, or with `declares`, what a declaration initialises. */
  printTarget(node: Node, declares: boolean): string {
    switch (node.type) {
      case "Identifier":
        return this.printVariableTarget(node, declares);
      case "MemberExpression":
        return this.splice(node, (child) =>
          child === node.object ? this.printWritable(child, "checkWritable") : this.print(child),
        );
      case "ObjectPattern":
      case "ArrayPattern":
      case "RestElement":
        return this.splice(node, (child) => this.printTarget(child, declares));
      case "Property":
        return this.printProperty(node, (value) => this.printTarget(value, declares));
      case "AssignmentPattern":
        return this.printWithTarget(node, node.left, declares);
      default:
        return this.print(node);
    }
  }

  protected printVariableTarget(node: Node, declares: boolean): string {
    const binding = this.analysis.bindingAt.get(node);
    if (binding !== undefined) return `${at(node.start)}${this.link("cell", binding)}.target`;
    const variable = this.analysis.variables.get(node);
    if (variable === undefined) return this.splice(node);
    if (declares) return this.isInBox(variable) ? `${this.storage(variable)}.v` : this.storage(variable);
    return (
      at(node.start) + (variable.isConstant ? `${RT}.constant(${this.valueOf(variable)}).v` : this.valueOf(variable))
    );
  }
}

/** Wrapping part of an optional chain would stop it from short-circuiting. */
function hasOptionalLink(node: Node): boolean {
  if (node.type === "MemberExpression") return node.optional || hasOptionalLink(node.object);
  return node.type === "CallExpression" && (node.optional || hasOptionalLink(node.callee));
}

/** Prints a syntax tree as its own source text, with a tag on each function and class. */
import type { Class, Node } from "oxc-parser";
import { Global, PREFIX } from "../abi.ts";
import { mayStartGoroutine, opensDisposals } from "./calls.ts";
import type { Analysis, Callable, Variable } from "./model.ts";
import {
  constructorOf,
  declareAccess,
  hasPrivateInstanceMembers,
  IS_BLANK,
  mayHaveEffects,
} from "./private-members.ts";
import { DEFAULT_EXPORT } from "./scopes.ts";
import {
  type AnyFunctionNode,
  childrenOf,
  hasUnknownKey,
  isClass,
  isFunction,
  type NodeOf,
  staticKey,
  withName,
} from "./syntax.ts";
import { at, lineAndColumn } from "./text.ts";
import { descendantsOf } from "./walk.ts";

const BODY = `${PREFIX}body`;

export abstract class Printer {
  protected readonly analysis: Analysis;
  /** By the body of a constructor: the statement that leaves it in blank mode. */
  private readonly blankExits = new Map<Node, string>();

  constructor(analysis: Analysis) {
    this.analysis = analysis;
  }

  /** An expression for something that has the module's `url`. */
  protected abstract readonly origin: string;

  /** An expression that tags the value of `expression`, and evaluates to it. */
  protected abstract tagged(callable: Callable, expression: string): string;

  protected abstract valueOf(variable: Variable): string;

  captureReader(callable: Callable): string {
    return callable.captures.size === 0 ? "null" : `() => ${this.capturedValues(callable)}`;
  }

  protected capturedValues({ captures }: Callable): string {
    return `[${[...captures].map((variable) => this.valueOf(variable))}]`;
  }

  protected callableOf(node: Node): Callable {
    return this.analysis.callables.get(node) as Callable;
  }

  protected slice(start: number, end: number): string {
    return this.analysis.source.slice(start, end);
  }

  /** The node's text, with each child as `printChild` gives it. */
  protected splice(node: Node, printChild: (child: Node) => string = (child) => this.print(child)): string {
    let text = at(node.start);
    let position = node.start;
    for (const child of childrenOf(node)) {
      // A shorthand property has two children in one place.
      if (child.start < position) continue;
      text += this.slice(position, child.start) + printChild(child);
      position = child.end;
    }
    return text + this.slice(position, node.end);
  }

  print(node: Node): string {
    if (isFunction(node)) return this.printFunction(node);
    if (isClass(node)) return this.printClass(node);
    switch (node.type) {
      case "BlockStatement":
      case "StaticBlock":
        return this.printBlock(node, "");
      case "SwitchStatement":
        return this.printSwitch(node);
      case "Property":
        return this.printProperty(node, (value) => this.print(value));
      case "MethodDefinition":
        return this.splice(node, (child) => (child === node.value ? this.printBare(node.value) : this.print(child)));
      // An anonymous class may have become an expression.
      case "ExportDefaultDeclaration":
        return `${this.splice(node)};`;
      case "CallExpression":
        if (opensDisposals(this.analysis, node)) return `(new ${Global.runtime}.Disposals())`;
        return this.splice(node, (child) => this.withSite(node, child, this.print(child)));
      case "TryStatement":
        return this.splice(node, (child) =>
          child === node.finalizer ? this.printFinalizer(child) : this.print(child),
        );
      default:
        return this.splice(node);
    }
  }

  /** When a group fails, it spares the waits in a `finally` of its body. */
  protected printFinalizer(block: Node): string {
    const waits = descendantsOf(block, (node) => !isFunction(node)).some(
      (node) => node.type === "AwaitExpression" || ("await" in node && node.await),
    );
    if (!waits) return this.print(block);
    return `{ const ${BODY} = ${Global.runtime}.maskBody(); try ${this.print(block)} finally { ${BODY}?.mask(-1); } }`;
  }

  /** `text` evaluates `part`. The last argument of a `go` call says where that call is. */
  protected withSite(call: NodeOf<"CallExpression">, part: Node, text: string): string {
    if (part !== call.arguments.at(-1) || !mayStartGoroutine(this.analysis, call)) return text;
    const note = (value: string): string =>
      `${Global.runtime}.noteSite(${this.origin}, ${lineAndColumn(call.start)}, (${value}))`;
    return part.type === "SpreadElement" ? `${text}, ...${note("[]")}` : note(text);
  }

  /** `text` evaluates `node`, the object of a method call. */
  protected checkedIfRaced(node: Node, text: string): string {
    const call = this.analysis.racedReceivers.get(node);
    return call === undefined ? text : `(${Global.runtime}.checkRaced(${text}, ${JSON.stringify(call)}))`;
  }

  /** Expressions that tag the function declarations of the scope that `node` opens. */
  private hoistedTags(node: Node): string[] {
    return [...(this.analysis.scopes.get(node)?.hoisted ?? [])].map(([name, callable]) => this.tagged(callable, name));
  }

  /** No statement runs at the start of a switch, so the tags go in a first case, which never matches. */
  private printSwitch(node: NodeOf<"SwitchStatement">): string {
    const tags = this.hoistedTags(node);
    const opening = tags.length === 0 ? "" : `case (${tags}, 0 / 0):`;
    return this.splice(node, (child) => (child === node.cases[0] ? opening : "") + this.print(child));
  }

  /** Puts `prologue` and the hoisted tags after any directives. */
  protected printBlock(node: Node & { body: Node[] }, prologue: string, epilogue = ""): string {
    const first = node.body.find((statement) => !("directive" in statement && statement.directive));
    const opening =
      (this.blankExits.get(node) ?? "") +
      prologue +
      this.hoistedTags(node)
        .map((tag) => `${tag};`)
        .join("");
    const last = node.body.at(-1);
    // An empty constructor of a derived class would throw.
    if (first === undefined && this.blankExits.has(node)) return `{ ${opening} }`;
    return this.splice(
      node,
      (child) => (child === first ? opening : "") + this.print(child) + (child === last ? epilogue : ""),
    );
  }

  /** The function with no tag of its own. `id` is the name that it binds, if that is not the one written. */
  protected printBare(node: AnyFunctionNode, id: string = node.id?.name ?? ""): string {
    const printPart = (part: Node): string => this.printFunctionPart(node, part);
    if (node.type === "ArrowFunctionExpression" || this.callableOf(node).isMethod) return this.splice(node, printPart);
    const keywords = `${node.async ? "async " : ""}function${node.generator ? "*" : ""}`;
    return `${at(node.start)}${keywords} ${id}(${node.params.map(printPart).join(", ")}) ${printPart(node.body as Node)}`;
  }

  /** A parameter, or the body. */
  protected printFunctionPart(_node: AnyFunctionNode, part: Node): string {
    return this.print(part);
  }

  protected printFunction(node: AnyFunctionNode): string {
    const callable = this.callableOf(node);
    if (node.type === "FunctionDeclaration") {
      const id = node.id?.name ?? DEFAULT_EXPORT;
      return this.printBare(node, id) + (callable.isUnhoisted ? `${this.tagged(callable, id)};` : "");
    }
    const text = this.printBare(node);
    if (callable.name === undefined) return text;
    return `(${this.tagged(callable, node.id ? text : withName(callable.name, text))})`;
  }

  protected printMethod(callable: Callable): string {
    const node = callable.node as AnyFunctionNode;
    const key = JSON.stringify(callable.name);
    return `{ ${node.async ? "async " : ""}${node.generator ? "*" : ""}${key}${this.printBare(node)} }[${key}]`;
  }

  protected printProperty(node: NodeOf<"Property">, printValue: (value: Node) => string): string {
    const key = this.slice(node.key.start, node.key.end);
    if (node.shorthand) return `${key === "__proto__" ? '["__proto__"]' : key}: ${printValue(node.value)}`;
    const callable = this.analysis.callables.get(node.value);
    if (callable?.isNamedByKey && !(node.method && callable.anchor)) {
      const computed = `[${Global.runtime}.noteKey((${this.print(node.key)}))]`;
      const fn = node.method ? this.printMethodValue(callable) : printValue(node.value);
      return `${computed}: ${Global.runtime}.nameAfterKey(${fn})`;
    }
    if (!node.method && node.kind === "init") {
      return this.splice(node, (child) => (child === node.value ? printValue(child) : this.print(child)));
    }
    return this.printMethodProperty(node, key);
  }

  protected printMethodValue(callable: Callable): string {
    return this.tagged(callable, this.printMethod(callable));
  }

  protected printMethodProperty(node: NodeOf<"Property">, key: string): string {
    const callable = this.callableOf(node.value);
    if (callable.name !== undefined && callable.anchor === undefined) {
      return `${key}: ${this.printMethodValue(callable)}`;
    }
    return this.splice(node, (child) =>
      child === node.value ? this.printBare(child as AnyFunctionNode) : this.print(child),
    );
  }

  protected printClass(node: Class): string {
    const { name, self } = this.callableOf(node);
    const isDeclaration = node.type === "ClassDeclaration";
    const printPart = (part: Node): string => this.print(part);
    if (node.id || name === undefined || (isDeclaration && !self)) return this.printTaggedClass(node, printPart);
    return `(${this.printNamedClass(node, printPart)})`;
  }

  /** An expression, with the class's hidden name in scope if it has one. */
  protected printNamedClass(node: Class, printPart: (part: Node) => string): string {
    const { name = "", self } = this.callableOf(node);
    const text = withName(name, this.printTaggedClass(node, printPart));
    return self && !node.id ? `((${self.name}) => (${text}))()` : text;
  }

  private printElement(element: Node, canBeBlank: boolean, printPart: (part: Node) => string): string {
    if (!canBeBlank || element.type !== "PropertyDefinition" || element.static) return printPart(element);
    return this.splice(element, (child) =>
      child === element.value && mayHaveEffects(child)
        ? `${IS_BLANK} ? undefined : (${this.print(child)})`
        : this.print(child),
    );
  }

  /** A static block tags the class and its methods before any other static code can use them. */
  protected printTaggedClass(node: Class, printPart: (part: Node) => string): string {
    const callable = this.callableOf(node);
    const methods = new Map<string, Node>();
    let tags = callable.self && !node.id ? `${callable.self.name} = this;` : "";
    tags += declareAccess(node, (method, expression) => this.tagged(this.callableOf(method), expression));
    for (const element of node.body.body) {
      if (element.type !== "MethodDefinition") continue;
      if (element.key.type === "PrivateIdentifier") {
        if (element.static && element.kind === "method")
          tags += `${this.tagged(this.callableOf(element.value), `this.#${element.key.name}`)};`;
        continue;
      }
      // It may replace any earlier method.
      if (hasUnknownKey(element)) methods.clear();
      methods.set(
        `${element.static ? "this" : "this.prototype"}[${JSON.stringify(staticKey(element))}]`,
        element.value,
      );
    }
    for (const [expression, value] of methods) {
      const method = this.callableOf(value);
      if (method.name !== undefined) tags += `${this.tagged(method, expression)};`;
    }
    // In the block `this` is the class, so a class that captures an outer `this` goes untagged.
    if (![...callable.captures].some(({ kind }) => kind === "this")) tags += `${this.tagged(callable, "this")};`;
    const canBeBlank = hasPrivateInstanceMembers(node);
    const constructorBody = canBeBlank && constructorOf(node)?.body;
    if (constructorBody)
      this.blankExits.set(
        constructorBody,
        `if (${IS_BLANK}) return${node.superClass ? ` super(...${Global.blankMode}.args)` : ""};`,
      );
    const elements = node.body.body.map((element) => this.printElement(element, canBeBlank, printPart));
    const body = `{ static { ${tags} }\n${elements.join("\n")}\n}`;
    return this.splice(node, (child) => (child === node.body ? body : printPart(child)));
  }
}

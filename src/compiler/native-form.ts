/**
 * A function as a thread runs it natively: module-level variables come from cells, stores check for snapshots,
 * and safepoints hold the thread. Twins print their expressions through this too.
 */
import type { Class, Node } from "oxc-parser";
import { Global, PREFIX } from "../abi.ts";
import {
  type Check,
  checkOfArgument,
  gainsFromTwin,
  globalAtRoot,
  isCalledByBuiltIn,
  isProxyHandler,
  listsSymbols,
  mayBeForeign,
  mayHideMutation,
  mayLend,
  mayMakeView,
  mayMatch,
  mutatesReceiver,
  needsEntrySafepoint,
  opensDisposals,
  passesCallOn,
} from "./calls.ts";
import { capturesTooEarly } from "./captures.ts";
import type { Analysis, Callable, Variable } from "./model.ts";
import { Printer } from "./printer.ts";
import { objectsFilledByLoops } from "./stores.ts";
import {
  type AnyFunctionNode,
  baseOf,
  chainRoot,
  childrenOf,
  isClass,
  isCoverageCounter,
  isLoop,
  type Link,
  linksOf,
  type NodeOf,
  propertyName,
  staticKey,
  withName,
} from "./syntax.ts";
import { at } from "./text.ts";

export const RT: string = Global.runtime;
export const UNIT: string = `${PREFIX}unit`;
/** A class's factory takes this: the class to extend when rebuilding it, or undefined to evaluate it afresh. */
export const BASE: string = `${PREFIX}base`;
export const STORE_TARGET: string = `${PREFIX}target`;
/** A negative flag means that the goroutine is cancelled, which only loops heed. */
export const AT_LOOP: string = `${Global.flag}[0] !== 0`;
export const AT_ENTRY: string = `${Global.flag}[0] > 0`;
const OWNER = `${PREFIX}owner`;

export function tagger(callable: Callable): string {
  return `${RT}.${callable.isPlain ? "tagClosure" : "tag"}`;
}

/** Holds the `PrivateAccess` of the class in `home`, in a unit that captures that. */
export function accessName(home: Variable): string {
  return `${PREFIX}private${home.scope.owner?.index}`;
}

/** The classes among the unit's captures whose private members it may use. */
export function privateHomesOf(unit: Callable): Variable[] {
  return [...unit.captures].filter(({ kind, scope }) => kind === "self" && scope.owner?.privateNames.size);
}

export class NativePrinter extends Printer {
  /** The cells and nested units that the printed text uses. */
  readonly links: Map<string, string>;
  /** Parts of an expression that earlier code has evaluated already. */
  readonly evaluated: Map<Node, string> = new Map();
  protected readonly origin: string = UNIT;
  protected readonly unit: Callable;
  private isInAsync = false;
  private filled: (Variable | undefined)[] | undefined;
  /** Optional links whose test has been moved to the front of their chain. */
  readonly tested: Set<Node> = new Set();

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

  /** Native code shares variables with its closures directly, so one that needs a new box can have no twin. */
  protected tagged(callable: Callable, expression: string): string {
    const unit = callable === this.unit ? UNIT : this.link("nested", callable.index);
    const captures = [...callable.captures];
    const hasBoxes = captures.every((variable) => !variable.isBoxed || this.isInBox(variable));
    const canAdopt = callable.anchor === undefined && hasBoxes && !capturesTooEarly(callable);
    return canAdopt && gainsFromTwin(this.analysis, callable)
      ? `${unit}.adopt(${[expression, ...captures.map((variable) => this.storage(variable))]})`
      : `${tagger(callable)}(${expression}, ${unit}, ${this.captureReader(callable)})`;
  }

  /** The unit's own function or class, as an expression. */
  printUnit(): string {
    const { node, name = "" } = this.unit;
    if (this.unit.isMethod) return this.printMethod(this.unit);
    if (isClass(node)) return this.printNamedClass(node, (part) => this.printRebuildable(node, part));
    // A declaration's name belongs to the scope around it, where it may be assigned.
    return withName(name, this.printBare(node, node.type === "FunctionDeclaration" ? "" : undefined));
  }

  /** Static code and the `extends` clause ran where the class was defined, and must not run again. */
  private printRebuildable(type: Class, part: Node): string {
    const isFresh = `${BASE} === undefined`;
    if (part === type.superClass) return `(${isFresh} ? (${this.print(part)}) : ${BASE})`;
    if (part.type === "StaticBlock") return this.printBlock(part, `if (${isFresh}) (() => {`, "})();");
    if (part.type !== "PropertyDefinition" || !part.static) return this.print(part);
    const binding = this.analysis.bindingAt.get(part);
    if (binding !== undefined) {
      const [name, cell] = [staticKey(part), this.link("cell", binding)];
      return `static get ${name}() { return ${cell}.v; } static set ${name}(value) { ${cell}.target = value; }`;
    }
    return this.splice(part, (child) =>
      child === part.value ? `${isFresh} ? (${this.print(child)}) : undefined` : this.print(child),
    );
  }

  protected override printFunctionPart(node: AnyFunctionNode, part: Node): string {
    if (part !== node.body) return this.printTarget(part, true);
    const prologue = node.async ? [`${RT}.ownContinuations()`] : [];
    if (needsEntrySafepoint(this.analysis, this.callableOf(node))) prologue.push(`${AT_ENTRY} && ${RT}.pause()`);
    if (part.type !== "BlockStatement")
      return prologue.length === 0 ? this.print(part) : `(${[...prologue, this.print(part)]})`;
    const wasAsync = this.isInAsync;
    this.isInAsync = node.async && !node.generator;
    const text = this.printBlock(part, `var ${STORE_TARGET};${prologue.join(";")};`);
    this.isInAsync = wasAsync;
    return text;
  }

  /** Cancellation spares a `finally`, and waits for one that an async function has yet to reach. */
  private printTry(node: NodeOf<"TryStatement">): string {
    const enter = `const ${OWNER} = ${RT}.enterTry();`;
    const text = this.splice(node, (child) => {
      if (child !== node.finalizer) return this.print(child);
      const cleanUp = `${RT}.enterFinally(${OWNER}); try ${this.printFinalizer(child)} finally { ${RT}.leaveFinally(${OWNER}); }`;
      return `{ ${this.isInAsync ? "" : enter} ${cleanUp} }`;
    });
    return this.isInAsync && node.finalizer ? `{ ${enter} ${text} }` : text;
  }

  override print(node: Node): string {
    const text = this.evaluated.get(node);
    if (text !== undefined) return text;
    if (listsSymbols(this.analysis, node)) return `(${RT}.withoutHiddenKeys(${this.printAfresh(node)}))`;
    return mayMakeView(this.analysis, node) ? this.printView(node as NodeOf<"NewExpression">) : this.printAfresh(node);
  }

  /** Asking a small typed array for its buffer is slow, so the source is looked at instead. */
  private printView(node: NodeOf<"NewExpression">): string {
    const [source] = node.arguments;
    const value = this.print(source);
    const earlier = this.evaluated.get(source);
    this.evaluated.set(source, STORE_TARGET);
    const view = this.printAfresh(node);
    if (earlier === undefined) this.evaluated.delete(source);
    else this.evaluated.set(source, earlier);
    const marked = `${RT}.markLikeSource(${STORE_TARGET} = (${value}), ${view})`;
    return `(${this.isFilledAtOnce(node) ? `${RT}.writable(${marked})` : marked})`;
  }

  /** For the `new Uint8Array(n)` of a variable that a loop fills. It is checked once, since `n` is nearly always a length. */
  private isFilledAtOnce(node: Node): boolean {
    if (node.type !== "NewExpression" || !this.analysis.globals.has(node.callee)) return false;
    if (propertyName(node.arguments[0]) === "buffer") return false;
    this.filled ??= objectsFilledByLoops(this.unit.node).map((object) => this.analysis.variables.get(object));
    return this.filled.some((variable) => variable?.value === node && !variable.isAssigned);
  }

  protected printAfresh(node: Node): string {
    if (this.analysis.bindingAt.has(node) || node.type === "Identifier" || node.type === "ThisExpression")
      return this.printName(node);
    if (isCoverageCounter(node)) return "0";
    if (isLoop(node)) return this.printLoop(node as NodeOf<"WhileStatement">);
    switch (node.type) {
      case "MemberExpression":
        return this.printExposed(node);
      case "ChainExpression":
        return this.printChain(node.expression, false);
      case "CallExpression":
        return opensDisposals(this.analysis, node) ? super.print(node) : this.printCall(node);
      case "NewExpression":
        return this.splice(node, (child) => this.shieldedIfHandler(node, child, this.print(child)));
      case "BinaryExpression":
        return this.homeOf(node.left) ? this.printPrivate(node.left, this.print(node.right), " in") : super.print(node);
      case "TaggedTemplateExpression":
        return this.splice(node, (child) => (child === node.tag ? this.printCallee(child) : this.print(child)));
      case "AssignmentExpression":
        return this.printAssignment(node);
      case "UpdateExpression":
        return this.printWithTarget(node, node.argument, false);
      case "VariableDeclarator":
        return this.printWithTarget(node, node.id, true);
      case "TryStatement":
        return this.printTry(node);
      case "CatchClause":
        return this.printWithTarget(node, node.param, true);
      case "UnaryExpression":
        return node.operator === "delete" ? this.printDelete(node) : this.printUnary(node);
      case "ImportExpression":
        return `(${RT}.importFrom(${[UNIT, ...childrenOf(node).map((child) => `(${this.print(child)})`)]}))`;
      default:
        return super.print(node);
    }
  }

  /** For a `#name` or `super` whose class is outside the unit: the variable that holds the class. */
  private homeOf(node: Node): Variable | undefined {
    const home = this.analysis.homes.get(node);
    return home?.scope.owner?.isWithin(this.unit) ? undefined : home;
  }

  protected accessTo(home: Variable): string {
    return accessName(home);
  }

  /** V8 does not allocate the accessor object once it has optimised the code. */
  private printPrivate(name: Node, object: string, suffix = ""): string {
    const key = JSON.stringify(`#${(name as NodeOf<"PrivateIdentifier">).name}${suffix}`);
    return `(new ${this.accessTo(this.homeOf(name) as Variable)}((${object})))${at(name.start)}[${key}]`;
  }

  /** Whether the member is read by way of its class, so that a call of it has to supply the receiver. */
  isIndirect({ object, property }: NodeOf<"MemberExpression">): boolean {
    return this.homeOf(object.type === "Super" ? object : property) !== undefined;
  }

  /** @param object Evaluates the member's object. For `super`, that is `this`. */
  printMember(node: NodeOf<"MemberExpression">, object?: string): string {
    if (!this.isIndirect(node))
      return this.splice(node, (child) => (child === node.object ? object : undefined) ?? this.print(child));
    const receiver = object ?? this.printObject(node);
    const use = this.analysis.supers.get(node.object);
    if (use === undefined) return this.printPrivate(node.property, receiver);
    const home = `${this.valueOf(this.homeOf(node.object) as Variable)}${use.isStatic ? "" : ".prototype"}`;
    return `(${at(node.start)}${this.linkSuper(propertyName(node) as string)}.of(${home}, ${receiver}))`;
  }

  /** An object that comes to inherit from the class's parent, so that a real `super`, which V8 folds, can do the read. */
  private linkSuper(key: string): string {
    const name = `${PREFIX}super_${key}`;
    const slowly = `${RT}.superMember(${name}, home, ${JSON.stringify(key)}, self)`;
    const isReady = `Object.getPrototypeOf(home) === Object.getPrototypeOf(${name})`;
    const of = `of(home, self) { return ${isReady} ? ${Global.call}(${name}.read, self) : ${slowly}; }`;
    this.links.set(name, `{ read() { "use strict"; return super.${key}; }, ${of} }`);
    return name;
  }

  private printObject({ object }: NodeOf<"MemberExpression">): string {
    return this.print(this.homeOf(object) ? (this.analysis.supers.get(object)?.receiver ?? object) : object);
  }

  private printName(node: Node): string {
    const binding = this.analysis.bindingAt.get(node);
    if (binding !== undefined) return `${at(node.start)}${this.link("cell", binding)}.v`;
    const variable = this.analysis.variables.get(node);
    if (variable !== undefined) return at(node.start) + this.valueOf(variable);
    return this.isRequire(node) ? `((specifier) => ${RT}.requireFrom(${UNIT}, specifier))` : this.printExposed(node);
  }

  private isRequire(node: Node): boolean {
    return this.analysis.isCommonJs && globalAtRoot(this.analysis, node) === "require";
  }

  private printExposed(node: Node): string {
    return mayBeForeign(this.analysis, node, false) && !this.mayShortCircuit(node)
      ? `(${RT}.expose(${this.printForeignChain(node)}))`
      : node.type === "MemberExpression"
        ? this.printMember(node)
        : this.splice(node);
  }

  /** `typeof` can name a global that does not exist. */
  private printUnary(node: NodeOf<"UnaryExpression">): string {
    const { operator, argument } = node;
    const isProbe = operator === "typeof" && this.analysis.globals.has(argument) && !this.isRequire(argument);
    return isProbe ? this.slice(node.start, node.end) : this.splice(node);
  }

  private printDelete(node: NodeOf<"UnaryExpression">): string {
    const { argument } = node;
    if (argument.type === "ChainExpression") return this.printChain(argument.expression, true);
    const isVariable = argument.type === "Identifier" && this.analysis.variables.has(argument);
    return isVariable ? "false" : this.printWithTarget(node, argument, false);
  }

  /** Wrapping part of an optional chain would stop it from short-circuiting. */
  private mayShortCircuit(node: Node): boolean {
    const link = linksOf(node).find(({ optional }) => optional);
    return link !== undefined && !this.tested.has(link);
  }

  /** In `a?.b.push(c)` the test of `a` comes out of the chain, so that `a.b` can be checked. Likewise in `a?.#b`. */
  private printChain(node: Node, deletes: boolean): string {
    const print = (): string => (deletes ? `delete ${this.printTarget(node, false)}` : this.print(node));
    const links = linksOf(node);
    const isWrapped = (part: Link, index: number): boolean => {
      const call: Link | undefined = links[index - 2];
      if (deletes ? index === 1 : call?.type === "CallExpression" && mutatesReceiver(call.callee)) return true;
      if (this.checkOfCallee(links[index - 1]) !== undefined) return true;
      return part.type === "MemberExpression" && this.isIndirect(part);
    };
    const wrapped = links.findIndex(isWrapped);
    const link = wrapped < 0 ? undefined : links.slice(wrapped).find(({ optional }) => optional);
    if (link?.type !== "MemberExpression") return print();
    const base = baseOf(link);
    const value = this.evaluated.get(base) ?? this.printChain(base, false);
    this.evaluated.set(base, STORE_TARGET);
    this.tested.add(link);
    const rest = print();
    this.evaluated.delete(base);
    this.tested.delete(link);
    return `((${STORE_TARGET} = (${value})) == null ? ${deletes ? "true" : "undefined"} : ${rest})`;
  }

  /** `a.b.c` from a package or a global. Only what comes out at the end decides whether it entangles. */
  printForeignChain(node: Node): string {
    const root = chainRoot(node);
    const evaluated = this.evaluated.get(node);
    if (evaluated !== undefined) return evaluated;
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
      if (child === node.body) return `{ ${AT_LOOP} && ${RT}.pauseLoop(); ${this.print(child)} }`;
      return "left" in node && child === node.left && child.type !== "VariableDeclaration"
        ? this.printTarget(child, false)
        : this.print(child);
    });
  }

  private printCall(node: NodeOf<"CallExpression">): string {
    return this.splice(node, (child) =>
      child === node.callee ? this.printCallee(child, this.checkOfCallee(node)) : this.printArgument(node, child),
    );
  }

  /** The function of the runtime that stands in for the callee, if that could change a snapshot unseen. */
  private checkOfCallee(call: Node | undefined): string | undefined {
    if (call?.type !== "CallExpression") return undefined;
    if (mayLend(this.analysis, call)) return `${RT}.lent`;
    return mayHideMutation(this.analysis, call) ? `${RT}.guarded` : undefined;
  }

  /** `callee` evaluates that of `call`, which has no twin. */
  checkedCallee(call: Node, callee: string): string {
    const check = this.checkOfCallee(call);
    return check === undefined ? callee : `${check}(${callee})`;
  }

  printArgument(call: NodeOf<"CallExpression">, node: Node): string {
    if (isCalledByBuiltIn(this.analysis, call, node)) return `${RT}.guarded((${this.print(node)}))`;
    const check = checkOfArgument(this.analysis, call, node);
    const text = check ? this.printWritable(node, check) : this.print(node);
    return this.withSite(call, node, this.shieldedIfHandler(call, node, text));
  }

  private shieldedIfHandler(call: NodeOf<"NewExpression" | "CallExpression">, node: Node, text: string): string {
    return isProxyHandler(this.analysis, call, node) ? `${RT}.shielded((${text}))` : text;
  }

  private printCallee(node: Node, wantedCheck?: string): string {
    const check = this.mayShortCircuit(node) || node.type === "ChainExpression" ? undefined : wantedCheck;
    const variable = this.analysis.variables.get(node);
    // A cell or a box must not become `this`.
    const isHeld = this.analysis.bindingAt.has(node) || (variable && this.isInBox(variable));
    if (isHeld || node.type !== "MemberExpression") {
      const text = this.print(node);
      return check ? `(${check}((${text})))` : isHeld ? `(0, ${text})` : text;
    }
    if (node.object.type === "Super" && mutatesReceiver(node) && !this.isIndirect(node))
      return this.printCheckedSuper(node, "checkMutable");
    const receiver = this.printReceiver(node);
    if (!this.isIndirect(node) && !check) return this.printMember(node, receiver);
    return `(${RT}.boundTo(${STORE_TARGET} = (${receiver}), ${check ?? ""}(${this.printMember(node, STORE_TARGET)})))`;
  }

  /** `text` evaluates the object of `callee`. */
  printReceiver(callee: NodeOf<"MemberExpression">, text?: string): string {
    const { object } = callee;
    const root = chainRoot(object);
    if (text === undefined && globalAtRoot(this.analysis, root) === "globalThis")
      this.evaluated.set(root, `(${RT}.entangle(), globalThis)`);
    const receiver = this.checkedIfRaced(object, text ?? this.printObject(callee));
    if (mutatesReceiver(callee)) return this.printWritable(object, "checkMutable", receiver);
    if (this.mayShortCircuit(object) || object.type === "Super") return receiver;
    if (passesCallOn(this.analysis, callee)) return `(${RT}.guarded((${receiver})))`;
    // Until it awaits, no other goroutine may replace the match.
    return this.analysis.readsLastMatch && mayMatch(callee) ? `(${RT}.touchGlobal((${receiver})))` : receiver;
  }

  /** What changes is `this`, and the key is the only place for a check. */
  private printCheckedSuper(node: NodeOf<"MemberExpression">, check: string): string {
    const key = node.computed ? this.print(node.property) : JSON.stringify(propertyName(node));
    return `${at(node.start)}super[${RT}.${check}(this), (${key})]`;
  }

  /** A variable that only ever holds an object made right here cannot hold a snapshot. */
  private isFresh(node: Node): boolean {
    const variable = this.analysis.variables.get(node);
    if (variable === undefined || variable.isAssigned || variable.scope.owner !== this.unit) return false;
    const { value: initialiser } = variable;
    if (initialiser === undefined) return false;
    if (mayMakeView(this.analysis, initialiser)) return this.isFilledAtOnce(initialiser);
    const isBuiltIn =
      initialiser.type === "NewExpression" &&
      globalAtRoot(this.analysis, initialiser.callee)?.match(/Array$|^Map$|^Set$/);
    return initialiser.type === "ArrayExpression" || initialiser.type === "ObjectExpression" || Boolean(isBuiltIn);
  }

  /** The check is inline so that each store has its own inline cache, and V8 folds it into the store's map check. */
  private printWritable(node: Node, check: Check, text: string = this.print(node)): string {
    if (this.isFresh(node) || this.mayShortCircuit(node)) return text;
    const variable = this.analysis.variables.get(node);
    const isSimple = variable !== undefined && !variable.isModuleLevel && !this.isInBox(variable);
    const value =
      check === "checkWritable" && propertyName(node) === "prototype" ? this.printWritablePrototype(text) : text;
    const [first, again] = isSimple ? [text, text] : [`(${STORE_TARGET} = (${value}))`, STORE_TARGET];
    return `(${first}?.[${Global.readOnlyKey}] === undefined ? ${again} : ${RT}.${check}(${again}))`;
  }

  /** A prototype carries no mark, since every instance would inherit it. Its function stands for it. */
  private printWritablePrototype(text: string): string {
    const owner = `${STORE_TARGET}?.constructor`;
    const check = `${owner}?.prototype === ${STORE_TARGET} && ${STORE_TARGET} && ${RT}.checkWritable(${owner})`;
    return `(${STORE_TARGET} = (${text}), ${check}, ${STORE_TARGET})`;
  }

  /** `a.b ??= c` may store nothing, and is then no write to a snapshot. */
  private printAssignment(node: NodeOf<"AssignmentExpression">): string {
    const { left, operator } = node;
    const isPublic = left.type === "MemberExpression" && left.property.type !== "PrivateIdentifier";
    if (!isPublic || left.object.type === "Super" || !["&&=", "||=", "??="].includes(operator))
      return this.printWithTarget(node, left, false);
    const printLeft = (): string => this.printMember(left, this.printWritable(left.object, "checkAtStore"));
    return this.splice(node, (child) => (child === left ? printLeft() : this.print(child)));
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
        if (node.object.type === "Super") return this.printCheckedSuper(node, "writable");
        return this.printMember(node, this.printWritable(node.object, "checkWritable"));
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
    const value = this.valueOf(variable);
    if (!variable.isConstant) return at(node.start) + value;
    // Sloppy code may assign to a function expression's own name, to no effect.
    const isIgnored = variable.kind === "self" && !variable.scope.owner?.isStrict;
    return `${at(node.start)}${isIgnored ? `[${value}][0]` : `${RT}.constant(${value}).v`}`;
  }
}

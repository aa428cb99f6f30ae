/** The first pass: finds scopes, declarations and references. `captures.ts` then connects them. */
import type { Class, Node, Program } from "oxc-parser";
import { PREFIX } from "../abi.ts";
import { type Analysis, Callable, type Reference, Scope, Variable, type VariableKind } from "./model.ts";
import { privateElementsOf } from "./private-members.ts";
import {
  type AnyFunctionNode,
  childrenOf,
  contains,
  hasDirective,
  isClass,
  isCoverageCounter,
  isFunction,
  isLoop,
  linksOf,
  type NodeOf,
  propertyName,
  staticKey,
  visitPattern,
} from "./syntax.ts";

export const THIS: string = `${PREFIX}this`;
export const DEFAULT_EXPORT: string = `${PREFIX}default`;
const COMMONJS_VARIABLES = ["module", "exports", "__filename", "__dirname"];

function nameOf(target: Node | undefined): string {
  return target?.type === "Identifier" ? target.name : "";
}

function hasSimpleParameters(callable: Callable | undefined): boolean {
  return (callable as { node: AnyFunctionNode }).node.params.every(({ type }) => type === "Identifier");
}

export class ScopeFinder {
  readonly references: Reference[] = [];
  readonly sloppyBlockFunctions: Callable[] = [];
  private readonly analysis: Analysis;
  /** For the object of each member that is only read: the keys that are read from it, one after the other. */
  private readonly paths = new Map<Node, string[]>();
  /** The links of `(a?.b)()`, which keeps its receiver only as it is written. */
  private readonly inChainedCallee = new Set<Node>();
  private scope: Scope;
  private loopDepth = 0;
  private withDepth = 0;
  private isStrict: boolean;

  constructor(analysis: Analysis, program: Program) {
    this.analysis = analysis;
    this.isStrict = !analysis.isCommonJs || hasDirective(program, "use strict");
    this.scope = new Scope(program, undefined, undefined, true);
    analysis.scopes.set(program, this.scope);
    const origin = { ...program, end: 0 };
    for (const name of analysis.isCommonJs ? COMMONJS_VARIABLES : []) this.addVariable(name, "var", this.scope, origin);
    this.addVariable(THIS, "this", this.scope, origin);
    this.visitAll(program.body);
  }

  private get callable(): Callable | undefined {
    return this.scope.owner;
  }

  private within(node: Node, owner: Callable | undefined, holdsVars: boolean, visit: () => void): void {
    const outer = this.scope;
    this.scope = new Scope(node, outer, owner, holdsVars);
    this.analysis.scopes.set(node, this.scope);
    visit();
    this.scope = outer;
  }

  private inBlock(node: Node, visit: () => void): void {
    this.within(node, this.callable, false, visit);
  }

  private addVariable(name: string, kind: VariableKind, scope: Scope, declaration: Node): Variable {
    const variable = new Variable(name, kind, scope, declaration);
    scope.variables.set(name, variable);
    return variable;
  }

  private declare(id: Node, kind: VariableKind): Variable {
    const name = nameOf(id);
    const scope = kind === "var" ? this.scope.varScope : this.scope;
    // A function's body has a scope of its own, but a `var` there can name a parameter.
    const outer =
      scope.holdsVars && scope.parent?.owner === scope.owner ? scope.parent?.variables.get(name) : undefined;
    const parameter = outer?.kind === "parameter" && (kind === "var" || kind === "function") ? outer : undefined;
    const existing = scope.variables.get(name) ?? parameter;
    if (existing !== undefined && kind === "function") existing.noteHiddenWrite();
    // Beside a default value the body's variable is a separate one, and a twin cannot have two parameters of one name.
    if ((parameter && !hasSimpleParameters(scope.owner)) || (existing && kind === "parameter")) this.runNatively();
    const variable = existing ?? this.addVariable(name, kind, scope, id);
    this.analysis.variables.set(id, variable);
    return variable;
  }

  private runNatively(): void {
    if (this.callable) this.callable.runsNatively = true;
  }

  private declarePattern(pattern: Node, kind: VariableKind, readyAt: number, initialiser?: Node | null): void {
    visitPattern(
      pattern,
      (id) => {
        const variable = this.declare(id, kind);
        variable.initialiser ??= initialiser ?? undefined;
        if (initialiser) variable.precededBy.push(initialiser);
        if (kind !== "var") variable.readyAt = readyAt;
        else if (initialiser) this.refer(id, true);
      },
      (value, target) => {
        const follow = (id: Node): unknown => this.analysis.variables.get(id)?.precededBy.push(value);
        if (target) visitPattern(target, follow, () => {});
        this.visit(value, nameOf(target));
      },
    );
  }

  private refer(node: Node, isWrite: boolean, member?: Reference["member"]): void {
    const name = node.type === "ThisExpression" ? THIS : node.type === "MetaProperty" ? "import.meta" : nameOf(node);
    if (name === "arguments") this.visitArguments();
    this.references.push({ node, name, scope: this.scope, isWrite, member, path: this.paths.get(node) });
  }

  /** Only in sloppy code is it tied to the parameters, which a twin cannot imitate. */
  private visitArguments(): void {
    const isOwn = this.isStrict && this.callable?.thisVariable !== undefined;
    const home = isOwn ? this.callable : this.anchorToHome("uses `arguments` of the function around it");
    if (home) home.usesArguments = true;
  }

  /** Marks the arrow functions and class heads between here and the function or class that gives them their meaning. */
  private anchorToHome(reason: string): Callable | undefined {
    const home = this.scope.lookUp(THIS)?.scope.owner;
    this.callable?.anchorWithin(home, reason);
    if (home !== undefined) home.runsNatively = true;
    return home;
  }

  /** @returns False if code at this place has no way to name the class. */
  private referToClass(node: Node, home: Callable): boolean {
    let scope: Scope | undefined = this.scope;
    while (scope !== undefined && scope.node !== home.node.body) scope = scope.parent;
    // A hidden name needs a function around the class, in which it could not await or get a computed name.
    if (scope === undefined || (!home.node.id && (home.name === undefined || home.anchor !== undefined))) return false;
    home.self ??= this.addVariable(`${PREFIX}class${home.index}`, "self", scope.parent as Scope, home.node);
    this.references.push({ node, name: home.self.name, scope: this.scope, isWrite: false, home });
    return true;
  }

  /** An access by way of the class has to come out of its optional chain, and with `isInChain` it cannot. */
  private visitPrivateName(node: NodeOf<"PrivateIdentifier">, isInChain: boolean): void {
    const name = `#${node.name}`;
    let home = this.callable as Callable;
    while (!home.privateNames.has(name) && home.parent !== undefined) home = home.parent;
    if (home !== this.callable && (isInChain || !this.referToClass(node, home)))
      this.callable?.anchorWithin(home, `uses the private member ${name}${isInChain ? " after `?.`" : ""}`);
  }

  /** For `super.name`, read or called. @returns False if it is not in a member of a class. */
  private visitSuperMember(node: Node): boolean {
    const owner = this.scope.lookUp(THIS)?.scope.owner;
    const home = owner && isClass(owner.node) ? owner : owner?.parent;
    if (home === undefined || !isClass(home.node)) return false;
    const element = home.node.body.body.find((part) => contains(part, node.start));
    const isOwn = home === owner || (element?.type === "MethodDefinition" && element.value === owner?.node);
    if (element === undefined || !isOwn || !this.referToClass(node, home)) return false;
    const receiver: Node = { type: "ThisExpression", start: node.start, end: node.end };
    this.refer(receiver, false);
    this.analysis.supers.set(node, { receiver, isStatic: !("static" in element) || element.static });
    return true;
  }

  private visitAll(nodes: (Node | null | undefined)[]): void {
    for (const node of nodes) if (node) this.visit(node);
  }

  private visitTarget(pattern: Node): void {
    visitPattern(
      pattern,
      (target) => (target.type === "Identifier" ? this.refer(target, true) : this.visitPartsOfMember(target)),
      (value, target) => this.visit(value, nameOf(target)),
    );
  }

  private visitPartsOfMember(node: Node): void {
    if (node.type !== "MemberExpression") {
      this.visit(node);
      return;
    }
    const { object, property } = node;
    this.visit(object);
    if (node.computed) this.visit(property);
    else if (property.type === "PrivateIdentifier") {
      const followsCall = linksOf(node).some((link) => link.optional && link.type === "CallExpression");
      this.visitPrivateName(property, followsCall || this.inChainedCallee.has(node));
    }
  }

  /** A method is called on its object, so all of that is used. */
  private visitCallee(node: Node): void {
    const callee = node.type === "ChainExpression" ? node.expression : node;
    if (callee !== node) for (const link of linksOf(callee)) this.inChainedCallee.add(link);
    if (callee.type === "MemberExpression") this.visitMember(callee, true);
    else this.visit(callee);
  }

  private visitMember(node: NodeOf<"MemberExpression">, isCallee: boolean): void {
    const { object } = node;
    const key = staticKey({ key: node.property, computed: node.computed });
    if (object.type === "Super" && key !== undefined && this.visitSuperMember(object)) return;
    if (!isCallee && key !== undefined && key !== "__proto__")
      this.paths.set(object, [key, ...(this.paths.get(node) ?? [])]);
    const isNamed = object.type === "Identifier" || (object.type === "MetaProperty" && object.meta.name === "import");
    if (isNamed && propertyName(node) !== undefined && !node.optional) this.refer(object, false, { node, isCallee });
    else this.visitPartsOfMember(node);
  }

  /** `name` is what an anonymous function here would be called; undefined if that is computed. */
  private visit(node: Node, name: string | null = ""): void {
    if (isFunction(node)) this.visitFunction(node, name ?? undefined, false);
    else if (isClass(node)) this.visitClass(node, name ?? undefined);
    else if (isLoop(node)) this.visitLoop(node);
    else if (!this.visitDeclaration(node) && !this.visitExpression(node)) this.visitAll(childrenOf(node));
  }

  private visitDeclaration(node: Node): boolean {
    switch (node.type) {
      case "VariableDeclaration":
        this.visitVariables(node);
        return true;
      case "ImportDeclaration":
        for (const specifier of node.specifiers) {
          const path = specifier.type === "ImportDefaultSpecifier" ? ["default"] : [];
          if (specifier.type === "ImportSpecifier")
            path.push(staticKey({ key: specifier.imported, computed: false }) as string);
          this.declare(specifier.local, "import").source = [node.source.value, ...path];
        }
        return true;
      case "ExportNamedDeclaration":
        this.visitAll([node.declaration]);
        return true;
      case "ExportDefaultDeclaration":
        this.visit(node.declaration, "default");
        return true;
      case "BlockStatement":
        this.inBlock(node, () => this.visitAll(node.body));
        return true;
      case "SwitchStatement":
        this.visit(node.discriminant);
        this.inBlock(node, () => this.visitAll(node.cases));
        return true;
      case "CatchClause":
        this.inBlock(node, () => {
          if (node.param) this.declarePattern(node.param, "parameter", node.param.end);
          this.visit(node.body);
        });
        return true;
      case "ExpressionStatement":
        if (this.callable === undefined) this.analysis.topLevelEffects.push(node.expression);
        return false;
      case "LabeledStatement":
        this.visit(node.body);
        return true;
      case "WithStatement":
        this.refuseDynamicScope("uses `with`");
        this.withDepth++;
        this.visitAll(childrenOf(node));
        this.withDepth--;
        return true;
      case "IfStatement":
        for (const child of childrenOf(node)) {
          if (child.type === "FunctionDeclaration") this.visitConditionalFunction(child);
          else this.visit(child);
        }
        return true;
      default:
        return (
          node.type === "BreakStatement" || node.type === "ContinueStatement" || node.type === "ExportAllDeclaration"
        );
    }
  }

  private visitVariables(node: NodeOf<"VariableDeclaration">, loopSource?: Node): void {
    const isDisposed = node.kind.endsWith("using");
    if (isDisposed) this.runNatively();
    for (const { id, init, end } of node.declarations) {
      this.declarePattern(
        id,
        isDisposed ? "const" : (node.kind as VariableKind),
        loopSource?.end ?? end,
        init ?? loopSource,
      );
      const variable = this.analysis.variables.get(id);
      if (variable && variable.initialiser === init) variable.isWholeInitialiser = true;
      if (init) this.visit(init, nameOf(id));
    }
  }

  private visitExpression(node: Node): boolean {
    switch (node.type) {
      case "Identifier":
      case "ThisExpression":
        this.refer(node, false);
        return true;
      case "MetaProperty":
        if (node.meta.name === "import") this.refer(node, false);
        else this.anchorToHome("uses `new.target` of the function around it");
        return true;
      case "Super": {
        const home = this.anchorToHome("uses `super`");
        if (home !== undefined && !isClass(home.node)) home.anchor ??= "uses `super`";
        return true;
      }
      case "PrivateIdentifier":
        this.visitPrivateName(node, false);
        return true;
      case "MemberExpression":
        this.visitMember(node, false);
        return true;
      case "CallExpression":
        this.callable?.calls.push(node);
        if (nameOf(node.callee) === "eval") this.refuseDynamicScope("calls `eval` directly");
        if (["race", "any"].includes(propertyName(node.callee) ?? "")) this.analysis.races.push(node);
        this.visitCallee(node.callee);
        if (node.callee.type === "Identifier") (this.references.at(-1) as Reference).isCallee = true;
        this.visitAll(node.arguments);
        return true;
      case "TaggedTemplateExpression":
        this.visitCallee(node.tag);
        this.visit(node.quasi);
        return true;
      case "NewExpression":
        this.callable?.calls.push(node);
        return false;
      case "AwaitExpression":
      case "YieldExpression":
        if (this.callable && isClass(this.callable.node)) this.callable.anchor ??= "awaits in its definition";
        return false;
      case "AssignmentExpression":
        this.visitTarget(node.left);
        this.visit(node.right, ["=", "&&=", "||=", "??="].includes(node.operator) ? nameOf(node.left) : "");
        return true;
      case "UpdateExpression":
        if (!isCoverageCounter(node)) this.visitTarget(node.argument);
        return true;
      case "UnaryExpression":
        if (node.operator !== "delete") return false;
        if (node.argument.type === "MemberExpression") this.visitTarget(node.argument);
        else if (node.argument.type === "ChainExpression") this.visitPartsOfMember(node.argument.expression);
        else return false;
        return true;
      case "Property":
        this.visitProperty(node);
        return true;
      default:
        return false;
    }
  }

  private visitProperty(node: NodeOf<"Property">): void {
    const { key, value, kind, computed, method } = node;
    if (computed) this.visit(key);
    if (kind !== "init") this.visitMethod(value, undefined);
    else if (computed && isFunction(value) && !value.id)
      this.visitFunction(value, `[${this.analysis.source.slice(key.start, key.end)}]`, method).isNamedByKey = true;
    else if (method) this.visitMethod(value, staticKey(node));
    else this.visit(value, staticKey(node) ?? null);
  }

  private refuseDynamicScope(reason: string): void {
    this.analysis.hasDynamicScope ||= !this.isStrict;
    this.callable?.anchorWithin(undefined, reason);
  }

  private visitLoop(node: Node): void {
    if (this.callable) this.callable.hasLoop = true;
    this.loopDepth++;
    this.inBlock(node, () => {
      if (node.type !== "ForInStatement" && node.type !== "ForOfStatement") {
        this.visitAll(childrenOf(node));
        return;
      }
      if (node.left.type === "VariableDeclaration") this.visitVariables(node.left, node.right);
      else this.visitTarget(node.left);
      this.visitAll([node.right, node.body]);
    });
    this.loopDepth--;
  }

  private addCallable(node: AnyFunctionNode | Class, name: string | undefined): Callable {
    const callable = new Callable(node, this.callable, this.analysis.callables.size);
    callable.name = node.id?.name ?? name;
    callable.isStrict = this.isStrict || isClass(node) || hasDirective(node.body, "use strict");
    callable.isTopLevel = this.callable === undefined && this.loopDepth === 0;
    if (this.withDepth > 0) callable.anchor = "stands inside `with`";
    this.analysis.callables.set(node, callable);
    for (let outer = callable.parent; outer !== undefined; outer = outer.parent) outer.nested.push(callable);
    return callable;
  }

  /** Visits inside `callable`, in a scope that holds its own name. */
  private inside(callable: Callable, ownName: Node | null, visit: () => void): void {
    const wasStrict = this.isStrict;
    const outer = this.scope;
    this.isStrict = callable.isStrict;
    this.scope = new Scope(callable.node, outer, callable, false);
    if (ownName) callable.self = this.addVariable(nameOf(ownName), "self", this.scope, ownName);
    visit();
    this.scope = outer;
    this.isStrict = wasStrict;
  }

  private visitMethod(node: Node, name: string | undefined): Callable {
    return this.visitFunction(node as AnyFunctionNode, name === "__proto__" ? undefined : name, true);
  }

  /** Sloppy code's `if (x) function f() {}` assigns a variable of the enclosing function when it is reached. */
  private visitConditionalFunction(node: AnyFunctionNode): void {
    this.declare(node.id as Node, "var").noteHiddenWrite();
    this.runNatively();
    this.visitFunctionParts(node, this.addCallable(node, undefined));
  }

  private visitFunction(node: AnyFunctionNode, name: string | undefined, isMethod: boolean): Callable {
    const callable = this.addCallable(node, name);
    callable.isMethod = isMethod;
    if (node.type === "FunctionDeclaration") {
      callable.hoistedIn = this.scope;
      this.scope.hoisted.set(node.id?.name ?? DEFAULT_EXPORT, callable);
      const variable = node.id && this.declare(node.id, "function");
      // It is ready for every closure but the scope's other declarations, which are made at the very start.
      if (variable?.kind === "function")
        Object.assign(variable, { initialiser: node, isWholeInitialiser: true, readyAt: this.scope.node.start + 1 });
      if (!this.isStrict && !this.scope.holdsVars && !node.async && !node.generator)
        this.sloppyBlockFunctions.push(callable);
    }
    this.visitFunctionParts(node, callable);
    return callable;
  }

  private visitFunctionParts(node: AnyFunctionNode, callable: Callable): void {
    this.inside(callable, node.type === "FunctionExpression" ? node.id : null, () =>
      this.within(node, callable, true, () => {
        if (node.type !== "ArrowFunctionExpression")
          callable.thisVariable = this.addVariable(THIS, "this", this.scope, node);
        for (const parameter of node.params) this.declarePattern(parameter, "parameter", parameter.end);
        const body = node.body as Node;
        if (body.type === "BlockStatement") this.within(body, callable, true, () => this.visitAll(body.body));
        else this.visit(body);
      }),
    );
  }

  private visitClass(node: Class, name: string | undefined): void {
    const callable = this.addCallable(node, name);
    if (node.type === "ClassDeclaration" && node.id)
      Object.assign(this.declare(node.id, "let"), { readyAt: node.end, declaredClass: node });
    this.inside(callable, node.id, () => {
      this.visitAll([node.superClass]);
      for (const element of privateElementsOf(node)) callable.privateNames.add(staticKey(element) as string);
      for (const element of node.body.body) {
        if ("key" in element && element.computed) this.visit(element.key);
      }
      this.inBlock(node.body, () => {
        this.addVariable(THIS, "this", this.scope, node);
        for (const element of node.body.body) this.visitClassElement(callable, element);
      });
    });
  }

  private visitClassElement(owner: Callable, element: Node): void {
    if (element.type === "StaticBlock") {
      this.within(element, owner, true, () => this.visitAll(element.body));
    } else if (element.type === "MethodDefinition") {
      this.visitMethod(element.value, element.kind === "method" ? staticKey(element) : undefined);
    } else if (element.type === "PropertyDefinition") {
      if (element.value) this.visit(element.value, staticKey(element) ?? null);
    }
  }
}

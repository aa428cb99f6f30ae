/** The second pass: resolves each reference, and decides how closures get at what they capture. */
import type { Node, Program } from "oxc-parser";
import { Global, type ReadPaths } from "../abi.ts";
import { globalAtRoot, mayBeForeign } from "./calls.ts";
import { unhoistWherePossible } from "./hoisting.ts";
import { type Analysis, type Callable, type Reference, type Scope, Variable } from "./model.ts";
import { privateElementsOf } from "./private-members.ts";
import { ScopeFinder } from "./scopes.ts";
import { aliasParameters, hoistOutOfBlock } from "./sloppy.ts";
import {
  contains,
  hasDirective,
  hasUnknownKey,
  isClass,
  isFunction,
  mayNamePackage,
  propertyName,
  requiredSpecifier,
  staticKey,
} from "./syntax.ts";

export function analyse(program: Program, source: string, isCommonJs: boolean): Analysis {
  const analysis: Analysis = {
    source,
    isCommonJs,
    hasDynamicScope: false,
    readsLastMatch: false,
    callables: new Map(),
    scopes: new Map(),
    variables: new Map(),
    homes: new Map(),
    supers: new Map(),
    races: [],
    racedReceivers: new Map(),
    globals: new Set(),
    globalNames: new Set(),
    bindings: [],
    bindingAt: new Map(),
    assignmentTargets: new Set(),
    topLevelEffects: [],
  };
  const { references, sloppyBlockFunctions } = new ScopeFinder(analysis, program);
  for (const callable of sloppyBlockFunctions) hoistOutOfBlock(callable);
  for (const callable of analysis.callables.values()) aliasParameters(analysis, callable);
  for (const reference of references) if (reference.isWrite) noteWrite(analysis, reference);
  unhoistWherePossible(analysis, references);
  const bindingIndexes = new Map<string, number>();
  for (const reference of references) {
    if (reference.home) resolveHome(analysis, reference, reference.home);
    else resolve(analysis, reference, bindingIndexes);
  }
  for (const callable of analysis.callables.values()) {
    checkComputedKeys(analysis, callable);
    bindStaticFields(analysis, callable, program);
  }
  return analysis;
}

/** A `var` counts as assigned by its own initialiser. This does not. */
function isReassigned(analysis: Analysis, variable: Variable): boolean {
  return [...analysis.assignmentTargets].some((node) => analysis.variables.get(node) === variable);
}

/** A static `#private` field is module-level data, if the module has a variable by which main can read it. */
function bindStaticFields(analysis: Analysis, callable: Callable, program: Program): void {
  const { node } = callable;
  // Each thread evaluates such a class for itself.
  if (callable.isSingleton && hasDirective(program, "use per-thread")) return;
  for (const field of isClass(node) ? privateElementsOf(node) : []) {
    if (!field.static || field.type !== "PropertyDefinition") continue;
    const holder = [...(analysis.scopes.get(program) as Scope).variables.values()].find(
      (variable) => (variable.declaration === node.id || variable.value === node) && !isReassigned(analysis, variable),
    );
    if (holder === undefined || !callable.isSingleton) {
      callable.obstacle = "has a static #private field, and is not declared at the top level of its module";
      return;
    }
    const key = staticKey(field) as string;
    const reader = `new (${Global.runtime}.privateAccess(${holder.name}))(${holder.name})[${JSON.stringify(key)}]`;
    const index =
      analysis.bindings.push({ name: `${holder.name}.${key}`, reader, position: field.start, variable: undefined }) - 1;
    analysis.bindingAt.set(field, index);
    callable.bindings.add(index);
  }
}

/** `Symbol.for("name")` and Node's `inspect.custom`. */
function isRegisteredSymbol(analysis: Analysis, key: Node): boolean {
  if (key.type !== "CallExpression")
    return mayBeForeign(analysis, key, false) && /\binspect\.custom$/.test(analysis.source.slice(key.start, key.end));
  const isLookUp = globalAtRoot(analysis, key.callee) === "Symbol" && propertyName(key.callee) === "for";
  return isLookUp && key.arguments[0]?.type === "Literal";
}

/** A class that is rebuilt evaluates its keys again, and they must come out the same. */
function checkComputedKeys(analysis: Analysis, callable: Callable): void {
  for (const element of isClass(callable.node) ? callable.node.body.body : []) {
    if (!("key" in element) || !hasUnknownKey(element) || isRegisteredSymbol(analysis, element.key)) continue;
    const variable = analysis.variables.get(element.key);
    if (!variable?.isModuleLevel || variable.kind !== "const")
      callable.obstacle = "has a computed member name that is not a top-level `const` of its own file";
  }
}

function updateClauseOf(variable: Variable): Node | null | undefined {
  const { node } = variable.scope;
  return node.type === "ForStatement" ? node.update : undefined;
}

function noteWrite(analysis: Analysis, { node, name, scope }: Reference): void {
  const variable = scope.lookUp(name);
  if (variable === undefined) return;
  variable.isAssigned = true;
  if (!analysis.variables.has(node)) analysis.assignmentTargets.add(node);
  // A loop's update clause works on the next iteration's copy, which no closure has seen yet.
  const isLoopStep = scope.owner === variable.scope.owner && contains(updateClauseOf(variable), node.start);
  if (!isLoopStep && !variable.isConstant) variable.changesUnderClosures = true;
}

/** A function that names the variable which holds it means itself, and needs to capture nothing for that. */
function asOwnName(analysis: Analysis, variable: Variable, position: number): Variable {
  const { value: initialiser, isAssigned, kind } = variable;
  if (isAssigned || !initialiser || !isFunction(initialiser) || !contains(initialiser, position)) return variable;
  const callable = analysis.callables.get(initialiser) as Callable;
  if ((kind !== "function" && kind !== "const") || callable.name !== variable.name) return variable;
  const scope = analysis.scopes.get(initialiser) as NonNullable<Variable["scope"]>;
  callable.self ??= new Variable(variable.name, "self", scope, variable.declaration);
  return callable.self;
}

/** Away from its class, a function gets at `#private` members and `super` by way of the class, which it captures. */
function resolveHome(analysis: Analysis, { node, name, scope }: Reference, home: Callable): void {
  const variable = home.self as Variable;
  if (scope.lookUp(name) !== variable) {
    scope.owner?.anchorWithin(home, `uses \`super\` or a #private member of ${name} where a variable hides that name`);
    return;
  }
  analysis.homes.set(node, variable);
  if (scope.owner !== home) addCapture(variable, scope.owner as Callable, []);
}

/** For the `RegExp` of `RegExp.$1`, `RegExp.lastMatch` or `RegExp[key]`. */
function namesLastMatch({ source }: Analysis, { end }: Node): boolean {
  return /^(\[|\??\.(\$|input|last|left|right))/.test(source.slice(end, end + 8));
}

function resolve(analysis: Analysis, reference: Reference, bindingIndexes: Map<string, number>): void {
  const { node, name, scope } = reference;
  const found = scope.lookUp(name);
  const variable = found && asOwnName(analysis, found, node.start);
  if (variable !== undefined) analysis.variables.set(node, variable);
  if (variable !== undefined && scope.owner !== undefined && !reference.isCallee) variable.isOnlyCalled = false;
  if (variable?.isModuleLevel || name === "import.meta") {
    if (scope.owner !== undefined) addBinding(analysis, reference, variable, bindingIndexes);
  } else if (variable === undefined) {
    analysis.globals.add(node);
    analysis.globalNames.add(name);
    if (name === "RegExp" && namesLastMatch(analysis, node)) {
      analysis.readsLastMatch = true;
      // Another module's function may make the match.
      if (scope.owner) scope.owner.runsNatively = true;
    }
  } else {
    const { owner } = variable.scope;
    if (variable.kind === "this" && owner) owner.usesThis = true;
    if (variable.isSetFromBlock && owner) owner.runsNatively = true;
    if (owner !== scope.owner) addCapture(variable, scope.owner as Callable, reference.path ?? []);
    else if (owner && mayPrecedeDeclaration(variable, node.start)) owner.runsNatively = true;
  }
}

/** Reading one member of a namespace must not drag in everything else that the module exports. */
function readsOneMember(variable: Variable | undefined, isCallee: boolean): boolean {
  if (variable === undefined) return true;
  if (variable.source) return variable.source.length === 1 && !mayNamePackage(variable.source[0]);
  if (isCallee) return false;
  const specifier = variable.value && requiredSpecifier(variable.value);
  return specifier === undefined ? variable.declaration.type === "Program" : !mayNamePackage(specifier);
}

function addBinding(
  analysis: Analysis,
  reference: Reference,
  variable: Variable | undefined,
  indexes: Map<string, number>,
): void {
  const member =
    reference.member && readsOneMember(variable, reference.member.isCallee) ? reference.member.node : undefined;
  const name = member ? `${reference.name}.${propertyName(member)}` : reference.name;
  let index = indexes.get(name);
  if (index === undefined) {
    const position = (variable?.declaration ?? reference.node).start;
    index = analysis.bindings.push({ name, position, variable: member ? undefined : variable }) - 1;
    indexes.set(name, index);
  }
  analysis.bindingAt.set(member ?? reference.node, index);
  for (let callable = reference.scope.owner; callable; callable = callable.parent) callable.bindings.add(index);
}

function inOtherSwitchCase(variable: Variable, position: number): boolean {
  const { node } = variable.scope;
  if (node.type !== "SwitchStatement") return false;
  return !node.cases.some((clause) => contains(clause, position) && contains(clause, variable.declaration.start));
}

/** A twin's variables have no temporal dead zone. */
function mayPrecedeDeclaration(variable: Variable, position: number): boolean {
  if (!variable.isLexical) return false;
  return (
    position < variable.declaration.start ||
    variable.precededBy.some((node) => contains(node, position)) ||
    inOtherSwitchCase(variable, position)
  );
}

function withPath(paths: ReadPaths | null = [], [key, ...rest]: string[]): ReadPaths | null {
  if (paths === null || key === undefined) return null;
  const entry = paths.find(([known]) => known === key);
  if (entry) entry[1] = withPath(entry[1], rest);
  else paths.push([key, withPath([], rest)]);
  return paths;
}

function addCapture(variable: Variable, user: Callable, path: string[]): void {
  let outermost = user;
  for (
    let callable: Callable | undefined = user;
    callable && callable !== variable.scope.owner;
    callable = callable.parent
  ) {
    callable.captures.add(variable);
    callable.paths.set(variable, withPath(callable.paths.get(variable), path));
    outermost = callable;
  }
  if (variable.kind === "self" || variable.kind === "this") return;
  const createdAt = (outermost.hoistedIn ?? outermost).node.start;
  const isEarly = variable.kind !== "var" && (createdAt < variable.readyAt || inOtherSwitchCase(variable, createdAt));
  if (isEarly && variable.isLexical) variable.needsInitialisationCheck = true;
  if (isEarly || variable.changesUnderClosures || contains(updateClauseOf(variable), createdAt))
    variable.isBoxed = true;
}

/** `this` in a derived class's constructor, and a class's own name in its `extends` clause and computed keys. */
function mayBeUnusable({ kind, scope }: Variable, position: number): boolean {
  const { owner } = scope;
  if (kind === "self" && owner && isClass(owner.node)) {
    const { superClass, body } = owner.node;
    return contains(superClass, position) || body.body.some((part) => "key" in part && contains(part.key, position));
  }
  const home = owner?.parent?.node;
  return (
    kind === "this" && owner?.name === undefined && home !== undefined && isClass(home) && home.superClass !== null
  );
}

/** Whether reading what the closure captures could throw, at the time when it is made. */
export function capturesTooEarly(callable: Callable): boolean {
  return [...callable.captures].some((variable) => mayBeUnusable(variable, callable.node.start));
}

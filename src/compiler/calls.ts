/** What can be told about a call, or about where a value comes from, by looking at it. */
import type { Node } from "oxc-parser";
import { ITERATION_METHODS, MUTATING_FUNCTIONS, MUTATING_METHOD, STATELESS_GLOBALS } from "../abi.ts";
import type { Analysis, Callable } from "./model.ts";
import {
  type AnyFunctionNode,
  baseOf,
  chainRoot,
  hasUnknownKey,
  isClass,
  isFunction,
  linksOf,
  mayNamePackage,
  type NodeOf,
  propertyName,
  propertyPath,
  requiredSpecifier,
  staticKey,
} from "./syntax.ts";
import { descendantsOf } from "./walk.ts";

const stateless = new Set(STATELESS_GLOBALS);
const VIEW_CLASS = /^(\w+\dArray|Uint8ClampedArray|DataView)$/;
/** Methods of data and of promises. One that is called on what a package gave is not taken for the package's own. */
const BUILT_IN_METHODS = new Set(
  [Object, Array, String, RegExp, Map, Set, Promise, DataView, Buffer].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype),
  ),
);
/** Functions of Node that write into a buffer, some after they have returned, and which argument that is. */
const FILLED_ARGUMENT = new Map(
  Object.entries({ getRandomValues: 0, randomFill: 0, randomFillSync: 0, read: 1, readSync: 1 }),
);

/** A check in the runtime that throws for a snapshot. `checkMutable` spares classes, which check their own stores. */
export type Check = "checkWritable" | "checkAtStore" | "checkMutable" | "checkBytes";

/** The name of the global that `node` is, or is a member of. */
export function globalAtRoot(analysis: Analysis, node: Node): string | undefined {
  const root = chainRoot(node);
  return root.type === "Identifier" && analysis.globals.has(root) ? root.name : undefined;
}

/** The call with which a lowered `using` begins. */
export function opensDisposals(analysis: Analysis, node: Node): boolean {
  if (node.type !== "CallExpression" || propertyName(node.callee) !== "usingCtx") return false;
  return globalAtRoot(analysis, node.callee) === "babelHelpers";
}

/** The one function of a stateless global that blocks, so that the scheduler has to know of the call. */
function isBlockingBuiltIn(analysis: Analysis, node: Node): boolean {
  return globalAtRoot(analysis, node) === "Atomics" && propertyName(node) === "wait";
}

export function isStateless(name: string | undefined): boolean {
  return name !== undefined && stateless.has(name);
}

/** Whether `node` is, or is a member of, something that may belong to a package or to Node. */
export function mayBeForeign(analysis: Analysis, node: Node, isCallee: boolean): boolean {
  const global = globalAtRoot(analysis, node);
  if (isBlockingBuiltIn(analysis, node)) return true;
  if (global === "globalThis") return isCallee;
  if (global !== undefined) return !isStateless(global) && global !== "arguments" && global !== "require";
  const variable = analysis.variables.get(chainRoot(node));
  if (!variable?.isModuleLevel) return false;
  const specifier =
    variable.source?.[0] ?? (variable.initialiser && requiredSpecifier(chainRoot(variable.initialiser)));
  return specifier !== undefined && mayNamePackage(specifier);
}

/** `go`, `anything.go` and `go.with(…)`. */
function isGo(analysis: Analysis, node: Node): boolean {
  if (node.type === "CallExpression") return isMemberOfGo(analysis, node.callee, "with");
  if (node.type !== "Identifier") return propertyName(node) === "go";
  return node.name === "go" || analysis.variables.get(node)?.source?.join() === "gosched,go";
}

export function isMemberOfGo(analysis: Analysis, node: Node, name: string): boolean {
  return node.type === "MemberExpression" && propertyName(node) === name && isGo(analysis, node.object);
}

/** Whether the call looks as if it starts a goroutine. Only stack traces depend on the answer. */
export function mayStartGoroutine(analysis: Analysis, call: NodeOf<"CallExpression">): boolean {
  // tsc writes `(0, lib.go)(…)`.
  const callee = call.callee.type === "SequenceExpression" ? (call.callee.expressions.at(-1) as Node) : call.callee;
  return isGo(analysis, callee) || ["main", "blocking"].some((name) => isMemberOfGo(analysis, callee, name));
}

export function mutatesReceiver(callee: Node): boolean {
  return MUTATING_METHOD.test(propertyName(callee) ?? "");
}

export function mayMatch(callee: Node): boolean {
  return /^(test|exec|match|matchAll|replace|replaceAll|search|split)$/.test(propertyName(callee) ?? "");
}

function fullNameOf(analysis: Analysis, callee: Node): string {
  return [globalAtRoot(analysis, callee), ...propertyPath(callee)].join(".");
}

/** For the `x` of `Object.assign(x, y)`, `readSync(fd, x)` and their kin. */
export function checkOfArgument(analysis: Analysis, call: NodeOf<"CallExpression">, node: Node): Check | undefined {
  const { callee } = call;
  const position = (call.arguments as Node[]).indexOf(node);
  if (node.type === "SpreadElement" || position > 1) return undefined;
  const name = callee.type === "Identifier" ? callee.name : (propertyName(callee) ?? "");
  if (FILLED_ARGUMENT.get(name) === position && mayBeForeign(analysis, callee, true)) return "checkBytes";
  return position === 0 && MUTATING_FUNCTIONS.includes(fullNameOf(analysis, callee)) ? "checkWritable" : undefined;
}

function isWrittenOut(analysis: Analysis, node: Node): boolean {
  const variable = analysis.variables.get(node);
  const value = variable?.isAssigned ? node : (variable?.value ?? node);
  return isFunction(value) || isClass(value) || variable?.kind === "self";
}

/** For the `f` of `f.call(…)`, `f.apply(…)` and `f.bind(…)`, if that may be a built-in that changes something. */
export function passesCallOn(analysis: Analysis, callee: NodeOf<"MemberExpression">): boolean {
  const { object } = callee;
  if (!/^(call|apply|bind)$/.test(propertyName(callee) ?? "") || object.type === "Super") return false;
  return !isWrittenOut(analysis, object) && fullNameOf(analysis, object) !== "Reflect";
}

/** For the `f` of `Reflect.apply(f, …)`, `items.reduce(f, …)` and `Function.prototype.call.bind(f)`, likewise. */
export function isCalledByBuiltIn(analysis: Analysis, call: NodeOf<"CallExpression">, node: Node): boolean {
  if (node !== call.arguments[0] || node.type === "SpreadElement" || isWrittenOut(analysis, node)) return false;
  const path = propertyPath(call.callee).slice(-2).join(".");
  if (fullNameOf(analysis, call.callee) === "Reflect.apply" || /^(call|apply)\.(call|apply|bind)$/.test(path))
    return true;
  return /(^|\.)(forEach|map|reduce|reduceRight)$/.test(path) && call.arguments.length > 1;
}

/** For a method by which a lowered `using` takes its value. */
function isOfDisposals(analysis: Analysis, callee: Node): boolean {
  const initialiser = analysis.variables.get(chainRoot(callee))?.initialiser;
  return initialiser !== undefined && opensDisposals(analysis, initialiser);
}

/** `pool.get()`, where another module may have made `pool` with `perThread`. */
function readsPerThread(analysis: Analysis, node: Node): boolean {
  if (node.type !== "CallExpression" || node.arguments.length > 0 || propertyName(node.callee) !== "get") return false;
  return analysis.variables.get(chainRoot(node.callee))?.isModuleLevel ?? false;
}

/** What `node` is made from by members, calls, `new`, `await` and variables that never change. */
function originOf(analysis: Analysis, node: Node, stepsLeft = 16): Node {
  const variable = analysis.variables.get(node);
  let next: Node | undefined =
    node.type === "MemberExpression" || node.type === "CallExpression" ? baseOf(node) : undefined;
  if (readsPerThread(analysis, node)) return node;
  if (node.type === "CallExpression" && isOfDisposals(analysis, node.callee)) next = node.arguments[0];
  else if (node.type === "NewExpression") next = node.callee;
  else if (node.type === "AwaitExpression") next = node.argument;
  else if (node.type === "ChainExpression") next = node.expression;
  else if (variable && !variable.isAssigned && !mayBeForeign(analysis, node, true)) next = variable.initialiser;
  return next === undefined || stepsLeft === 0 ? node : originOf(analysis, next, stepsLeft - 1);
}

function isOnSuper(callee: Node): boolean {
  return callee.type === "MemberExpression" && callee.object.type === "Super";
}

/** Whether the call may be of a built-in that changes something, under a name that does not show it. */
export function mayHideMutation(analysis: Analysis, { callee, arguments: [first] }: NodeOf<"CallExpression">): boolean {
  if (callee.type === "MemberExpression" && callee.computed) return !isOnSuper(callee);
  if (/^(copy|encodeInto)$/.test(propertyName(callee) ?? "")) return first !== undefined && !isOnSuper(callee);
  if (MUTATING_FUNCTIONS.includes(fullNameOf(analysis, callee))) return first?.type === "SpreadElement";
  if (callee.type !== "Identifier" || isWrittenOut(analysis, callee)) return false;
  return /^(Object|Reflect|Atomics)$/.test(globalAtRoot(analysis, originOf(analysis, callee)) ?? "");
}

function mayBeObject(node: Node): boolean {
  return !isFunction(node) && !/^(Literal|TemplateLiteral|(Binary|Unary|Update)Expression)$/.test(node.type);
}

/** Whether the call may hand an object to a package or to Node: to an import, or to something that one has made. */
export function mayLend(analysis: Analysis, call: NodeOf<"CallExpression">): boolean {
  const { callee } = call;
  if (!call.arguments.some(mayBeObject) || requiredSpecifier(call) !== undefined) return false;
  if (!/^(Identifier|(Member|Call)Expression)$/.test(callee.type) || isOfDisposals(analysis, callee)) return false;
  const origin = originOf(analysis, callee);
  const source = analysis.variables.get(origin)?.source;
  if (globalAtRoot(analysis, origin) === "Promise") return false;
  if (source?.[0].match(/^gosched($|\/)/)) return false;
  if (mayBeForeign(analysis, callee, true)) return true;
  if (BUILT_IN_METHODS.has(propertyName(callee) ?? "")) return false;
  return readsPerThread(analysis, origin) || mayBeForeign(analysis, origin, true);
}

/** `new Uint8Array(x)`, `Buffer.from(x)` and `new AnyClass(x.buffer)`, which may show the bytes of another object. */
export function mayMakeView(analysis: Analysis, node: Node): boolean {
  if (node.type !== "NewExpression" && node.type !== "CallExpression") return false;
  const { callee } = node;
  const [source] = node.arguments;
  if (source === undefined || !mayBeObject(source) || /^(Spread|Array)/.test(source.type)) return false;
  if (propertyName(source) === "length" || linksOf(node).some(({ optional }) => optional)) return false;
  if (node.type === "CallExpression") return fullNameOf(analysis, callee) === "Buffer.from";
  if (callee.type === "Identifier" && analysis.globals.has(callee)) return VIEW_CLASS.test(callee.name);
  // The source will be evaluated first, which must not matter.
  const parts = [...descendantsOf(callee), ...descendantsOf(source)];
  if (!parts.every(({ type }) => /^(Identifier|Literal|(Member|This)Expression)$/.test(type))) return false;
  if (propertyName(source) === "buffer" || propertyName(callee) === "constructor") return true;
  if (callee.type === "MemberExpression") return callee.computed && source.type === "Identifier";
  return !isWrittenOut(analysis, callee) && analysis.variables.get(callee)?.kind !== "import";
}

/** The function or class that `node` names, if that name is never assigned. */
function declaredAs(analysis: Analysis, node: Node): Node | undefined {
  const variable = analysis.variables.get(node);
  return variable?.isAssigned || variable?.kind === "parameter"
    ? undefined
    : (variable?.declaredClass ?? variable?.value);
}

/** For `super.name`, if the parent class is in this module. A patched method would still be called, only natively. */
function inheritedMethod(analysis: Analysis, callee: NodeOf<"MemberExpression">): Node | undefined {
  const site = analysis.supers.get(callee.object);
  const home = analysis.homes.get(callee.object)?.scope.owner?.node;
  const parent = home && isClass(home) && home.superClass && declaredAs(analysis, home.superClass);
  if (!site || !parent || !isClass(parent) || callee.computed) return undefined;
  const method = parent.body.body.findLast(
    (element) =>
      element.type === "MethodDefinition" &&
      element.static === site.isStatic &&
      (hasUnknownKey(element) || staticKey(element) === propertyName(callee)),
  ) as NodeOf<"MethodDefinition"> | undefined;
  return method?.kind === "method" && !hasUnknownKey(method) ? method.value : undefined;
}

/** It calls nothing but stateless globals. Looking no deeper than that spares a search of the call graph. */
function isLeaf(analysis: Analysis, callee: Node): boolean {
  const node = callee.type === "MemberExpression" ? inheritedMethod(analysis, callee) : declaredAs(analysis, callee);
  if (node === undefined || !isFunction(node) || node.async) return false;
  const { hasLoop, nested, calls } = analysis.callables.get(node) as Callable;
  return !hasLoop && nested.length === 0 && calls.every((call) => callsStateless(analysis, call));
}

function callsStateless(analysis: Analysis, call: Node): boolean {
  if (!("callee" in call)) return false;
  return isStateless(globalAtRoot(analysis, call.callee)) && !isBlockingBuiltIn(analysis, call.callee);
}

/** Whether `node` is a call that lists symbol keys, which would show those that compiled code reads. */
export function listsSymbols(analysis: Analysis, node: Node): boolean {
  if (node.type !== "CallExpression" || linksOf(node).some(({ optional }) => optional)) return false;
  return /^(Reflect\.ownKeys|Object\.getOwnProperty(Symbols|Descriptors))$/.test(fullNameOf(analysis, node.callee));
}

export function isProxyHandler(
  analysis: Analysis,
  call: NodeOf<"NewExpression" | "CallExpression">,
  node: Node,
): boolean {
  if (node !== call.arguments[1] || call.arguments.some(({ type }) => type === "SpreadElement")) return false;
  return /^Proxy(\.revocable)?$/.test(fullNameOf(analysis, call.callee));
}

/** Whether the callee certainly has no twin, or gains nothing from one. */
export function isPlainCall(analysis: Analysis, call: Node): boolean {
  if (call.type !== "CallExpression" && call.type !== "NewExpression") return false;
  if (opensDisposals(analysis, call)) return true;
  if (callsStateless(analysis, call) || isLeaf(analysis, call.callee)) return true;
  const [callback] = call.arguments;
  const isIteration = (ITERATION_METHODS as readonly unknown[]).includes(propertyName(call.callee));
  return (
    isIteration &&
    callback !== undefined &&
    isFunction(callback) &&
    !gainsFromTwin(analysis, analysis.callables.get(callback) as Callable)
  );
}

/** A leaf cannot be suspended, and runs fastest as it is. */
export function gainsFromTwin(analysis: Analysis, callable: Callable): boolean {
  if (isClass(callable.node) || callable.node.generator) return false;
  const hasCall = callable.calls.some((call) => call.type === "CallExpression" && !isPlainCall(analysis, call));
  return (callable.node as AnyFunctionNode).async || callable.hasLoop || hasCall || callable.nested.length > 0;
}

/** Without a loop, only recursion that branches can run for long: a single chain of calls overflows the stack. */
export function needsEntrySafepoint(analysis: Analysis, callable: Callable): boolean {
  return callable.calls.filter((call) => !isPlainCall(analysis, call)).length >= 2;
}

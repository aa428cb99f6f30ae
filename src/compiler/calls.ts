/** What can be told about a call, or about where a value comes from, by looking at it. */
import type { Node } from "oxc-parser";
import { ITERATION_METHODS, STATELESS_GLOBALS } from "../abi.ts";
import type { Analysis, Callable } from "./model.ts";
import {
  type AnyFunctionNode,
  chainRoot,
  isClass,
  isFunction,
  mayNamePackage,
  type NodeOf,
  propertyName,
  propertyPath,
  requiredSpecifier,
} from "./syntax.ts";

const stateless = new Set(STATELESS_GLOBALS);
const MUTATING_METHOD =
  /^(push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|add|delete|clear|set([A-Z]\w*)?|write\w*|swap\d+)$/;
const MUTATING_FUNCTION =
  /^(Object\.(assign|definePropert(y|ies)|setPrototypeOf)|Reflect\.(set|defineProperty|deleteProperty|setPrototypeOf))$/;

/** A check in the runtime that throws for a snapshot. `checkMutable` spares classes, which check their own stores. */
export type Check = "checkWritable" | "checkMutable";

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

/** For `Object.assign(x, y)`, `[].push.call(x, y)` and their kin. */
export function checkOfFirstArgument(analysis: Analysis, callee: Node): Check | undefined {
  const path = propertyPath(callee);
  const isBorrowed = path.at(-1) === "call" || path.at(-1) === "apply";
  if (isBorrowed) return MUTATING_METHOD.test(path.at(-2) ?? "") ? "checkMutable" : undefined;
  return MUTATING_FUNCTION.test([globalAtRoot(analysis, callee), ...path].join(".")) ? "checkWritable" : undefined;
}

/** Whether the callee certainly has no twin, or gains nothing from one. */
export function isPlainCall(analysis: Analysis, call: Node): boolean {
  if (call.type !== "CallExpression" && call.type !== "NewExpression") return false;
  if (opensDisposals(analysis, call)) return true;
  if (isStateless(globalAtRoot(analysis, call.callee))) return !isBlockingBuiltIn(analysis, call.callee);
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

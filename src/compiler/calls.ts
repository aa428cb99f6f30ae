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
  /^(Object\.(assign|definePropert(y|ies)|setPrototypeOf)|Reflect\.(set|defineProperty|deleteProperty|setPrototypeOf)|Atomics\.(add|sub|and|or|xor|store|exchange|compareExchange))$/;
/** Functions of Node that write into a buffer, and which argument that is. */
const FILLED_ARGUMENT = new Map(
  Object.entries({ copy: 0, getRandomValues: 0, randomFill: 0, randomFillSync: 0, encodeInto: 1, readSync: 1 }),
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

/** For the `x` of `Object.assign(x, y)`, `[].push.call(x, y)`, `buffer.copy(x)` and their kin. */
export function checkOfArgument(analysis: Analysis, call: NodeOf<"CallExpression">, node: Node): Check | undefined {
  const {
    callee,
    arguments: [first, second],
  } = call;
  if (node.type === "SpreadElement" || (node !== first && node !== second)) return undefined;
  const path = propertyPath(callee);
  const name = callee.type === "Identifier" ? callee.name : (path.at(-1) ?? "");
  const fullName = [globalAtRoot(analysis, callee), ...path].join(".");
  if (FILLED_ARGUMENT.get(name) === (node === first ? 0 : 1)) return "checkBytes";
  if (node === second) {
    const isReceiver = fullName === "Reflect.apply" || name === "forEach";
    return isReceiver && mutatesReceiver(first) ? "checkMutable" : undefined;
  }
  if (["call", "apply", "bind"].includes(name))
    return MUTATING_METHOD.test(path.at(-2) ?? "") ? "checkMutable" : undefined;
  return MUTATING_FUNCTION.test(fullName) ? "checkWritable" : undefined;
}

/** `new DataView(x)`, `new Uint8Array(x.buffer)` and `Buffer.from(x.buffer)`, which show another object's bytes. */
export function makesView(analysis: Analysis, node: Node): boolean {
  if ((node.type !== "NewExpression" && node.type !== "CallExpression") || node.arguments.length === 0) return false;
  const name = [globalAtRoot(analysis, node.callee), ...propertyPath(node.callee)].join(".");
  return (
    name === "DataView" ||
    (/^\w+\dArray$|^Uint8ClampedArray$|^Buffer\.from$/.test(name) && propertyName(node.arguments[0]) === "buffer")
  );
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

/** Whether a function's frame can move between threads, from the locals that the compiler would save in it. */
import type { Node } from "oxc-parser";
import type { Callable, Variable } from "../../compiler/model.ts";
import { isClass, isFunction } from "../../compiler/syntax.ts";
import type { TwinText } from "../../compiler/twin/twin.ts";
import { descendantsOf } from "../../compiler/walk.ts";
import { meaningOf } from "./meaning.ts";
import type { Module } from "./project.ts";
import type { Reached } from "./reach.ts";

/** Any other text says what kind of object it is. */
const MOBILE = "mobile";
const UNKNOWN = "unknown";
const MAX_MOBILE_STRING = 256;

const HANDLE = /^(chan|ticker|Mutex|RWMutex|WaitGroup|Semaphore|Once|Cond)\.\(\)$/;
const TASK = /^go(\.with\.\(\))*(\.blocking|\.main)?\.\(\)$/;
const GIVES_NUMBER = /^(Math\.\w+|Date\.now|performance\.now|Number|parseInt|parseFloat)$/;

function hasText(node: Node): boolean {
  return descendantsOf(node).some(
    (part) => part.type === "TemplateLiteral" || (part.type === "Literal" && typeof part.value === "string"),
  );
}

function kindOfResult(module: Module, node: Node & { callee: Node }): string {
  const result = meaningOf(module, node);
  const callee = meaningOf(module, node.callee);
  if (result?.kind === "gosched" && HANDLE.test(result.path.join("."))) return MOBILE;
  if (result?.kind === "gosched" && TASK.test(result.path.join("."))) return "a task";
  if (node.type === "NewExpression") return `a new ${module.textOf(node.callee)}`;
  return callee?.kind === "global" && GIVES_NUMBER.test(callee.path.join(".")) ? MOBILE : UNKNOWN;
}

function worstOf(kinds: string[]): string {
  return kinds.find((kind) => kind !== MOBILE && kind !== UNKNOWN) ?? (kinds.includes(UNKNOWN) ? UNKNOWN : MOBILE);
}

/** Follows one variable back through assignments and arguments, to the worst that it is given. */
class Origins {
  private readonly reached: Map<Callable, Reached>;
  private readonly seen = new Set<Variable>();

  constructor(reached: Map<Callable, Reached>) {
    this.reached = reached;
  }

  private ofExpression(module: Module, node: Node): string {
    const meaning = meaningOf(module, node);
    if (meaning?.kind === "function") return meaning.callable.isSingleton ? MOBILE : "a closure";
    switch (node.type) {
      case "Identifier": {
        const variable = module.analysis.variables.get(node);
        return variable === undefined ? UNKNOWN : this.ofVariable(module, variable);
      }
      case "Literal":
        if ("regex" in node) return "a regular expression";
        return String(node.value).length > MAX_MOBILE_STRING ? "a long string" : MOBILE;
      case "ArrayExpression":
        return "an array";
      case "ObjectExpression":
        return "an object";
      case "UnaryExpression":
      case "UpdateExpression":
        return MOBILE;
      case "BinaryExpression": {
        if (node.operator !== "+") return MOBILE;
        const isSum =
          !hasText(node) && [node.left, node.right].every((side) => this.ofExpression(module, side) === MOBILE);
        return isSum ? MOBILE : UNKNOWN;
      }
      case "AssignmentExpression":
        return /^(|\?\?|\|\||&&)=$/.test(node.operator) ? this.ofExpression(module, node.right) : MOBILE;
      case "CallExpression":
      case "NewExpression":
        return kindOfResult(module, node);
      default:
        return UNKNOWN;
    }
  }

  private ofParameter({ scope: { owner }, declaration }: Variable): string {
    const index = owner && "params" in owner.node ? (owner.node.params as Node[]).indexOf(declaration) : -1;
    const calls = this.reached.get(owner as Callable)?.calledWith ?? [];
    if (index < 0 || calls.length === 0) return UNKNOWN;
    return worstOf(
      calls.map((call) => {
        if (call === undefined || call.args.some(({ type }) => type === "SpreadElement")) return UNKNOWN;
        return index < call.args.length ? this.ofExpression(call.module, call.args[index]) : MOBILE;
      }),
    );
  }

  ofVariable(module: Module, variable: Variable): string {
    if (this.seen.has(variable)) return MOBILE;
    this.seen.add(variable);
    const { kind, value, scope } = variable;
    if (kind === "this") return "an object";
    if (kind === "self") return scope.owner?.isSingleton ? MOBILE : "a closure";
    if (module.obscured.has(variable) || (kind !== "parameter" && !value)) return UNKNOWN;
    const writes = module.writes.get(variable) ?? [];
    const grows = writes.some((node) => node.type === "AssignmentExpression" && node.operator === "+=");
    const kinds = (kind === "parameter" ? writes : [value as Node, ...writes]).map((node) =>
      grows && hasText(node) ? UNKNOWN : this.ofExpression(module, node),
    );
    return worstOf(kind === "parameter" ? [this.ofParameter(variable), ...kinds] : kinds);
  }
}

/** Scopes of one function can repeat a name, which a frame does not tell apart. */
function variablesInScope({ module, callable }: Reached, position: number): Map<string, Variable> {
  const outer = [...callable.captures, callable.self, callable.thisVariable].filter(
    (variable) => variable !== undefined,
  );
  const own = [...module.analysis.scopes.values()]
    .filter(({ owner, node }) => owner === callable && node.start <= position && position < node.end)
    .flatMap(({ variables }) => [...variables.values()]);
  return new Map([...outer, ...own].map((variable) => [variable.kind === "this" ? "this" : variable.name, variable]));
}

function iterationsOf({ module, callable }: Reached): string[] {
  return descendantsOf(callable.node, (node) => node === callable.node || !(isFunction(node) || isClass(node)))
    .filter((node) => node.type === "ForInStatement" || (node.type === "ForOfStatement" && !node.await))
    .map((node) => `what the loop at line ${module.lineOf(node.start)} goes through`);
}

export function describeMobility(reached: Reached, { points, locals }: TwinText, all: Map<Callable, Reached>): string {
  const live = new Map<Variable, string>();
  for (const [index, position] of points.entries()) {
    if (reached.plainCalls.has(position)) continue;
    const inScope = variablesInScope(reached, position);
    for (const name of locals[index]) if (inScope.has(name)) live.set(inScope.get(name) as Variable, name);
  }
  const certain = new Set(iterationsOf(reached));
  const possible = new Set<string>();
  for (const [variable, name] of live) {
    const kind = variable.isBoxed ? "shared with a closure" : new Origins(all).ofVariable(reached.module, variable);
    if (kind === UNKNOWN) possible.add(`\`${name}\``);
    else if (kind !== MOBILE) certain.add(`\`${name}\` (${kind})`);
  }
  if (reached.pinningCall !== undefined) certain.add(reached.pinningCall);
  const doubt = `may be pinned by ${[...possible].join(", ")}, if given an object or a long string`;
  if (certain.size === 0) return possible.size === 0 ? "mobile" : doubt;
  return `pinned by ${[...certain].join(", ")}${possible.size === 0 ? "" : `; ${doubt}`}`;
}

/** Finds where goroutines start, and follows their calls. */
import type { Node } from "oxc-parser";
import { ITERATION_METHODS } from "../../abi.ts";
import { gainsFromTwin, isStateless, mayStartGoroutine } from "../../compiler/calls.ts";
import type { Callable } from "../../compiler/model.ts";
import { type AnyFunctionNode, isClass, type NodeOf } from "../../compiler/syntax.ts";
import { namePosition } from "../../compiler/twin/expressions.ts";
import { keyOf, type Meaning, meaningOf } from "./meaning.ts";
import type { Located, Module } from "./project.ts";

type Call = NodeOf<"CallExpression" | "NewExpression">;

export interface Reached extends Located {
  startedAt: Set<string>;
  /** The arguments of each call that was found. Undefined where it is handed on, to be called with anything. */
  calledWith: ({ module: Module; args: Node[] } | undefined)[];
  /** The callers under which it runs natively, whatever its own form. */
  nativeUnder: Set<string>;
  callers: Set<Reached>;
  /** Its first call into a package or Node, or else one that a function which it calls makes. */
  foreign: string | undefined;
  /** Its calls that can take long, with no safepoint. */
  opaque: Set<string>;
  /** Where the calls are named that can never suspend it. */
  plainCalls: Set<number>;
  /** Its call of one of gosched's functions that pin their caller. */
  pinningCall: string | undefined;
}

const SPAWN = /^go(\.with\.\(\))*(\.blocking)?$/;
const ON_MAIN = /^go(\.with\.\(\))*\.main$/;
const PINS_ITS_CALLER = /^(group|lockThread|\w+\.\(\)\.(run|do))$/;
const SLOW_BUILT_IN = /^(JSON\.\w+|structuredClone)$/;
const SLOW_METHODS = new Set(["test", "exec", "match", "matchAll", "search", "sort", "toSorted"]);
const GOSCHED_METHODS = `send trySend sending recv close cancel stop lock tryLock unlock readLock readUnlock run do
  acquire release done wait signal broadcast toArray`.split(/\s+/);
/** Their callbacks can be suspended. */
const RESUMING_METHODS = new Set<string>([...ITERATION_METHODS, "run", "do"]);
const BUILT_IN_METHODS = new Set<unknown>([
  ...[Object, Function, Array, String, Number, Map, Set, Date, RegExp, Promise, DataView, Buffer, AbortController]
    .concat(Object.getPrototypeOf(Uint8Array), TextDecoder as never, TextEncoder as never)
    .flatMap((type) => Object.getOwnPropertyNames(type.prototype)),
  ...GOSCHED_METHODS,
  "next",
]);

function pathIn(kind: Meaning["kind"], meaning: Meaning | undefined): string {
  return meaning?.kind === kind && "path" in meaning ? meaning.path.join(".") : "";
}

function isForeign(meaning: Meaning | undefined): boolean {
  if (meaning?.kind !== "global") return meaning?.kind === "package";
  return meaning.path.join(".") === "Atomics.wait" || !(isStateless(meaning.path[0]) || meaning.path[0] === "require");
}

function describeCall(module: Module, call: Call): string {
  const { callee } = call;
  const isShort = callee.type !== "MemberExpression" || callee.object.type === "Identifier";
  return `${module.textOf(isShort ? callee : callee.property)}() at ${module.placeOf(call)}`;
}

/** For a call of a built-in, of gosched, or of a package. */
function noteOutsideCall(from: Reached, call: Call, meaning: Meaning | undefined): void {
  const { module } = from;
  const name = keyOf(call.callee) ?? "";
  const where = describeCall(module, call);
  const isAwaited = module.awaited.has(call);
  // What a package returns is often plain data, such as a string.
  const isInPackage = isForeign(meaning) && !(pathIn("package", meaning).includes("()") && BUILT_IN_METHODS.has(name));
  if (isInPackage) from.foreign ??= where;
  const isSlow = SLOW_BUILT_IN.test(pathIn("global", meaning)) || SLOW_METHODS.has(name);
  if (isSlow || (isInPackage && !isAwaited)) from.opaque.add(where);
  if (PINS_ITS_CALLER.test(pathIn("gosched", meaning))) from.pinningCall ??= where;
  if (!isAwaited && !RESUMING_METHODS.has(name)) from.plainCalls.add(namePosition(call));
}

export class Reach {
  readonly reached: Map<Callable, Reached> = new Map();
  /** Goroutines whose function is a package's. */
  readonly foreignStarts: string[] = [];
  readonly unfollowed: Set<string> = new Set();
  private readonly methods = new Map<string | undefined, Located[]>();
  /** The functions that are passed to `go.main`. */
  private readonly onMain = new Set<Node>();

  constructor(modules: Module[]) {
    for (const module of modules) {
      for (const callable of module.analysis.callables.values()) {
        if (callable.isMethod)
          this.methods.set(callable.name, [...this.methodsNamed(callable.name), { module, callable }]);
      }
      for (const node of module.nodes) if (node.type === "CallExpression") this.findStart(module, node);
    }
    for (const reached of this.reached.values()) this.follow(reached);
    const bound = [...this.reached.values()].filter(({ foreign }) => foreign !== undefined);
    for (const { callers, foreign } of bound) {
      for (const caller of callers) if (caller.foreign === undefined) bound.push(Object.assign(caller, { foreign }));
    }
  }

  private methodsNamed(name: string | undefined): Located[] {
    return (name !== undefined && this.methods.get(name)) || [];
  }

  private add({ module, callable }: Located): Reached {
    const reached = this.reached.get(callable) ?? {
      module,
      callable,
      startedAt: new Set(),
      calledWith: [],
      nativeUnder: new Set(),
      callers: new Set(),
      foreign: undefined,
      opaque: new Set(),
      plainCalls: new Set(),
      pinningCall: undefined,
    };
    this.reached.set(callable, reached);
    return reached;
  }

  /** A group's `go` is a parameter, so it is known by its name alone. */
  private startKind(module: Module, call: NodeOf<"CallExpression">): "go" | "main" | "parallel" | undefined {
    const callee = meaningOf(module, call.callee);
    if (callee === undefined && mayStartGoroutine(module.analysis, call))
      return keyOf(call.callee) === "main" ? "main" : "go";
    const path = pathIn("gosched", callee);
    return SPAWN.test(path) ? "go" : ON_MAIN.test(path) ? "main" : path === "parallel" ? path : undefined;
  }

  private findStart(module: Module, call: NodeOf<"CallExpression">): void {
    const kind = this.startKind(module, call);
    const [fn, ...args] = call.arguments.slice(kind === "parallel" ? 1 : 0);
    if (kind === undefined || fn === undefined) return;
    if (kind === "main") {
      this.onMain.add(fn);
      return;
    }
    const meaning = meaningOf(module, fn);
    if (meaning?.kind === "function") {
      const { startedAt, calledWith } = this.add(meaning);
      startedAt.add(module.placeOf(call));
      calledWith.push(kind === "go" ? { module, args } : undefined);
    } else if (meaning && "path" in meaning) {
      this.foreignStarts.push(`${module.textOf(fn)} (${module.placeOf(call)})`);
    } else {
      this.unfollowed.add(`${module.placeOf(call)}: the function of a goroutine, \`${module.textOf(fn)}\``);
    }
    this.passAlong(module, args, undefined);
  }

  private passAlong(module: Module, args: Node[], nativeUnder: string | undefined): void {
    for (const meaning of args.map((argument) => meaningOf(module, argument))) {
      if (meaning?.kind !== "function") continue;
      const reached = this.add(meaning);
      reached.calledWith.push(undefined);
      if (nativeUnder !== undefined) reached.nativeUnder.add(nativeUnder);
    }
  }

  private follow(from: Reached): void {
    const { module, callable } = from;
    for (const call of callable.calls) {
      if (call.type === "CallExpression" || call.type === "NewExpression") this.followCall(from, call);
    }
    for (const inner of callable.nested) {
      // A method is reached by a call. Constructors and accessors have no name, and can be reached without one.
      const isRun = isClass(callable.node) ? inner.name === undefined : !this.onMain.has(inner.node);
      if (inner.parent === callable && isRun) this.add({ module, callable: inner });
    }
    if (isClass(callable.node) && callable.node.superClass)
      this.passAlong(module, [callable.node.superClass], undefined);
  }

  private followCall(from: Reached, call: Call): void {
    const { module } = from;
    const { callee } = call;
    // What it starts has been found already.
    if (call.type === "CallExpression" && this.startKind(module, call) !== undefined) {
      if (this.startKind(module, call) === "parallel") from.pinningCall ??= describeCall(module, call);
      if (!module.awaited.has(call)) from.plainCalls.add(namePosition(call));
      return;
    }
    const meaning = meaningOf(module, callee);
    const name = keyOf(callee) ?? "";
    const targets = meaning?.kind === "function" ? [meaning] : meaning === undefined ? this.methodsNamed(name) : [];
    if (targets.length > 0) {
      for (const target of targets) this.followInto(from, call, target, meaning !== undefined);
    } else if (meaning ? "path" in meaning : BUILT_IN_METHODS.has(name) || callee.type === "Super") {
      noteOutsideCall(from, call, meaning);
    } else {
      this.unfollowed.add(`${module.placeOf(call)}: the call of \`${module.textOf(callee)}\``);
    }
    const callsBackNatively = targets.length === 0 && !RESUMING_METHODS.has(name) && meaning?.kind !== "gosched";
    const isKnown = meaning !== undefined || BUILT_IN_METHODS.has(name);
    this.passAlong(module, call.arguments, callsBackNatively && isKnown ? describeCall(module, call) : undefined);
  }

  private followInto(from: Reached, call: Call, target: Located, isCertain: boolean): void {
    const { module } = from;
    const { nativeUnder, calledWith, callers } = this.add(target);
    if (isCertain) callers.add(from);
    calledWith.push({ module, args: call.arguments });
    if (module.awaited.has(call)) return;
    if (isCertain && !gainsFromTwin(target.module.analysis, target.callable)) from.plainCalls.add(namePosition(call));
    if ((target.callable.node as AnyFunctionNode).async)
      nativeUnder.add(`${describeCall(module, call)}, which is not awaited at once`);
  }
}

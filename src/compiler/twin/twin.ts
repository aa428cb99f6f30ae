/** A function's resumable form: the twin that goroutines call, and the resumer that continues its frames. */
import type { Node } from "oxc-parser";
import { Global, PREFIX, Use } from "../../abi.ts";
import { gainsFromTwin, needsEntrySafepoint } from "../calls.ts";
import type { Analysis, Callable } from "../model.ts";
import { AT_ENTRY, accessName, privateHomesOf, STORE_TARGET } from "../native-form.ts";
import { THIS } from "../scopes.ts";
import type { AnyFunctionNode } from "../syntax.ts";
import { at, local, localsIn, unmarked } from "../text.ts";
import { Builder } from "./builder.ts";
import { Emitter, RESUMER_PARAMETERS } from "./emit.ts";
import { CALLEE_TWIN, USE } from "./expressions.ts";
import { findLiveLocals } from "./liveness.ts";
import { Statements } from "./statements.ts";
import { NoTwin } from "./steps.ts";
import { ARGUMENTS, TwinPrinter } from "./twin-printer.ts";

/** How much code a twin may spend on saving locals. Written code stays far below this. */
const SAVES_FOR_ANY_FUNCTION = 4096;
const SAVES_PER_CHARACTER = 2;

/** The one parameter of a twin whose function uses `arguments`. */
const ALL = local(`${PREFIX}all`);

export interface TwinText {
  /** Expects the captures and the function itself in scope. */
  twin: string;
  resumer: string | undefined;
  /** The source position of each point. */
  points: number[];
  /** The names of what each point saves. */
  locals: string[][];
}

/** Empty for a temporary. */
function sourceName(marked: string): string {
  return marked === local(THIS) ? "this" : unmarked(marked).split(PREFIX)[0];
}

/** A method, so that it has the original's name in stack traces without binding that name. */
function define(unit: Callable, parameters: string[], body: string, declared: string[]): string {
  const key = JSON.stringify(unit.name);
  const locals = [...new Set(localsIn(body))].filter((name) => !declared.includes(name));
  return `{ ${at(unit.node.start)}${key}(${parameters}) {\nvar ${[CALLEE_TWIN, STORE_TARGET, ...locals]};\n${body}\n} }[${key}]`;
}

/** For an async function. It claims its own continuations, but binding its parameters can reject before that. */
function callNatively(self: string, args: string[]): string {
  return `return (${Global.runtime}.ownContinuations(), ${Global.call}(${[self, ...args]}));`;
}

function build(analysis: Analysis, unit: Callable, self: string, links: Map<string, string>): TwinText {
  const node = unit.node as AnyFunctionNode;
  const out = new Builder();
  const printer = new TwinPrinter(analysis, unit, links);
  const statements = new Statements(analysis, unit, out, printer);
  const receiver = unit.thisVariable ? local(THIS) : `${PREFIX}receiver`;
  const parameters: string[] = [];

  const addSteps = (): void => {
    if (unit.usesThis && !unit.isStrict) out.assign(receiver, `${Global.runtime}.toObject(${receiver} ?? globalThis)`);
    statements.enter(node);
    if (unit.usesArguments) {
      parameters.push(`...${ALL}`);
      out.assign(ARGUMENTS, `${Global.runtime}.argumentsOf(...${ALL})`);
    }
    for (const [index, parameter] of node.params.entries()) {
      const pattern: Node = parameter.type === "RestElement" ? parameter.argument : parameter;
      if (unit.usesArguments) {
        const value = pattern === parameter ? `${ALL}[${index}]` : `${ALL}.slice(${index})`;
        out.withTemporaries(() => statements.initialise(pattern, value));
        continue;
      }
      const variable = analysis.variables.get(pattern);
      const isPlain = variable !== undefined && !variable.isBoxed;
      const name = isPlain ? printer.storage(variable) : local(`${PREFIX}argument${index}`);
      parameters.push(pattern === parameter ? name : `...${name}`);
      if (!isPlain) out.withTemporaries(() => statements.initialise(pattern, name));
    }
    if (needsEntrySafepoint(analysis, unit)) statements.safepoint(AT_ENTRY, node);
    statements.body(node.body as Node);
  };
  const steps = out.collect(node.async ? () => statements.rejectingLater(addSteps) : addSteps);
  findLiveLocals(steps, SAVES_FOR_ANY_FUNCTION + SAVES_PER_CHARACTER * (node.end - node.start));

  const emitter = new Emitter(steps, out.points);
  // Only a caller that awaits at once can do without a promise.
  const detach = node.async ? `if (${USE} !== ${Use.Awaited}) ${callNatively(self, [receiver, ...parameters])}\n` : "";
  const outer = [unit.self, ...unit.captures].flatMap((variable) => (variable ? [local(variable.name)] : []));
  const accesses = privateHomesOf(unit).map((home) => local(accessName(home)));
  const declared = [USE, receiver, ...localsIn(parameters.join()), ...outer, ...accesses];
  return {
    twin: define(unit, [USE, receiver, ...parameters], detach + emitter.fastBody(), declared),
    resumer: out.points.length === 0 ? undefined : define(unit, RESUMER_PARAMETERS, emitter.resumerBody(), []),
    points: out.points.map(({ position }) => position),
    locals: out.points.map(({ live }) => live.map(sourceName)),
  };
}

/** @returns Nothing for a function that needs no twin, or does something that twins do not cover. */
export function twinText(
  analysis: Analysis,
  unit: Callable,
  self: string,
  links: Map<string, string>,
): TwinText | undefined {
  if (!gainsFromTwin(analysis, unit)) return undefined;
  try {
    if (!unit.runsNatively) return build(analysis, unit, self, links);
  } catch (error) {
    if (!(error instanceof NoTwin)) throw error;
  }
  if (!(unit.node as AnyFunctionNode).async) return undefined;
  return {
    twin: `(${USE}, ...${ALL}) => { ${callNatively(self, [`...${ALL}`])} }`,
    resumer: undefined,
    points: [],
    locals: [],
  };
}

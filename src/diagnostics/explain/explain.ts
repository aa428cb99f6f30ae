/** `gosched explain`: how each function that goroutines reach will be scheduled. */
import { PREFIX, type ReadPaths } from "../../abi.ts";
import { gainsFromTwin, needsEntrySafepoint } from "../../compiler/calls.ts";
import { MainCalls } from "../../compiler/main-calls.ts";
import type { Callable, Variable } from "../../compiler/model.ts";
import { isClass } from "../../compiler/syntax.ts";
import { type TwinText, twinText } from "../../compiler/twin/twin.ts";
import { printable } from "../printable.ts";
import { meaningOfVariable } from "./meaning.ts";
import { describeMobility } from "./mobility.ts";
import { type Files, loadProject, type Module } from "./project.ts";
import { Reach, type Reached } from "./reach.ts";

const MAX_LINE_LENGTH = 400;

function nameOf({ module, callable: { name, parent, node } }: Reached): string {
  const home = parent && isClass(parent.node) ? parent.node : undefined;
  const element = home?.body.body.find((part) => "value" in part && part.value === node);
  if (element && "key" in element) return `${parent?.name || "<anonymous>"}.${module.textOf(element.key)}`;
  return isClass(node) ? `class ${name || "<anonymous>"}` : name || "<anonymous>";
}

/** @returns Its twin, the reason why it has none, or nothing if it needs none. */
function formOf({ module: { analysis }, callable }: Reached): TwinText | string | undefined {
  const { node } = callable;
  if (isClass(node)) return "its field initialisers are run by `new`";
  if (node.generator) return "it is a generator";
  if (callable.name === undefined) return "it is a constructor, an accessor or a class member with a computed name";
  if (callable.anchor !== undefined) return `it ${callable.anchor}`;
  if (!gainsFromTwin(analysis, callable)) return undefined;
  const twin = twinText(analysis, callable, `${PREFIX}fn`, new Map());
  // An async function that runs natively has a twin that only calls it, and so has no points.
  if (twin !== undefined && (twin.points.length > 0 || !node.async)) return twin;
  return callable.runsNatively
    ? "it uses `new.target`, `RegExp.$1`, a computed `super`, a variable before its declaration, or a feature of sloppy code"
    : "it is too large, declares an accessor, or awaits in a pattern, a tag or a `case`";
}

function describeScheduling(reached: Reached, form: TwinText | string | undefined): string[] {
  const { module, callable, opaque, nativeUnder } = reached;
  const hasSafepoints = callable.hasLoop || needsEntrySafepoint(module.analysis, callable);
  const lines = opaque.size === 0 ? [] : [`opaque in ${[...opaque].join(", ")}`];
  if (typeof form === "string") return [`native, since ${form}: it and what it calls hold the thread`, ...lines];
  if (hasSafepoints && form) lines.unshift(`preemptible ${callable.hasLoop ? "in its loops" : "on entry"}`);
  else if (opaque.size === 0) lines.push(form ? "has no loop: preemptible in what it calls" : "has no loop of its own");
  return form ? [...lines, ...Array.from(nativeUnder, (caller) => `native under ${caller}`)] : lines;
}

function pathsFrom(name: string, paths: ReadPaths | null | undefined): string[] {
  return paths ? paths.flatMap(([key, rest]) => pathsFrom(`${name}.${key}`, rest)) : [name];
}

function describeCaptures(module: Module, callable: Callable, mainCalls: MainCalls): string[] {
  const captures = [...callable.captures]
    .filter(({ kind }) => kind !== "self")
    .flatMap((variable) => pathsFrom(variable.kind === "this" ? "this" : variable.name, callable.paths.get(variable)));
  const isData = (variable: Variable | undefined): boolean => {
    const meaning = meaningOfVariable(module, variable);
    if (meaning && "path" in meaning) return meaning.path.includes("()");
    return meaning?.kind !== "function" && meaning?.kind !== "module";
  };
  const { usedOnMain = [] } = mainCalls.describe(callable.node, callable.bindings);
  const data = [...callable.bindings]
    .filter((index) => !usedOnMain.includes(index))
    .map((index) => module.analysis.bindings[index])
    .filter(({ name, variable }) => isData(variable ?? module.topLevel(name.split(".")[0])))
    .map(({ name }) => name);
  const quoted = (names: string[]): string => names.map((name) => `\`${name}\``).join(", ");
  return [
    `captures ${captures.length === 0 ? "nothing" : quoted(captures)}`,
    ...(data.length === 0 ? [] : [`reads module-level ${quoted(data)}`]),
  ];
}

function describeFunction(reached: Reached, all: Map<Callable, Reached>, mainCalls: MainCalls): string[] {
  const { module, callable, startedAt, foreign } = reached;
  const form = formOf(reached);
  const lines = [
    ...(startedAt.size === 0 ? [] : [`started at ${[...startedAt].join(", ")}`]),
    ...describeScheduling(reached, form),
  ];
  if (foreign !== undefined) lines.push(`pinned for good by ${foreign}`);
  else if (typeof form === "object") lines.push(describeMobility(reached, form, all));
  lines.push(...describeCaptures(module, callable, mainCalls));
  return ["", `${nameOf(reached)} (${module.placeOf(callable.node)})`, ...lines.map((line) => `    ${line}`)];
}

function section(title: string, items: string[]): string[] {
  return items.length === 0 ? [] : ["", title, ...items.map((item) => `    ${item}`)];
}

export function explain(entry: string, files: Files): string {
  const { modules, missing } = loadProject(entry, files);
  const { reached, foreignStarts, unfollowed } = new Reach(modules);
  const mainCalls = new Map(modules.map((module) => [module, new MainCalls(module.analysis)]));
  return [
    `Goroutines reach ${reached.size} function(s) in the ${modules.length} module(s) read.`,
    ...[...reached.values()].flatMap((one) => describeFunction(one, reached, mainCalls.get(one.module) as MainCalls)),
    ...section("Started from a package or a built-in, and so opaque:", foreignStarts),
    ...section("Could not follow:", [...missing, ...unfollowed]),
  ]
    .map((line) => printable(line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line))
    .join("\n");
}

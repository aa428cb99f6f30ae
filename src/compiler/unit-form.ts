/** The goroutine form of one function or class: text that any thread can evaluate, with no parser or resolver. */
import type { Class } from "oxc-parser";
import { PREFIX, type UnitInfo } from "../abi.ts";
import type { Analysis, Callable, Variable } from "./model.ts";
import { accessName, BASE, NativePrinter, privateHomesOf, RT, STORE_TARGET, tagger, UNIT } from "./native-form.ts";
import { isClass, staticKey } from "./syntax.ts";
import type { Positions } from "./text.ts";
import { TWIN } from "./twin/expressions.ts";
import { type TwinText, twinText } from "./twin/twin.ts";
import { descendantsOf } from "./walk.ts";

type Points = Pick<TwinText, "points" | "locals">;

const ADOPT = `${PREFIX}adopt`;

/**
 * Fills in `links` and `points`.
 * @returns The members of the object that the unit's factory returns, after any declarations that they need.
 */
function factoryBody(analysis: Analysis, unit: Callable, links: Map<string, string>, points: Points): string {
  const printer = new NativePrinter(analysis, unit, links);
  const captures = [...unit.captures].map(({ name }) => name);
  const accesses = privateHomesOf(unit)
    .map((home) => `const ${accessName(home)} = ${RT}.privateAccess(${home.name});`)
    .join("");
  if (isClass(unit.node))
    return `return { make(${[BASE, ...captures]}) { ${accesses}return ${printer.printUnit()}; } };`;
  const self = unit.self?.name ?? `${PREFIX}fn`;
  const forms = twinText(analysis, unit, self, links);
  if (forms !== undefined) Object.assign(points, { points: forms.points, locals: forms.locals });
  // Outside a call, V8 would show the variable's name for an anonymous function in stack traces.
  const fn = unit.name === "" ? `${RT}.toObject(${printer.printUnit()})` : printer.printUnit();
  return `function ${ADOPT}(${[self, ...captures]}) {
${accesses}const ${TWIN} = ${forms?.twin};
return ${tagger(unit)}(${self}, ${UNIT}, ${printer.captureReader(unit)}, ${TWIN});
}
return {
make(${captures}) { ${accesses}const ${self} = ${fn}; return ${ADOPT}(${[self, ...captures]}); },
adopt: ${ADOPT},
resume: ${forms?.resumer},
};`;
}

function factoryText(analysis: Analysis, unit: Callable, points: Points): string {
  const links = new Map<string, string>();
  const body = factoryBody(analysis, unit, links, points);
  const declarations = [...links].map(([name, value]) => `const ${name} = ${value};`).join("");
  return `(function (${UNIT}) { ${unit.isStrict ? '"use strict";' : ""} ${declarations} var ${STORE_TARGET};\n${body}\n})`;
}

/** A generator's objects inherit from its `prototype`. */
function mayInherit(node: Callable["node"]): boolean {
  return !isClass(node) && node.generator;
}

function returnsNothing(node: Callable["node"]): boolean {
  if (isClass(node) || node.async || node.generator || node.body?.type !== "BlockStatement") return false;
  const statements = descendantsOf(node.body, ({ type }) => !/Expression|Function|Class|Variable/.test(type));
  return !statements.some((part) => part.type === "ReturnStatement" && part.argument !== null);
}

function methodsOf({ body }: Class): [string, boolean][] {
  return body.body.flatMap((element): [string, boolean][] => {
    if (element.type !== "MethodDefinition" || element.key.type === "PrivateIdentifier") return [];
    const key = staticKey(element);
    return key === undefined ? [] : [[key, element.static]];
  });
}

function nameOf({ kind, name, scope }: Variable): string {
  return kind === "this" ? "this" : kind === "self" ? scope.owner?.name || "its class" : name;
}

export function describeUnit(analysis: Analysis, unit: Callable, positions: Positions): UnitInfo {
  const { node, name } = unit;
  const hasText = name !== undefined && unit.anchor === undefined;
  const points: Points = { points: [], locals: [] };
  return {
    name: name ?? "",
    line: positions.original(node.start)[0] + 1,
    ...(hasText ? positions.finish(factoryText(analysis, unit, points)) : { text: "", mappings: "" }),
    points: points.points.flatMap((position) => positions.lineAndColumn(position)),
    locals: points.locals.map((names) => names.join()),
    problem: unit.anchor ?? unit.obstacle ?? (hasText ? undefined : "has a computed name"),
    captures: [...unit.captures].map((variable) => ({
      name: nameOf(variable),
      boxed: variable.isBoxed,
      paths: unit.paths.get(variable) ?? null,
    })),
    bindings: [...unit.bindings],
    nested: unit.nested.map(({ index }) => index),
    isClass: isClass(node),
    isNamedByKey: unit.isNamedByKey || undefined,
    methods: isClass(node) ? methodsOf(node) : [],
    isDerived: isClass(node) && node.superClass !== null,
    exposesItself: isClass(node) || unit.self?.isOnlyCalled === false || unit.usesArguments || mayInherit(node),
    usesThis: unit.usesThis,
    isAsync: ("async" in unit.node && unit.node.async) || undefined,
    returnsNothing: returnsNothing(node) || undefined,
    readsLastMatch: analysis.readsLastMatch || undefined,
  };
}

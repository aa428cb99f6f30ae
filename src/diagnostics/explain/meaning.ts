/** What an expression stands for, as far as declarations alone can tell. */
import type { Node } from "oxc-parser";
import type { Callable, Variable } from "../../compiler/model.ts";
import {
  isClass,
  isFunction,
  mayNamePackage,
  type NodeOf,
  propertyName,
  requiredSpecifier,
  staticKey,
} from "../../compiler/syntax.ts";
import type { Located, Module } from "./project.ts";

export type Meaning =
  | ({ kind: "function" | "instance" } & Located)
  | { kind: "module"; module: Module }
  | { kind: "object"; module: Module; node: NodeOf<"ObjectExpression"> }
  /** A path from gosched, a package or the global object. "()" in it stands for a call or a `new`. */
  | { kind: "gosched" | "package" | "global"; path: string[] };

/** What is being looked up. Aliases, re-exports and base classes can go round in a circle. */
const open: [subject: object, name: string][] = [];

function guarded(subject: object, name: string, find: () => Meaning | undefined): Meaning | undefined {
  if (open.some((entry) => entry[0] === subject && entry[1] === name)) return undefined;
  open.push([subject, name]);
  try {
    return find();
  } finally {
    open.pop();
  }
}

function meaningOfSpecifier(module: Module, specifier: string): Meaning | undefined {
  const imported = module.imports.get(specifier);
  if (imported !== undefined) return { kind: "module", module: imported };
  if (/^gosched(\/|$)/.test(specifier)) return { kind: "gosched", path: [] };
  return mayNamePackage(specifier) ? { kind: "package", path: [specifier] } : undefined;
}

function nameOf(node: Node): string {
  return staticKey({ key: node, computed: false }) as string;
}

function exportIn(module: Module, statement: Node, name: string): Meaning | undefined {
  if (statement.type === "ExportDefaultDeclaration")
    return name === "default" ? meaningOf(module, statement.declaration) : undefined;
  if (statement.type === "ExportAllDeclaration") {
    const source = meaningOfSpecifier(module, statement.source.value);
    if (statement.exported) return nameOf(statement.exported) === name ? source : undefined;
    return source?.kind === "module" ? memberOf(source, name) : undefined;
  }
  if (statement.type !== "ExportNamedDeclaration") return undefined;
  if (statement.declaration) {
    const variable = module.topLevel(name);
    const start = variable?.declaration.start ?? -1;
    return start >= statement.start && start < statement.end ? meaningOfVariable(module, variable) : undefined;
  }
  const local = statement.specifiers.find(({ exported }) => nameOf(exported) === name)?.local;
  if (local === undefined) return undefined;
  if (statement.source) return memberOf(meaningOfSpecifier(module, statement.source.value), nameOf(local));
  return meaningOfVariable(module, module.topLevel(nameOf(local)));
}

/** The last value that a CommonJS module assigns to one of `targets`. */
function assignedTo(module: Module, ...targets: string[]): Meaning | undefined {
  const last = module.analysis.topLevelEffects.findLast(
    (node) => node.type === "AssignmentExpression" && targets.includes(module.textOf(node.left)),
  );
  return last && meaningOf(module, (last as NodeOf<"AssignmentExpression">).right);
}

function exportOf(module: Module, name: string): Meaning | undefined {
  if (module.analysis.isCommonJs) {
    const whole = assignedTo(module, "module.exports");
    const member = assignedTo(module, `exports.${name}`, `module.exports.${name}`) ?? memberOf(whole, name);
    return member ?? (name === "default" ? (whole ?? { kind: "module", module }) : undefined);
  }
  for (const statement of module.program.body) {
    const meaning = exportIn(module, statement, name);
    if (meaning !== undefined) return meaning;
  }
  return undefined;
}

function methodOf({ module, callable: { node } }: Located, name: string, isStatic: boolean): Meaning | undefined {
  if (!isClass(node)) return undefined;
  for (const element of node.body.body) {
    if ("key" in element && element.static === isStatic && staticKey(element) === name)
      return element.value ? meaningOf(module, element.value) : undefined;
  }
  const base = node.superClass && meaningOf(module, node.superClass);
  return memberOf(base && !isStatic ? instanceOf(base) : (base ?? undefined), name);
}

function memberOf(holder: Meaning | undefined, name: string): Meaning | undefined {
  if (holder === undefined || "path" in holder) return holder && { ...holder, path: [...holder.path, name] };
  const subject = holder.kind === "module" ? holder.module : holder.kind === "object" ? holder.node : holder.callable;
  return guarded(subject, name, () => {
    if (holder.kind === "module") return exportOf(holder.module, name);
    if (holder.kind !== "object") return methodOf(holder, name, holder.kind === "function");
    const property = holder.node.properties.findLast((part) => part.type === "Property" && staticKey(part) === name);
    return property?.type === "Property" ? meaningOf(holder.module, property.value) : undefined;
  });
}

function instanceOf(type: Meaning | undefined): Meaning | undefined {
  return type?.kind === "function" ? { ...type, kind: "instance" } : memberOf(type, "()");
}

function meaningOfThis(module: Module, owner: Callable | undefined): Meaning | undefined {
  const home = owner && isClass(owner.node) ? owner : owner?.parent;
  if (home === undefined || !isClass(home.node)) return undefined;
  const element = home.node.body.body.find((part) => "value" in part && part.value === owner?.node);
  if (element === undefined) return undefined;
  return { kind: "static" in element && element.static ? "function" : "instance", module, callable: home };
}

export function meaningOfVariable(module: Module, variable: Variable | undefined): Meaning | undefined {
  if (variable === undefined || module.writes.has(variable) || module.obscured.has(variable)) return undefined;
  const { kind, scope, source, value, declaration } = variable;
  if (kind === "this") return meaningOfThis(module, scope.owner);
  if (kind === "self") return { kind: "function", module, callable: scope.owner as Callable };
  if (source) return source.slice(1).reduce(memberOf, meaningOfSpecifier(module, source[0]));
  if (kind === "parameter") return undefined;
  if (value) return meaningOf(module, value);
  const part = module.destructured.get(declaration);
  if (part) return memberOf(meaningOf(module, part.holder), part.key);
  const callable = [...module.analysis.callables.values()].find(({ node }) => node.id === declaration);
  return callable && { kind: "function", module, callable };
}

export function keyOf(node: Node): string | undefined {
  const isPrivate = node.type === "MemberExpression" && node.property.type === "PrivateIdentifier";
  return isPrivate ? nameOf(node.property) : propertyName(node);
}

function meaningOfCall(module: Module, node: NodeOf<"CallExpression">): Meaning | undefined {
  const specifier = requiredSpecifier(node);
  if (specifier === undefined) {
    const callee = meaningOf(module, node.callee);
    return callee?.kind === "gosched" || callee?.kind === "package" ? memberOf(callee, "()") : undefined;
  }
  const required = meaningOfSpecifier(module, specifier);
  return required?.kind === "module" ? (assignedTo(required.module, "module.exports") ?? required) : required;
}

function find(module: Module, node: Node): Meaning | undefined {
  const { analysis } = module;
  if (isFunction(node) || isClass(node))
    return { kind: "function", module, callable: analysis.callables.get(node) as Callable };
  switch (node.type) {
    case "Identifier":
    case "ThisExpression":
      if (node.type === "Identifier" && analysis.globals.has(node)) return { kind: "global", path: [node.name] };
      return meaningOfVariable(module, analysis.variables.get(node));
    case "MemberExpression":
      return keyOf(node) === undefined ? undefined : memberOf(meaningOf(module, node.object), keyOf(node) as string);
    case "ObjectExpression":
      return { kind: "object", module, node };
    case "NewExpression":
      return instanceOf(meaningOf(module, node.callee));
    case "CallExpression":
      return meaningOfCall(module, node);
    case "ChainExpression":
      return meaningOf(module, node.expression);
    case "SequenceExpression":
      return meaningOf(module, node.expressions.at(-1) as Node);
    case "AwaitExpression": {
      const source = node.argument.type === "ImportExpression" ? node.argument.source : undefined;
      return source?.type === "Literal" ? meaningOfSpecifier(module, String(source.value)) : undefined;
    }
    default:
      return undefined;
  }
}

export function meaningOf(module: Module, node: Node): Meaning | undefined {
  return guarded(node, "", () => find(module, node));
}

/** Small questions about syntax trees. */
import {
  type ArrowFunctionExpression,
  type Class,
  type Function as FunctionNode,
  type Node,
  visitorKeys,
} from "oxc-parser";

export type AnyFunctionNode = FunctionNode | ArrowFunctionExpression;
export type NodeOf<Type extends Node["type"]> = Node & { type: Type };

export type Link = NodeOf<"MemberExpression" | "CallExpression">;

const LOOPS = new Set(["ForStatement", "ForInStatement", "ForOfStatement", "WhileStatement", "DoWhileStatement"]);

/** In source order. */
export function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  for (const key of visitorKeys[node.type]) {
    const child = Reflect.get(node, key) as Node | (Node | null)[] | null | undefined;
    if (Array.isArray(child)) {
      for (const element of child) if (element !== null) children.push(element);
    } else if (child) children.push(child);
  }
  return children.length > 1 ? children.sort((a, b) => a.start - b.start) : children;
}

export function isFunction(node: Node): node is AnyFunctionNode {
  return (
    node.type === "FunctionDeclaration" || node.type === "FunctionExpression" || node.type === "ArrowFunctionExpression"
  );
}

export function isClass(node: Node): node is Class {
  return node.type === "ClassDeclaration" || node.type === "ClassExpression";
}

export function isLoop(node: Node): boolean {
  return LOOPS.has(node.type);
}

export function hasDirective(body: Node | null, directive: string): boolean {
  if (body?.type !== "BlockStatement" && body?.type !== "Program") return false;
  return body.body.some((statement) => "directive" in statement && statement.directive === directive);
}

export function contains(outer: Node | null | undefined, position: number): boolean {
  return outer != null && position >= outer.start && position < outer.end;
}

/** The name in `a.name`. */
export function propertyName(node: Node): string | undefined {
  return node.type === "MemberExpression" && !node.computed && node.property.type === "Identifier"
    ? node.property.name
    : undefined;
}

/** The `a` of `a.b.c`. */
export function chainRoot(node: Node): Node {
  return propertyName(node) === undefined ? node : chainRoot((node as NodeOf<"MemberExpression">).object);
}

/** The names in `a.b.c`, after the first. */
export function propertyPath(node: Node): string[] {
  const name = propertyName(node);
  return name === undefined ? [] : [...propertyPath((node as NodeOf<"MemberExpression">).object), name];
}

/** What a member access or a call applies to. */
export function baseOf(link: Link): Node {
  return link.type === "MemberExpression" ? link.object : link.callee;
}

/** The member accesses and calls in `a.b(c)[d]`, last first. */
export function linksOf(node: Node): Link[] {
  const links: Link[] = [];
  for (let link = node; link.type === "MemberExpression" || link.type === "CallExpression"; link = baseOf(link))
    links.push(link);
  return links;
}

/** Whether the member's key is computed, and may be different each time or equal to another member's. */
export function hasUnknownKey(element: Node): boolean {
  if (!("computed" in element && "key" in element) || !element.computed) return false;
  const root = chainRoot(element.key);
  return root === element.key || root.type !== "Identifier" || root.name !== "Symbol";
}

/** The key of a property or method, if it is written out. */
export function staticKey({ key, computed }: { key: Node; computed: boolean }): string | undefined {
  if (computed) return undefined;
  if (key.type === "PrivateIdentifier") return `#${key.name}`;
  return key.type === "Identifier" ? key.name : String((key as { value: unknown }).value);
}

/** The argument of a call of `require`. */
export function requireArgument(node: Node): Node | undefined {
  const isRequire =
    node.type === "CallExpression" && node.callee.type === "Identifier" && node.callee.name === "require";
  return isRequire ? node.arguments[0] : undefined;
}

/** The specifier in `require("specifier")`. */
export function requiredSpecifier(node: Node): string | undefined {
  const first = requireArgument(node);
  return first?.type === "Literal" && typeof first.value === "string" ? first.value : undefined;
}

/** Istanbul's `cov_id().s[3]++`. Only main counts: in a goroutine it would be a write to module-level data. */
export function isCoverageCounter(node: Node): boolean {
  const call = node.type === "UpdateExpression" ? linksOf(node.argument).at(-1) : undefined;
  return call?.type === "CallExpression" && call.callee.type === "Identifier" && /^cov_\w+$/.test(call.callee.name);
}

export function mayNamePackage(specifier: string): boolean {
  return !/^(\.{0,2}\/|\.{1,2}$)/.test(specifier) || specifier.includes("node_modules/");
}

/** Calls `onTarget` for each thing that a pattern assigns to, and `onValue` for its defaults and computed keys. */
export function visitPattern(
  node: Node,
  onTarget: (target: Node) => void,
  onValue: (value: Node, target?: Node) => void,
): void {
  if (node.type === "ObjectPattern" || node.type === "ArrayPattern") {
    for (const part of childrenOf(node)) visitPattern(part, onTarget, onValue);
  } else if (node.type === "Property") {
    if (node.computed) onValue(node.key);
    visitPattern(node.value, onTarget, onValue);
  } else if (node.type === "AssignmentPattern") {
    visitPattern(node.left, onTarget, onValue);
    onValue(node.right, node.left);
  } else if (node.type === "RestElement") {
    visitPattern(node.argument, onTarget, onValue);
  } else {
    onTarget(node);
  }
}

/** Evaluates to `expression`. An anonymous function or class gets `name`, wherever the text is put. */
export function withName(name: string, expression: string): string {
  if (name === "") return `(0, ${expression})`;
  const key = JSON.stringify(name);
  return `{ ${name === "__proto__" ? `[${key}]` : key}: ${expression} }[${key}]`;
}

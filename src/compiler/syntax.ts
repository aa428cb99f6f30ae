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
  return /^(For|ForIn|ForOf|While|DoWhile)Statement$/.test(node.type);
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

/** The key of a property or method, if it is written out. */
export function staticKey({ key, computed }: { key: Node; computed: boolean }): string | undefined {
  if (computed) return undefined;
  if (key.type === "PrivateIdentifier") return `#${key.name}`;
  return key.type === "Identifier" ? key.name : String((key as { value: unknown }).value);
}

/** The specifier in `require("specifier")`. */
export function requiredSpecifier(node: Node): string | undefined {
  if (node.type !== "CallExpression" || node.callee.type !== "Identifier" || node.callee.name !== "require")
    return undefined;
  const [first] = node.arguments;
  return first?.type === "Literal" && typeof first.value === "string" ? first.value : undefined;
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

/** Evaluates to `expression`, and gives it `name` if it is an anonymous function or class. */
export function withName(name: string, expression: string): string {
  const key = JSON.stringify(name);
  return `{ ${name === "__proto__" ? `[${key}]` : key}: ${expression} }[${key}]`;
}

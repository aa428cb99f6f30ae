/** Syntax that the parser accepts and Node may not. Lowering it would need a library of helpers at run time. */
import type { Node, ParseResult } from "oxc-parser";
import { childrenOf } from "./syntax.ts";

const LOWER_FIRST = "compile the file with tsc or esbuild first, for the target ES2022";
const DECORATOR = `a decorator, which Node cannot run and gosched does not lower. Call it as a function, or ${LOWER_FIRST}`;

function supportsUsing(): boolean {
  try {
    new Function("using resource = null;");
    return true;
  } catch {
    return false;
  }
}

function problemWith(node: Node): string | undefined {
  if (node.type === "Decorator") return DECORATOR;
  if (node.type === "AccessorProperty")
    return `an \`accessor\` field, which Node cannot run. Write a getter and a setter, or ${LOWER_FIRST}`;
  if (node.type === "VariableDeclaration" && node.kind.endsWith("using") && !supportsUsing())
    return `\`${node.kind}\`, which Node ${process.versions.node} cannot run. Use Node 24 or later, or try/finally`;
  return undefined;
}

export function refuseUnsupportedSyntax(
  { program, errors }: ParseResult,
  source: string,
  locate: (offset: number) => string,
): void {
  // One on a parameter is not even JavaScript, so it is among the errors and not in the tree.
  const misplaced = errors.find(({ message }) => message.startsWith("Decorators "));
  if (misplaced) throw new SyntaxError(`${locate(misplaced.labels[0].start)} uses ${DECORATOR}.`);
  // Most files need no walk.
  if (!/@|\b(using|accessor) /.test(source)) return;
  const nodes: Node[] = [program];
  for (const node of nodes) {
    const problem = problemWith(node);
    if (problem !== undefined) throw new SyntaxError(`${locate(node.start)} uses ${problem}.`);
    for (const child of childrenOf(node)) nodes.push(child);
  }
}

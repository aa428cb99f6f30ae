/** Syntax that the parser accepts and Node may not. Lowering it would need a library of helpers at run time. */
import type { Node, ParseResult } from "oxc-parser";
import type { HelperMode, TransformOptions } from "oxc-transform";
import { childrenOf } from "./syntax.ts";
import type { Positions } from "./text.ts";

const LOWER_FIRST = "compile the file with tsc or esbuild first, for the target ES2022";
const DECORATOR = `a decorator, which Node cannot run and gosched does not lower. Call it as a function, or ${LOWER_FIRST}`;

/** Only `using` is lowered: to a `try` and a `finally`, which every Node runs and twins cover. */
export const LOWERING: TransformOptions = { target: "es2025", helpers: { mode: "External" as HelperMode } };

function problemWith(node: Node): string | undefined {
  if (node.type === "Decorator") return DECORATOR;
  if (node.type === "AccessorProperty")
    return `an \`accessor\` field, which Node cannot run. Write a getter and a setter, or ${LOWER_FIRST}`;
  return undefined;
}

export function refuseUnsupportedSyntax({ program, errors }: ParseResult, source: string, positions: Positions): void {
  // One on a parameter is not even JavaScript, so it is among the errors and not in the tree.
  const misplaced = errors.find(({ message }) => message.startsWith("Decorators "));
  if (misplaced) throw positions.error(misplaced.labels[0].start, `uses ${DECORATOR}.`);
  // Most files need no walk.
  if (!/@|\baccessor /.test(source)) return;
  const nodes: Node[] = [program];
  for (const node of nodes) {
    const problem = problemWith(node);
    if (problem !== undefined) throw positions.error(node.start, `uses ${problem}.`);
    for (const child of childrenOf(node)) nodes.push(child);
  }
}

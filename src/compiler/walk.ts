import type { Node } from "oxc-parser";
import { childrenOf } from "./syntax.ts";

/** `root`, and all that lies below it in nodes that `enters` accepts. */
export function descendantsOf(root: Node, enters: (node: Node) => boolean = () => true): Node[] {
  const nodes = [root];
  for (const node of nodes) if (enters(node)) for (const child of childrenOf(node)) nodes.push(child);
  return nodes;
}

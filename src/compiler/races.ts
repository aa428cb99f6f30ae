/** Finds `Promise.race([ch.recv(), …])`, which loses a message whenever the receive does not win. */
import type { Node } from "oxc-parser";
import { RACED_RECEIVE } from "../abi.ts";
import { globalAtRoot } from "./calls.ts";
import type { Analysis } from "./model.ts";
import { chainRoot, linksOf, type NodeOf, propertyName, propertyPath, requiredSpecifier } from "./syntax.ts";
import type { Positions } from "./text.ts";

type Call = NodeOf<"CallExpression">;

const MAKES_CHANNEL = ["chan", "ticker"];

/** The expressions whose promises are in the race, and are kept nowhere else. */
function contenders(node: Node | null | undefined): Node[] {
  if (node?.type === "SpreadElement") return contenders(node.argument);
  if (node?.type === "ArrayExpression")
    return node.elements.flatMap((element) =>
      element?.type === "SpreadElement" ? contenders(element) : (element ?? []),
    );
  const callback = node?.type === "CallExpression" && propertyName(node.callee) === "map" && node.arguments[0];
  return callback && callback.type === "ArrowFunctionExpression" ? [callback.body] : [];
}

/** The `x.recv()` in `x.recv().then(f)`. With an argument, it has a signal that can withdraw it. */
function receiveIn(node: Node): Call | undefined {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
  const name = propertyName(node.callee) ?? "";
  if (["then", "catch", "finally"].includes(name)) return receiveIn(node.callee.object);
  const isReceive =
    (name === "recv" || name === "next") && node.arguments.length === 0 && node.callee.object.type !== "Super";
  return isReceive && !linksOf(node.callee).some(({ optional }) => optional) ? node : undefined;
}

function isKnownChannel(analysis: Analysis, node: Node): boolean {
  const variable = analysis.variables.get(node);
  const made = variable?.isAssigned ? undefined : variable?.value;
  if (made?.type !== "CallExpression") return false;
  const root = analysis.variables.get(chainRoot(made.callee));
  const required = root?.initialiser && requiredSpecifier(root.initialiser);
  const [specifier, ...names] = root?.source ?? [required, root?.name];
  return specifier === "gosched" && MAKES_CHANNEL.includes([...names, ...propertyPath(made.callee)].at(-1) ?? "");
}

/** Refuses those on a channel that the module shows to be one, and has the others checked when they run. */
export function checkRaces(analysis: Analysis, positions: Positions): void {
  for (const race of analysis.races as Call[]) {
    if (globalAtRoot(analysis, race.callee) !== "Promise") continue;
    for (const contender of contenders(race.arguments[0])) {
      const receive = receiveIn(contender);
      if (receive === undefined) continue;
      const { object } = receive.callee as NodeOf<"MemberExpression">;
      const call = `\`${analysis.source.slice(receive.start, receive.end).toWellFormed()}\` in Promise.${propertyName(race.callee)}()`;
      if (isKnownChannel(analysis, object)) throw positions.error(receive.start, `has ${call}, which ${RACED_RECEIVE}`);
      analysis.racedReceivers.set(object, `${call}, on line ${positions.original(receive.start)[0] + 1},`);
    }
  }
}

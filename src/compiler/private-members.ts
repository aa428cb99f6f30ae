/** The hidden parts of a class that has `#private` members. `values/private-state.ts` says what they are for. */
import type { Class, Node } from "oxc-parser";
import { Global, PREFIX } from "../abi.ts";
import { type AnyFunctionNode, isFunction, type NodeOf, staticKey, visitPattern } from "./syntax.ts";

export type PrivateElement = NodeOf<"MethodDefinition" | "PropertyDefinition">;

export const IS_BLANK: string = `${Global.blankMode}.isOn`;
const OBJECT = `${PREFIX}object`;

export function privateElementsOf({ body }: Class): PrivateElement[] {
  return body.body.filter(
    (element) => "key" in element && element.key.type === "PrivateIdentifier",
  ) as PrivateElement[];
}

export function hasPrivateInstanceMembers(type: Class): boolean {
  return privateElementsOf(type).some((element) => !element.static);
}

export function constructorOf({ body }: Class): AnyFunctionNode | undefined {
  const element = body.body.find((part) => part.type === "MethodDefinition" && part.kind === "constructor");
  return (element as NodeOf<"MethodDefinition"> | undefined)?.value;
}

/** Whether blank mode has to skip this initialiser of an instance's field. */
export function mayHaveEffects(value: Node): boolean {
  return value.type !== "Literal" && !isFunction(value);
}

/** Blank mode passes arguments that set off no default value. That does not keep all code from running. */
function arityOf(type: Class): number {
  const parameters = constructorOf(type)?.params ?? [];
  let runsCode = false;
  for (const parameter of parameters) {
    runsCode ||= parameter.type === "RestElement" && parameter.argument.type !== "Identifier";
    visitPattern(
      parameter,
      () => {},
      (_value, target) => {
        runsCode ||= target === undefined;
      },
    );
  }
  return runsCode ? -1 : parameters.length;
}

/**
 * A statement for the class's static block, which hands the runtime a `PrivateAccess`.
 * @param tagged Tags a method. One of an instance is out of reach until there is an instance.
 */
export function declareAccess(type: Class, tagged: (method: Node, expression: string) => string): string {
  const elements = new Map(privateElementsOf(type).map((element) => [staticKey(element) as string, element]));
  if (elements.size === 0) return "";
  const taggers: string[] = [];
  const members = [...elements].map(([name, element]) => {
    const member = `this.${OBJECT}.${name}`;
    let read = `return ${member};`;
    if (element.type === "MethodDefinition" && element.kind === "method" && !element.static) {
      const tagOnce = `${PREFIX}tagOnce${taggers.length}`;
      taggers.push(`let ${tagOnce} = (${OBJECT}) => { ${tagOnce} = null; ${tagged(element.value, OBJECT)}; };`);
      read = `${tagOnce}?.(${member}); return ${member};`;
    }
    const key = JSON.stringify(name);
    return `get ${key}() { ${read} } set ${key}(value) { ${member} = value; } get ${JSON.stringify(`${name} in`)}() { return ${name} in this.${OBJECT}; }`;
  });
  const names = (areFields: boolean): string =>
    JSON.stringify(
      [...elements]
        .filter(([, element]) => !element.static && (element.type === "PropertyDefinition") === areFields)
        .map(([name]) => name),
    );
  return `${Global.runtime}.declarePrivate(this, () => { ${taggers.join(" ")} return class {
static fields = ${names(true)}; static others = ${names(false)}; static arity = ${arityOf(type)};
constructor(object) { this.${OBJECT} = object; }
${members.join("\n")}
}; });`;
}

/** On main, an assignment to a module-level variable that a goroutine could read goes through a setter that asks first. */
import type { Node, Program } from "oxc-parser";
import { PREFIX } from "../abi.ts";
import type { Analysis, Variable } from "./model.ts";
import { contains } from "./syntax.ts";

const SETTERS = `${PREFIX}setters`;
const VALUE = `${PREFIX}value`;

function isExported(program: Program, { name, declaration }: Variable): boolean {
  return program.body.some((statement) => {
    if (statement.type === "ExportDefaultDeclaration") return contains(statement, declaration.start);
    if (statement.type !== "ExportNamedDeclaration") return false;
    return (
      contains(statement, declaration.start) ||
      statement.specifiers.some(({ local }) => "name" in local && local.name === name)
    );
  });
}

export class Guards {
  private readonly analysis: Analysis;
  private readonly variables: Variable[];

  constructor(analysis: Analysis, program: Program) {
    this.analysis = analysis;
    const read = new Set(analysis.bindings.map(({ variable }) => variable));
    const assigned = new Set([...analysis.assignmentTargets].map((node) => analysis.variables.get(node) as Variable));
    this.variables = [...assigned].filter(
      (variable) =>
        variable.isModuleLevel && !variable.isConstant && (read.has(variable) || isExported(program, variable)),
    );
  }

  /** @returns What to assign to in place of `node`, if it needs a guard. */
  targetFor(node: Node): string | undefined {
    if (this.analysis.hasDynamicScope || !this.analysis.assignmentTargets.has(node)) return undefined;
    const index = this.variables.indexOf(this.analysis.variables.get(node) as Variable);
    return index < 0 ? undefined : `${SETTERS}().v${index}`;
  }

  /** Hoisted, for circular imports. A class keeps its accessors in V8's fast mode, where they are inlined. */
  print(module: string): string {
    if (this.variables.length === 0) return "";
    const members = this.variables.map(
      ({ name }, index) => `#guard${index} = ${module}.guard();
get v${index}() { return ${name}; }
set v${index}(${VALUE}) {
  if (this.#guard${index}.mayHaveReaders) this.#guard${index}.check(${name}, ${VALUE}, (${VALUE}) => { ${name} = ${VALUE}; });
  ${name} = ${VALUE};
}`,
    );
    return `var ${SETTERS}Made;
function ${SETTERS}() { return ${SETTERS}Made ??= ${SETTERS}Make(); }
function ${SETTERS}Make() { return new class {\n${members.join("\n")}\n}; }`;
  }
}

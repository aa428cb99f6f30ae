/** The modules that a file leads to, analysed as the compiler would, and never run. */
import { relative } from "node:path";
import type { Node, Program } from "oxc-parser";
import { analyse } from "../../compiler/captures.ts";
import { parse, type Source } from "../../compiler/compile.ts";
import type { Analysis, Callable, Scope, Variable } from "../../compiler/model.ts";
import { mayNamePackage, requiredSpecifier, staticKey } from "../../compiler/syntax.ts";
import type { Positions } from "../../compiler/text.ts";
import { descendantsOf } from "../../compiler/walk.ts";

export interface Files {
  read(path: string): Source;
  /** @returns Nothing unless the specifier means a script of the project. */
  find(specifier: string, parent: string): string | undefined;
}

/** A function or a class, in its module. */
export interface Located {
  module: Module;
  callable: Callable;
}

function specifierOf(node: Node): string | undefined {
  const source = "source" in node ? node.source : undefined;
  return source?.type === "Literal" && typeof source.value === "string" ? source.value : requiredSpecifier(node);
}

export class Module {
  readonly path: string;
  readonly program: Program;
  readonly analysis: Analysis;
  readonly nodes: Node[];
  /** By specifier, the project's modules that it names. */
  readonly imports: Map<string, Module> = new Map();
  /** For each name in `const { key: name } = holder`. */
  readonly destructured: Map<Node, { holder: Node; key: string }> = new Map();
  /** The assignments and updates of each variable. Destructuring and loops are not among them. */
  readonly writes: Map<Variable, Node[]> = new Map();
  /** Those that are written in some other way too. */
  readonly obscured: Set<Variable> = new Set();
  readonly awaited: Set<Node> = new Set();
  private readonly positions: Positions;

  constructor(source: Source) {
    const { text, program, positions, format } = parse(source);
    this.path = source.path;
    this.program = program;
    this.positions = positions;
    this.analysis = analyse(program, text, format === "commonjs");
    this.nodes = descendantsOf(program);
    const targets = new Set(this.analysis.assignmentTargets);
    for (const node of this.nodes) this.index(node, targets);
    for (const target of targets) this.obscured.add(this.analysis.variables.get(target) as Variable);
  }

  private index(node: Node, targets: Set<Node>): void {
    if (node.type === "AwaitExpression") this.awaited.add(node.argument);
    if (node.type === "AssignmentExpression" || node.type === "UpdateExpression") {
      const target = node.type === "UpdateExpression" ? node.argument : node.left;
      const variable = targets.delete(target) ? this.analysis.variables.get(target) : undefined;
      if (variable && this.writes.get(variable)?.push(node) === undefined) this.writes.set(variable, [node]);
    }
    if (node.type !== "VariableDeclarator" || node.id.type !== "ObjectPattern" || !node.init) return;
    for (const property of node.id.properties) {
      const key = property.type === "Property" ? staticKey(property) : undefined;
      if (key !== undefined) this.destructured.set(property.value as Node, { holder: node.init, key });
    }
  }

  topLevel(name: string): Variable | undefined {
    return (this.analysis.scopes.get(this.program) as Scope).variables.get(name);
  }

  lineOf(position: number): number {
    return this.positions.original(position)[0] + 1;
  }

  placeOf({ start }: Node): string {
    return `${relative(process.cwd(), this.path)}:${this.lineOf(start)}`;
  }

  textOf({ start, end }: Node): string {
    return this.analysis.source.slice(start, end).replace(/\s+/g, " ");
  }
}

/** @returns The entry first, and the imports that lead nowhere. */
export function loadProject(entry: string, files: Files): { modules: Module[]; missing: string[] } {
  const modules = new Map([[entry, new Module(files.read(entry))]]);
  const missing: string[] = [];
  for (const module of modules.values()) {
    for (const node of module.nodes) {
      const specifier = specifierOf(node);
      const path = specifier === undefined ? undefined : files.find(specifier, module.path);
      if (specifier !== undefined && path !== undefined) {
        if (!modules.has(path)) modules.set(path, new Module(files.read(path)));
        module.imports.set(specifier, modules.get(path) as Module);
      } else if (specifier === undefined ? node.type === "ImportExpression" : !mayNamePackage(specifier)) {
        if (!specifier?.endsWith(".json"))
          missing.push(`${module.placeOf(node)}: the import of ${specifier ?? "a computed name"}`);
      }
    }
  }
  return { modules: [...modules.values()], missing };
}

/**
 * A "use per-thread" module. Besides the usual forms, its top-level code becomes one more unit, in which the
 * module-level variables are locals. A goroutine that uses it holds its thread anyway, so nothing there needs a twin.
 */
import { basename } from "node:path";
import type { Node, Program } from "oxc-parser";
import { PREFIX, type UnitInfo } from "../abi.ts";
import { MainCalls } from "./main-calls.ts";
import { type Analysis, Callable, type Scope, type Variable } from "./model.ts";
import { NativePrinter, RT, STORE_TARGET, UNIT } from "./native-form.ts";
import { DEFAULT_EXPORT } from "./scopes.ts";
import {
  type AnyFunctionNode,
  contains,
  hasDirective,
  isClass,
  isFunction,
  type NodeOf,
  staticKey,
  withName,
} from "./syntax.ts";
import type { Positions } from "./text.ts";
import { descendantsOf } from "./walk.ts";

const HOME = `${PREFIX}home`;
const VALUE = `${PREFIX}value`;
/** Holds a default export that is no function. Its declaration has to fit in the place of `export default `. */
const DEFAULT_VALUE = `${PREFIX}main`;
const COMMONJS_PARAMETERS = ["module", "exports", "__filename", "__dirname"];

const NO_FUNCTION = {
  name: "the top-level code",
  line: 1,
  captures: [],
  isClass: false,
  methods: [],
  isDerived: false,
  exposesItself: false,
  usesThis: false,
};

export function isPerThread(program: Program): boolean {
  return hasDirective(program, "use per-thread");
}

function awaits(node: Node): boolean {
  if (node.type === "VariableDeclaration") return node.kind === "await using";
  return node.type === "AwaitExpression" || (node.type === "ForOfStatement" && node.await);
}

function defaultName(declaration: Node): string {
  if (!isFunction(declaration) && !isClass(declaration)) return DEFAULT_VALUE;
  return (declaration.type.endsWith("Declaration") && declaration.id?.name) || DEFAULT_EXPORT;
}

/** An object with a getter and a setter for each variable. */
function accessorsFor(names: string[]): string {
  const pairs = names.map((name) => `get ${name}() { return ${name}; }, set ${name}(${VALUE}) { ${name} = ${VALUE}; }`);
  return `{ ${pairs.join(", ")} }`;
}

class BodyPrinter extends NativePrinter {
  printBody(program: Program, prologue: string): string {
    return this.printBlock(program, prologue);
  }

  protected override tagged(callable: Callable, expression: string): string {
    const unit = `${PREFIX}inner${callable.index}`;
    this.links.set(unit, `${HOME}.unit(${callable.index})`);
    if (!callable.isSingleton) return `${RT}.tag(${expression}, ${unit}, ${this.captureReader(callable)})`;
    return `${HOME}.tagSingleton(${expression}, ${unit})`;
  }

  protected override printAfresh(node: Node): string {
    if (node.type === "ExportDefaultDeclaration") return this.printDefaultExport(node.declaration);
    if (node.type === "ExportNamedDeclaration") return node.declaration ? this.print(node.declaration) : "";
    return node.type === "ImportDeclaration" || node.type === "ExportAllDeclaration" ? "" : super.printAfresh(node);
  }

  private printDefaultExport(node: Node): string {
    const isDeclaration = node.type === "FunctionDeclaration" || (node.type === "ClassDeclaration" && node.id);
    const text = this.print(node);
    return isDeclaration ? text : `let ${defaultName(node)} = ${withName("default", text.replace(/;$/, ""))};`;
  }
}

export class PerThreadModule {
  private readonly analysis: Analysis;
  private readonly program: Program;
  private readonly scope: Scope;
  private readonly variables: Variable[];
  /** By exported name: the variable's name. Re-exports belong to the module that they come from. */
  private readonly exported = new Map<string, string>();
  private readonly addedNames: string[] = [];
  private readonly loosened: Variable[] = [];
  /** What the body reads through cells: imports, and `import.meta`. */
  private readonly importAt = new Map<Node, number>();

  /** Adds the bindings that top-level code needs to `analysis`. */
  constructor(analysis: Analysis, program: Program) {
    this.analysis = analysis;
    this.program = program;
    this.scope = analysis.scopes.get(program) as Scope;
    this.variables = [...this.scope.variables.values()].filter(({ kind }) => kind !== "import" && kind !== "this");
    for (const statement of program.body) this.findExports(statement);
    for (const [node, index] of analysis.bindingAt) {
      if (!this.owns(analysis.bindings[index].name)) this.importAt.set(node, index);
    }
    for (const node of descendantsOf(program, (inner) => !analysis.bindingAt.has(inner))) this.bindImport(node);
    for (const statement of program.body) this.loosen("declaration" in statement ? statement.declaration : statement);
  }

  /** Whether the binding of this name is one of the module's own variables, or a member of one. */
  owns(binding: string): boolean {
    const kind = this.scope.variables.get(binding.split(".")[0])?.kind;
    return kind !== undefined && kind !== "import";
  }

  private findExports(statement: Node): void {
    if (statement.type === "ExportDefaultDeclaration") {
      this.exported.set("default", defaultName(statement.declaration));
      if (this.exported.get("default") !== DEFAULT_VALUE) return;
      this.rewrite(statement.start, "export default ", `let ${DEFAULT_VALUE} =`);
      this.addedNames.push(DEFAULT_VALUE);
    } else if (statement.type === "ExportNamedDeclaration" && !statement.source) {
      for (const { name, declaration } of this.variables) {
        if (contains(statement.declaration, declaration.start)) this.exported.set(name, name);
      }
      for (const { local, exported } of statement.specifiers) {
        const [name, key] = [local, exported].map((key) => staticKey({ key, computed: false }) as string);
        if (this.owns(name)) this.exported.set(key, name);
      }
    }
  }

  private bindImport(node: Node): void {
    const { bindings, bindingAt, variables } = this.analysis;
    const variable = variables.get(node);
    const isMeta = node.type === "MetaProperty" && node.meta.name === "import";
    if (bindingAt.has(node) || !(isMeta || (variable?.kind === "import" && variable.declaration !== node))) return;
    const name = variable?.name ?? "import.meta";
    const index = bindings.findIndex((binding) => binding.name === name);
    const position = (variable?.declaration ?? node).start;
    this.importAt.set(node, index >= 0 ? index : bindings.push({ name, position, variable }) - 1);
  }

  private isExported({ name }: Variable): boolean {
    return [...this.exported.values()].includes(name);
  }

  /**
   * Main finds out which imports lead to a variable by assigning to it for a moment, so an exported `const` becomes a
   * `let`. A function is known by its tag instead.
   */
  private loosen(node: Node | null): void {
    if (node?.type !== "VariableDeclaration" || node.kind !== "const") return;
    const declared = this.variables.filter(({ declaration }) => contains(node, declaration.start));
    const needsProbe = (variable: Variable): boolean =>
      this.isExported(variable) && !(variable.value && (isFunction(variable.value) || isClass(variable.value)));
    if (!declared.some(needsProbe) || declared.some(({ isAssigned }) => isAssigned)) return;
    this.rewrite(node.start, "const", "let");
    this.loosened.push(...declared);
  }

  /** Every position stays as it is. */
  private rewrite(start: number, old: string, text: string): void {
    const { source } = this.analysis;
    this.analysis.source = source.slice(0, start) + text.padEnd(old.length) + source.slice(start + old.length);
  }

  private accessorsFor(variables: Variable[]): string {
    return accessorsFor([...variables.map(({ name }) => name), ...this.addedNames]);
  }

  get isAsync(): boolean {
    return descendantsOf(this.program, (node) => !isFunction(node)).some(awaits);
  }

  describeBody(positions: Positions): UnitInfo {
    const { analysis, program } = this;
    const { isCommonJs, callables } = analysis;
    const links = new Map<string, string>();
    const owner = new Callable(program as unknown as AnyFunctionNode, undefined, callables.size);
    const whole: Analysis = { ...analysis, bindingAt: this.importAt, homes: new Map() };
    const printer = new BodyPrinter(whole, owner, links);
    const bindings = [...new Set(this.importAt.values())];
    const exports = [...this.exported].map(([key, name]) => `[${JSON.stringify(key)}, () => ${name}]`);
    const body = printer.printBody(program, `${HOME}.begin(${this.accessorsFor(this.variables)}, [${exports}]);`);
    const isStrict = !isCommonJs || hasDirective(program, "use strict");
    const declarations = [...links].map(([name, value]) => `const ${name} = ${value};`).join("");
    const text = `(function (${UNIT}) { ${isStrict ? '"use strict";' : ""}
return { make: ${this.isAsync ? "async " : ""}function (${[HOME, ...(isCommonJs ? COMMONJS_PARAMETERS : [])]}) {
${declarations} var ${STORE_TARGET};\n${body}\n} }; })`;
    return {
      ...NO_FUNCTION,
      ...positions.finish(text),
      ...new MainCalls(whole).describe(program, bindings),
      bindings,
      nested: [...callables.values()].map(({ index }) => index),
    };
  }

  private get requests(): NodeOf<"ImportDeclaration" | "ExportNamedDeclaration" | "ExportAllDeclaration">[] {
    return this.program.body.filter((statement) => "source" in statement && statement.source) as never;
  }

  /** For the end of the main form. */
  printEpilogue(url: string): string {
    const { isCommonJs, source } = this.analysis;
    const probed = this.variables.filter((variable) =>
      isCommonJs
        ? !variable.isConstant && !COMMONJS_PARAMETERS.includes(variable.name)
        : this.isExported(variable) && (!variable.isConstant || this.loosened.includes(variable)),
    );
    const imports = this.requests.map(
      (statement, index) =>
        `import * as ${PREFIX}needed${index} from ${source.slice(statement.source?.start, statement.end)}`,
    );
    const needs = this.requests.map((statement, index) => {
      const isBare = statement.type === "ImportDeclaration" && statement.specifiers.length === 0;
      return `[${PREFIX}needed${index}, ${isBare}]`;
    });
    const own = `import * as ${PREFIX}own from ${JSON.stringify(`./${basename(url)}`)};`;
    const exports = isCommonJs
      ? "exports: module.exports, needs: (module.children ?? []).map((child) => [child.exports, false])"
      : `exports: ${PREFIX}own, names: ${JSON.stringify([...this.exported.keys()])}, needs: [${needs}]`;
    return `\n${isCommonJs ? "" : [own, ...imports, ...this.addedNames.map((name) => `export { ${name} as default };`)].join("\n")}
${PREFIX}self().noteEvaluated({ ${exports}, variables: ${this.accessorsFor(probed)} });`;
  }
}

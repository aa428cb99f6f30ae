/**
 * Finds the module-level tables that main provably leaves alone, so that a crossing need not compare them with their
 * published copy. Such a table starts as a new object that nothing else refers to, and only top-level code writes to
 * it. It is sealed from the last such statement until main runs any use of the variable that could make an alias.
 */
import type { Node, Program } from "oxc-parser";
import { PREFIX } from "../abi.ts";
import { MainPrinter } from "./main-form.ts";
import type { Analysis, Variable } from "./model.ts";
import { objectChangedBy } from "./stores.ts";
import { childrenOf, contains, isFunction, propertyName, propertyPath } from "./syntax.ts";
import type { Positions } from "./text.ts";
import { descendantsOf } from "./walk.ts";

/** A collection's methods are the language's. A record's could be anything. */
type Table = "collection" | "record";
type Use = "read" | "write" | "alias";

const TYPED_ARRAY = /^(Big)?(Int|Uint|Float)\d+(Clamped)?Array$/;
const READING_METHOD = /^(get|has|at|includes|indexOf|lastIndexOf|slice|join|keys|values|entries)$/;
const WRITING_METHOD = /^(set|add|delete|clear|push|pop|fill|sort|reverse)$/;
/** Under these, a member is only read. */
const READERS =
  /^(Binary|Logical|Conditional|Member|New|Array|Sequence|Await)Expression$|^(Return|If|While|Switch)Statement$|^(VariableDeclarator|TemplateLiteral|SpreadElement|ArrowFunctionExpression)$/;

class Uses {
  private readonly analysis: Analysis;
  private readonly program: Program;
  private parents: Map<Node, Node> | undefined;
  private references: Map<Variable, Node[]> | undefined;

  constructor(analysis: Analysis, program: Program) {
    this.analysis = analysis;
    this.program = program;
  }

  private parentOf(node: Node): Node {
    this.parents ??= new Map(
      descendantsOf(this.program).flatMap((parent) => childrenOf(parent).map((child): [Node, Node] => [child, parent])),
    );
    return this.parents.get(node) as Node;
  }

  referencesTo(wanted: Variable): Node[] {
    if (this.references === undefined) {
      this.references = new Map();
      for (const [node, variable] of this.analysis.variables) {
        if (!this.references.has(variable)) this.references.set(variable, []);
        if (node !== variable.declaration) this.references.get(variable)?.push(node);
      }
    }
    return this.references.get(wanted) ?? [];
  }

  /** The innermost function or class around `node`. */
  ownerOf(node: Node): Node | undefined {
    const parent: Node | undefined = this.parentOf(node);
    return parent === undefined || this.analysis.callables.has(parent) ? parent : this.ownerOf(parent);
  }

  /** `reference` names the table. */
  useAt(reference: Node, table: Table): Use {
    const parent = this.parentOf(reference);
    if (parent.type === "ForOfStatement" || parent.type === "SpreadElement")
      return table === "collection" ? "read" : "alias";
    if (parent.type !== "MemberExpression" || parent.object !== reference || propertyName(parent) === "buffer")
      return "alias";
    const user = this.parentOf(parent);
    if (user.type === "CallExpression" && user.callee === parent) {
      const method = table === "collection" ? (propertyName(parent) ?? "") : "";
      if (READING_METHOD.test(method)) return "read";
      // Several of them return the table.
      return WRITING_METHOD.test(method) && this.parentOf(user).type === "ExpressionStatement" ? "write" : "alias";
    }
    if (user.type === "UpdateExpression" || (user.type === "AssignmentExpression" && user.left === parent))
      return table === "record" || parent.computed ? "write" : "alias";
    if (user.type === "UnaryExpression") return user.operator === "delete" ? "write" : "read";
    if (user.type === "Property") return this.parentOf(user).type === "ObjectExpression" ? "read" : "alias";
    return READERS.test(user.type) || user.type === "CallExpression" || user.type === "AssignmentExpression"
      ? "read"
      : "alias";
  }

  /** Anything else could be a buffer, which the array would share. */
  private isLength(node: Node | undefined): boolean {
    if (node?.type === "Literal" || node?.type === "BinaryExpression") return true;
    const variable = node && this.analysis.variables.get(node);
    if (variable?.kind === "const") return variable.value?.type !== "Identifier" && this.isLength(variable.value);
    return node !== undefined && propertyName(node) === "length";
  }

  /** @returns What kind of table `node` makes, if nothing else can refer to that. */
  madeBy(node: Node | null | undefined, followsCall = true): Table | undefined {
    if (node?.type === "ArrayExpression") return "collection";
    if (node?.type === "ObjectExpression") return node.properties.length === 0 ? "record" : undefined;
    if (node?.type !== "NewExpression" && node?.type !== "CallExpression") return undefined;
    const { callee } = node;
    const root = callee.type === "MemberExpression" ? callee.object : callee;
    if (root.type === "Identifier" && this.analysis.globals.has(root)) {
      const name = [root.name, ...propertyPath(callee)].join(".");
      if (/^(Map|Set|Array|\w*Array\.from)$/.test(name)) return "collection";
      if (TYPED_ARRAY.test(name)) return this.isLength(node.arguments[0]) ? "collection" : undefined;
      return /^(Object\.fromEntries|JSON\.parse)$/.test(name) && node.arguments.length === 1 ? "record" : undefined;
    }
    if (node.type === "NewExpression") return undefined;
    if (propertyName(callee) === "fill")
      return this.madeBy(root, followsCall) === "collection" ? "collection" : undefined;
    const variable = this.analysis.variables.get(callee);
    return followsCall && !variable?.isAssigned ? this.returnedBy(variable?.value ?? callee) : undefined;
  }

  /** For a function with one `return`, of a table that it has made and has kept to itself. */
  private returnedBy(fn: Node): Table | undefined {
    if (!isFunction(fn) || fn.async || fn.generator) return undefined;
    const returns = descendantsOf(fn.body as Node, (node) => !isFunction(node)).filter(
      (node) => node.type === "ReturnStatement",
    );
    const result = fn.body?.type !== "BlockStatement" ? fn.body : returns.length === 1 && returns[0].argument;
    const variable = result ? this.analysis.variables.get(result) : undefined;
    if (variable === undefined) return this.madeBy(result || undefined, false);
    const table = variable.kind === "const" && variable.scope.owner?.node === fn && this.madeBy(variable.value, false);
    const isKept = (node: Node): boolean =>
      node === result || (this.ownerOf(node) === fn && this.useAt(node, table as Table) !== "alias");
    return table && this.referencesTo(variable).every(isKept) ? table : undefined;
  }
}

function isExported({ body }: Program, { name, declaration }: Variable): boolean {
  return body.some(
    (statement) =>
      statement.type === "ExportNamedDeclaration" &&
      (contains(statement, declaration.start) ||
        statement.specifiers.some(({ local }) => "name" in local && local.name === name)),
  );
}

/** The main form, with a flag for each such table: true while it is sealed, and false for good once it is not. */
export class SealingPrinter extends MainPrinter {
  private readonly flags = new Map<number, string>();
  private readonly sealsAfter = new Map<Node, string>();
  /** Objects that are about to be changed, and whether by a method. */
  private readonly changed = new Map<Node, boolean>();
  private readonly aliases = new Map<Node, string>();

  constructor(analysis: Analysis, program: Program, positions: Positions) {
    super(analysis, program, positions);
    if (analysis.hasDynamicScope || analysis.globalNames.has("eval")) return;
    const uses = new Uses(analysis, program);
    for (const [index, { variable }] of analysis.bindings.entries()) {
      const table = variable?.kind === "const" && uses.madeBy(variable.value);
      if (!table || isExported(program, variable)) continue;
      const using = (use: Use): Node[] => uses.referencesTo(variable).filter((node) => uses.useAt(node, table) === use);
      const writes = [variable.declaration, ...using("write")];
      if (writes.some((node) => uses.ownerOf(node) !== undefined)) continue;
      const flag = `${PREFIX}sealed${index}`;
      const last = program.body.findLast((statement) => writes.some(({ start }) => contains(statement, start))) as Node;
      this.flags.set(index, flag);
      this.sealsAfter.set(last, `${this.sealsAfter.get(last) ?? ""} var ${flag}; ${flag} ??= true;`);
      for (const node of using("alias")) this.aliases.set(node, flag);
    }
  }

  override print(node: Node): string {
    const object = objectChangedBy(this.analysis, node);
    if (object !== undefined) this.changed.set(object, node.type === "CallExpression");
    const byMethod = this.changed.get(node);
    const text = this.printFlagged(node);
    return byMethod === undefined ? text : `(${PREFIX}self().changeable(${text}, ${byMethod}))`;
  }

  private printFlagged(node: Node): string {
    const flag = this.aliases.get(node);
    if (flag !== undefined) return `(${flag} = false, ${super.print(node)})`;
    return super.print(node) + (this.sealsAfter.get(node) ?? "");
  }

  /** For the module's record. */
  printSeals(): string {
    const readers = [...this.flags].map(([index, flag]) => `${index}: () => ${flag} === true`);
    return readers.length === 0 ? "" : `seals: () => ({ ${readers} }),`;
  }
}

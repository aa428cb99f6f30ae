/** The module as main runs it: unchanged but for the tags, and for what it hands to the runtime. */
import { brotliCompressSync, constants } from "node:zlib";
import type { Node, Program } from "oxc-parser";
import { Global, type ModuleInfo, PREFIX } from "../abi.ts";
import { Guards } from "./guards.ts";
import type { Analysis, Callable, Variable } from "./model.ts";
import { Printer } from "./printer.ts";
import { DEFAULT_EXPORT } from "./scopes.ts";
import { findSetups } from "./setups.ts";
import { type AnyFunctionNode, isFunction, mayNamePackage, type NodeOf, requiredSpecifier } from "./syntax.ts";
import { at, type Positions } from "./text.ts";

/** A hoisted function, because a circular import can call into this module before its first line has run. */
const SELF = `${PREFIX}self`;

/** Keeps the code at each closure short: V8 inlines only small functions, and counts the branches that never run. */
const TAG = `${PREFIX}tagHere`;
const DECLARE = `${PREFIX}declare`;
const WANTS_CODE = `${PREFIX}wantsCode`;

/** Below this, loading zlib would cost more than it saves. */
const PACK_FROM = 1 << 16;

/** Main has to scan this expression at each start, and the goroutine forms repeat themselves a great deal. */
function pack(json: string): string {
  if (json.length < PACK_FROM) return JSON.stringify(json);
  const packed = brotliCompressSync(json, { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } });
  return `${Global.runtime}.unpack("${packed.toString("base64")}")`;
}

export class MainPrinter extends Printer {
  protected readonly origin: string = `${SELF}()`;
  private readonly program: Program;
  private readonly guards: Guards;
  private readonly setups: Map<Node, string>;
  private readonly positions: Positions;

  constructor(analysis: Analysis, program: Program, positions: Positions) {
    super(analysis);
    this.positions = positions;
    this.setups = findSetups(analysis);
    this.program = program;
    this.guards = new Guards(analysis, program);
  }

  protected tagged(callable: Callable, expression: string): string {
    const value = expression === DEFAULT_EXPORT ? `${SELF}().nameDefault(${expression})` : expression;
    const { index } = callable;
    // V8 names the function in `a.b = function () {}` after everything before it, except what is in parentheses.
    if (callable.isSingleton) return `(${DECLARE})(${value}, ${index})`;
    if (!callable.isPlain) return `${SELF}().tag(${value}, ${index}, ${this.captureReader(callable)})`;
    if (callable.captures.size === 0) return `${TAG}(${value}, ${index})`;
    return `${TAG}(${value}, (${WANTS_CODE}) => ${WANTS_CODE} ? ${SELF}().unit(${index}) : ${this.capturedValues(callable)})`;
  }

  protected valueOf(variable: Variable): string {
    return variable.kind === "this" ? "this" : variable.name;
  }

  override print(node: Node): string {
    return this.checkedIfRaced(node, this.printUnchecked(node));
  }

  /** V8 names the function in `a.b = function () {}` after its target in profiles, unless the tag comes between. */
  private definesMethod({ operator, left, right }: NodeOf<"AssignmentExpression">): boolean {
    return (
      operator === "=" && left.type === "MemberExpression" && isFunction(right) && this.callableOf(right).isSingleton
    );
  }

  private withSetup(node: Node, text: string): string {
    const setup = this.setups.get(node);
    if (setup === undefined) return text;
    return `${SELF}().noteSetup(${JSON.stringify(setup)}, ${this.positions.original(node.start)[0] + 1}), ${text}`;
  }

  private printUnchecked(node: Node): string {
    const target = this.guards.targetFor(node);
    if (target !== undefined) return at(node.start) + target;
    if (node.type === "AssignmentExpression" && this.definesMethod(node)) {
      const right = node.right as AnyFunctionNode;
      const text = this.splice(node, (child) => (child === right ? this.printBare(right) : this.print(child)));
      return this.withSetup(node, `(${this.tagged(this.callableOf(right), text)})`);
    }
    if (this.setups.has(node)) return this.withSetup(node, super.print(node));
    const specifier = this.analysis.isCommonJs ? requiredSpecifier(node) : undefined;
    if (specifier === undefined || !mayNamePackage(specifier)) return super.print(node);
    return `(${SELF}().require(${JSON.stringify(specifier)}, ${super.print(node)}))`;
  }

  /** Empty and frozen constants keep their identity when they are sent, also if no function mentions them. */
  private possibleSentinels(): string[] {
    const variables = [...(this.analysis.scopes.get(this.program)?.variables.values() ?? [])];
    const mayHoldOne = ({ value, declaration, readyAt }: Variable): boolean => {
      if (value?.type === "ObjectExpression") return value.properties.length === 0;
      return /\bObject\.(freeze|create)\(/.test(this.slice(declaration.start, readyAt));
    };
    return variables.filter(mayHoldOne).map(({ name }) => name);
  }

  /** `origin` is an expression for `{ location, resolve }`, where Node will not be the one to load the module. */
  printModule(info: ModuleInfo, origin?: string, members = ""): string {
    const { program } = this;
    const { isCommonJs, bindings } = this.analysis;
    let imports = "";
    const namespaces: string[] = [];
    for (const statement of program.body) {
      if (!("source" in statement) || !statement.source || !mayNamePackage(statement.source.value)) continue;
      const name = `${PREFIX}import${namespaces.length}`;
      imports += `import * as ${name} from ${this.slice(statement.source.start, statement.end)}\n`;
      namespaces.push(`[${JSON.stringify(statement.source.value)}, ${name}]`);
    }
    const readers = [...bindings.map(({ name, reader }) => reader ?? name), ...this.possibleSentinels()];
    const fromNode = `location: ${isCommonJs ? "__filename" : "import.meta.url"},
    resolve: (specifier) => ${isCommonJs ? "require" : "import.meta"}.resolve(specifier)`;
    return `${this.printBlock(program, `${SELF}();`)}
${this.guards.print(`${SELF}()`)}
${imports}var ${PREFIX}record;
function ${SELF}() { return ${PREFIX}record ??= ${PREFIX}register(); }
function ${TAG}(fn, site) { return ${Global.runtime}.tagOnMain(fn, typeof site === "number" ? ${SELF}().unit(site) : site); }
function ${DECLARE}(fn, index) { return ${SELF}().tag(fn, index); }
function ${PREFIX}register() {
  return ${Global.module}({
    ${origin === undefined ? fromNode : `...${origin}`},
    imports: () => [${namespaces}],
    readers: () => [${readers.map((expression) => `() => ${expression}`)}],
    info: () => ${pack(JSON.stringify(info))},
    ${members}
  });
}`;
  }
}

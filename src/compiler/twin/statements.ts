/** Breaks a function's statements into steps. */
import type { Node } from "oxc-parser";
import { Global } from "../../abi.ts";
import { globalAtRoot } from "../calls.ts";
import type { Analysis, Callable, Variable } from "../model.ts";
import { AT_LOOP, RT } from "../native-form.ts";
import { type AnyFunctionNode, childrenOf, isFunction, isLoop, type NodeOf, visitPattern } from "../syntax.ts";
import { at } from "../text.ts";
import type { Builder } from "./builder.ts";
import { Expressions } from "./expressions.ts";
import { Jumps } from "./jumps.ts";
import { NoTwin, type Point } from "./steps.ts";
import type { TwinPrinter } from "./twin-printer.ts";

/** A loop that only computes runs this many iterations between safepoints. */
const STRIP = 256;
const MAY_TAKE_LONG = new Set(["AwaitExpression", "NewExpression", "TaggedTemplateExpression", "SpreadElement"]);

type ForEach = NodeOf<"ForOfStatement" | "ForInStatement">;
/** Adds the steps of a loop's body, given the label that `break` goes to. */
type LoopBody = (exit: string) => void;

export class Statements {
  private readonly analysis: Analysis;
  private readonly unit: Callable;
  private readonly out: Builder;
  private readonly printer: TwinPrinter;
  private readonly expressions: Expressions;
  private readonly jumps: Jumps;

  constructor(analysis: Analysis, unit: Callable, out: Builder, printer: TwinPrinter) {
    this.analysis = analysis;
    this.unit = unit;
    this.out = out;
    this.printer = printer;
    this.expressions = new Expressions(analysis, unit, out, printer);
    this.jumps = new Jumps(out);
  }

  safepoint(test: string, { start }: Node): Point {
    return this.out.point(start, undefined, false, (suspend) => `if (${test}) ${suspend}`);
  }

  /** Makes the boxes and the function declarations of the scope that `node` opens. */
  enter(node: Node): void {
    const scope = this.analysis.scopes.get(node);
    if (scope === undefined) return;
    for (const variable of scope.variables.values()) {
      if (!variable.isBoxed) continue;
      this.out.assign(
        this.printer.storage(variable),
        `{ v: ${variable.needsInitialisationCheck ? `${RT}.UNINITIALISED` : "undefined"} }`,
      );
    }
    for (const callable of scope.hoisted.values())
      this.initialise(callable.node.id as Node, this.printer.create(callable));
  }

  initialise(pattern: Node, value: string, declares = true): void {
    const { out, printer, analysis } = this;
    if (pattern.type === "AssignmentPattern") {
      const given = out.keep(value);
      out.branch(`${given} === undefined`, () => out.assign(given, this.expressions.value(pattern.right)));
      this.initialise(pattern.left, given);
      return;
    }
    const target = printer.printTarget(pattern, declares);
    const defines: string[] = [];
    const noteDefinition = (id: Node): void => {
      const variable = analysis.variables.get(id);
      // A `var` may have a value already, and its own initialiser may read that.
      if (variable?.declaration === id && !variable.isBoxed && variable.kind !== "var")
        defines.push(printer.storage(variable));
    };
    visitPattern(pattern, noteDefinition, () => {});
    if (pattern.type === "Identifier" && declares && !analysis.variables.get(pattern)?.isBoxed)
      out.assign(target, value);
    else out.add({ kind: "run", text: `${target} = (${value})`, defines });
  }

  /** An async function's error reaches its caller by way of a promise, so pending microtasks run first. */
  rejectingLater(build: () => void): void {
    const { out } = this;
    const error = out.temporary();
    const body = out.collect(() => {
      build();
      out.exit("return");
    });
    out.add({ kind: "try", body, error, handler: [] });
    this.expressions.await("undefined", this.unit.node);
    out.exit(`throw ${error}`);
  }

  body(node: Node): void {
    if (node.type === "BlockStatement") this.statement(node);
    else this.return(node);
  }

  private statement(node: Node, names: string[] = []): void {
    this.out.withTemporaries(() => (isLoop(node) ? this.loop(node, names) : this.simpleStatement(node, names)));
  }

  private simpleStatement(node: Node, names: string[]): void {
    const { out, expressions, jumps } = this;
    switch (node.type) {
      case "BlockStatement":
        this.enter(node);
        for (const statement of node.body) this.statement(statement);
        break;
      case "ExpressionStatement":
        if (!node.directive) expressions.effect(node.expression);
        break;
      case "VariableDeclaration":
        for (const { id, init } of node.declarations) {
          if (init || node.kind !== "var") this.initialise(id, init ? expressions.value(init) : "undefined");
        }
        break;
      case "ClassDeclaration":
        this.initialise(node.id as Node, this.printer.print(node));
        break;
      case "IfStatement":
        out.branch(
          expressions.value(node.test),
          () => this.statement(node.consequent),
          () => node.alternate && this.statement(node.alternate),
        );
        break;
      case "ReturnStatement":
        this.return(node.argument);
        break;
      case "ThrowStatement":
        out.exit(`${at(node.start)}throw (${expressions.value(node.argument)})`);
        break;
      case "BreakStatement":
      case "ContinueStatement":
        jumps.jump(node.type === "BreakStatement" ? "break" : "continue", node.label?.name);
        break;
      case "LabeledStatement": {
        const all = [...names, node.label.name];
        const target = { names: all, takesPlainBreak: false, next: undefined };
        out.block((exit) => jumps.withTarget({ ...target, exit }, () => this.statement(node.body, all)));
        break;
      }
      case "SwitchStatement":
        this.switch(node);
        break;
      case "TryStatement":
        this.try(node);
        break;
      case "FunctionDeclaration":
        if (this.analysis.callables.get(node)?.isUnhoisted) this.initialise(node.id as Node, this.printer.print(node));
        break;
      case "EmptyStatement":
      case "DebuggerStatement":
        break;
      default:
        throw new NoTwin();
    }
  }

  private return(node: Node | null): void {
    const { expressions, jumps } = this;
    if (node === null) jumps.return("undefined");
    else if (!jumps.isInTailPosition) jumps.return(expressions.value(node));
    // An async function keeps its frame, in which it catches errors.
    else if ((this.unit.node as AnyFunctionNode).async) jumps.return(expressions.awaited(node));
    else expressions.returnFrom(node);
  }

  /** Nested blocks, one per case, so that leaving one falls into that case's statements. */
  private switch(node: NodeOf<"SwitchStatement">): void {
    const { out } = this;
    const value = this.expressions.stable(node.discriminant);
    this.enter(node);
    out.block((exit) => {
      const cases = node.cases.map(({ test }) => ({
        test: test ? this.printer.print(test) : undefined,
        label: out.label(),
      }));
      const fallback = cases.some(({ test }) => test === undefined) ? [] : [{ test: undefined, label: exit }];
      const build = (count: number): void => {
        if (count === 0) {
          out.add({ kind: "dispatch", value, cases: [...cases, ...fallback] });
          return;
        }
        out.block(() => build(count - 1), cases[count - 1].label);
        for (const statement of node.cases[count - 1].consequent) this.statement(statement);
      };
      this.jumps.withTarget({ names: [], takesPlainBreak: true, exit, next: undefined }, () => build(cases.length));
    });
  }

  private try({ block, handler, finalizer }: NodeOf<"TryStatement">): void {
    const { out, jumps } = this;
    const guarded = (): void => {
      if (handler === null) {
        this.statement(block);
        return;
      }
      const error = out.temporary();
      out.block((done) => {
        jumps.withCatch(error, () => {
          this.statement(block);
          out.leave(done);
        });
        this.enter(handler);
        if (handler.param) this.initialise(handler.param, error);
        this.statement(handler.body);
      });
    };
    if (finalizer === null) guarded();
    else jumps.withCleanup(guarded, () => this.masked(() => this.statement(finalizer)));
  }

  /** Cleanup must run to its end, so a cancellation is not thrown inside it. */
  private masked(build: () => void): void {
    this.out.run(`${RT}.running.masks++`);
    this.jumps.withCleanup(build, () => this.out.run(`${RT}.running.masks--`));
  }

  /** Whether an iteration is certainly short: no inner loop, and no call but to Math. */
  private onlyComputes(node: Node): boolean {
    if (isLoop(node) || MAY_TAKE_LONG.has(node.type)) return false;
    if (node.type === "CallExpression" && globalAtRoot(this.analysis, node.callee) !== "Math") return false;
    return isFunction(node) || childrenOf(node).every((child) => this.onlyComputes(child));
  }

  private isInnermost(node: Node): boolean {
    if (isLoop(node) || node.type === "AwaitExpression") return false;
    return isFunction(node) || childrenOf(node).every((child) => this.isInnermost(child));
  }

  /**
   * Adds the loop itself, with its safepoint. `parts` are what each iteration evaluates, and `test` comes before each.
   *
   * An innermost loop runs in strips, with the safepoint between them, and leaves a strip by one label only. With a
   * second way out, V8 boxes the loop's doubles on every iteration, in case either exit needs them.
   */
  private repeat(loop: Node, parts: (Node | null)[], iteration: LoopBody, test?: Node | null): void {
    const { out } = this;
    const present = parts.filter((part) => part !== null);
    out.block((exit) =>
      out.loop(() => {
        this.safepoint(AT_LOOP, loop).onResume = `${RT}.throwIfCancelled();`;
        if (!present.every((part) => this.isInnermost(part))) {
          if (test) out.leaveIf(this.fails(test), exit);
          iteration(exit);
          return;
        }
        const isCounted = present.every((part) => this.onlyComputes(part));
        const fuel = out.keep(isCounted ? `${STRIP}` : "1");
        out.block((strip) =>
          out.loop(() => {
            // In one test with the loop's own, the count adds no exit. Truncating it spares a check for overflow.
            const spend = `(${fuel} - 1) | 0`;
            if (test) out.leaveIf(`${isCounted ? `${fuel} === 0 || ` : ""}${this.fails(test)}`, strip);
            iteration(strip);
            if (isCounted && test) out.assign(fuel, spend);
            else if (isCounted) out.leaveIf(`(${fuel} = ${spend}) === 0`, strip);
            else {
              out.branch(AT_LOOP, () => {
                out.assign(fuel, "0");
                out.leave(strip);
              });
            }
          }),
        );
        // A comparison that has not run yet would deoptimise; a test for truth needs no feedback.
        out.leaveIf(fuel, exit);
      }),
    );
  }

  private fails(test: Node): string {
    return `!(${this.expressions.value(test)})`;
  }

  private loop(node: Node, names: string[]): void {
    const body: LoopBody = (exit) =>
      this.out.block((next) =>
        this.jumps.withTarget({ names, takesPlainBreak: true, exit, next }, () =>
          this.statement((node as ForEach).body),
        ),
      );
    this.enter(node);
    if (node.type === "ForOfStatement") this.forOf(node, body);
    else if (node.type === "ForInStatement") this.forIn(node, body);
    else this.conditionalLoop(node as NodeOf<"ForStatement">, body);
  }

  private conditionalLoop(node: NodeOf<"ForStatement" | "WhileStatement" | "DoWhileStatement">, body: LoopBody): void {
    const { out, expressions, printer } = this;
    const { init = null, update = null } = node.type === "ForStatement" ? node : {};
    if (init?.type === "VariableDeclaration") this.statement(init);
    else if (init) expressions.effect(init);
    const variables: Variable[] = [...(this.analysis.scopes.get(node)?.variables.values() ?? [])];
    const copyBoxes = (): void => {
      for (const variable of variables)
        if (variable.isBoxed) out.assign(printer.storage(variable), `{ v: ${printer.storage(variable)}.v }`);
    };
    const iteration: LoopBody = (exit) => {
      body(exit);
      if (node.type === "DoWhileStatement") out.leaveIf(this.fails(node.test), exit);
      copyBoxes();
      if (update) expressions.effect(update);
    };
    copyBoxes();
    this.repeat(node, [node.test, update, node.body], iteration, node.type === "DoWhileStatement" ? null : node.test);
  }

  private bindElement(node: ForEach, value: string): void {
    this.enter(node);
    const declares = node.left.type === "VariableDeclaration";
    this.initialise(
      node.left.type === "VariableDeclaration" ? node.left.declarations[0].id : node.left,
      value,
      declares,
    );
  }

  private forIn(node: ForEach, body: LoopBody): void {
    const { out } = this;
    const object = out.keep(`${RT}.toObject(${this.expressions.stable(node.right)})`);
    const keys = out.keep(`${RT}.keysOf(${object})`);
    const index = out.keep("0");
    this.repeat(node, [node.body], (exit) => {
      out.leaveIf(`${index} >= ${keys}.length`, exit);
      const key = out.keep(`${keys}[${index}++]`);
      // A property that was deleted meanwhile is not visited.
      out.branch(`${RT}.hasKey(${object}, ${key})`, () => {
        this.bindElement(node, key);
        body(exit);
      });
    });
  }

  /** The iterator is closed only if the loop is left from its body: not at its end, and not when `next` throws. */
  private forOf(node: NodeOf<"ForOfStatement">, body: LoopBody): void {
    const { out, jumps } = this;
    const source = this.expressions.stable(node.right);
    const shown = this.expressions.quote(node.right);
    const iterator = out.keep(
      `${at(node.right.start)}${RT}.${node.await ? "iterateAsync" : "iterate"}(${source}, ${shown})`,
    );
    const isOpen = out.keep("false");
    const element = node.await ? this.asyncElements(node, iterator, isOpen) : this.elements(source, iterator, isOpen);
    const iterate = (): void =>
      this.repeat(node, [node.await ? node : node.body], (exit) => {
        this.bindElement(node, element(exit));
        body(exit);
      });
    jumps.withCleanup(iterate, (isThrowing) =>
      out.branch(isOpen, () => {
        if (!node.await) {
          out.run(`${RT}.closeIterator(${iterator}, ${isThrowing})`);
          return;
        }
        const error = out.temporary();
        out.block((done) => {
          jumps.withCatch(error, () => {
            const closing = out.keep(`${RT}.closeAsync(${iterator})`);
            out.branch(`${closing} !== ${RT}.END`, () =>
              this.masked(() => out.run(`${RT}.checkResult(${this.expressions.await(closing, node)})`)),
            );
            out.leave(done);
          });
          out.branch(`!(${isThrowing})`, () => out.exit(`throw ${error}`));
        });
      }),
    );
  }

  /** @returns A builder for the steps that fetch one element, or leave the loop. Arrays are walked by index. */
  private elements(source: string, iterator: string, isOpen: string): (exit: string) => string {
    const { out } = this;
    const index = out.keep("0");
    const next = out.keep(`${iterator}?.next`);
    return (exit) => {
      const element = out.temporary();
      const byIndex = (): void => {
        out.leaveIf(`${index} >= (${source}).length`, exit);
        out.assign(element, `(${source})[${index}++]`);
      };
      out.branch(`${iterator} === null`, byIndex, () => {
        out.assign(isOpen, "false");
        out.assign(element, `${RT}.checkResult(${Global.call}(${next}, ${iterator}))`);
        out.leaveIf(`${element}.done`, exit);
        out.assign(element, `${element}.value`);
        out.assign(isOpen, "true");
      });
      return element;
    };
  }

  private asyncElements(node: Node, iterator: string, isOpen: string): (exit: string) => string {
    const { out, expressions } = this;
    return (exit) => {
      out.assign(isOpen, "false");
      const step = expressions.await(expressions.suspendable(`${RT}.stepAsync(${iterator})`, node), node);
      const element = out.keep(`${RT}.valueOfStep(${iterator}, ${step})`);
      out.leaveIf(`${element} === ${RT}.END`, exit);
      out.assign(isOpen, "true");
      return element;
    };
  }
}

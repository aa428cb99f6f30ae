/**
 * Rewrites a bundle so that a thread can be stopped before any access to the arena.
 *
 * Every access, plain or atomic, goes through `$memory`. Every function keeps its ordinary form and gets a generator
 * as its `$resumable` property, which is what another generator calls. Derived constructors, callbacks of built-ins
 * and most getters run in the ordinary form, and `$memory.rush` fails the run if one of them passes a switch point.
 */
import { parseSync } from "oxc-parser";
import { VIEWS } from "../engine/memory.js";

/** Calling these runs none of the bundle's code. */
const INERT = new Set(["Math", "Number", "Object", "$memory"]);

const HELPERS = `
let $isDeferring = false;
const $pair = (ordinary, resumable) => Object.defineProperty(ordinary, "$resumable", { value: resumable });
function* $construct(Class, args) {
  if (!Object.hasOwn(Class, "$resumable")) return new Class(...args);
  $isDeferring = true;
  const instance = new Class(...args);
  yield* Class.$resumable.apply(instance, args);
  return instance;
}`;

function childrenOf(node) {
  const children = [];
  for (const key in node) {
    if (node[key]?.type) children.push(node[key]);
    else if (Array.isArray(node[key])) children.push(...node[key].filter(Boolean));
  }
  return children.sort((a, b) => a.start - b.start || b.end - a.end);
}

/** Not counting functions that have a `this` of their own. */
function contains(node, type) {
  const isInside = (child) => !child.type.startsWith("Function") && (child.type === type || contains(child, type));
  return childrenOf(node).some(isInside);
}

/** Whether an earlier `?.` of the same chain may have skipped it. */
function isOptional(node) {
  const inner = node.object ?? node.callee;
  return node.optional === true || (inner !== undefined && isOptional(inner));
}

/** @returns Its index in VIEWS, or -1 if it is no element of the arena. */
function viewOf(node) {
  return node.type === "MemberExpression" && node.computed
    ? VIEWS.findIndex((view) => node.object.name === `$${view}`)
    : -1;
}

function descendantsOf(root) {
  const nodes = [root];
  for (const node of nodes) nodes.push(...childrenOf(node));
  return nodes;
}

function isArenaAccessor(member) {
  return (member.kind === "get" || member.kind === "set") && descendantsOf(member).some((node) => viewOf(node) >= 0);
}

/** Prints one form of one function's body. */
class Printer {
  /** Temporaries are used as a stack. */
  depth = 0;
  deepest = 0;
  hasYielded = false;

  /** `unit` has the bundle's `source`, and the names of its `accessors` that use the arena. */
  constructor(unit, isResumable) {
    this.unit = unit;
    this.source = unit.source;
    this.isResumable = isResumable;
  }

  print(node) {
    return this[node.type]?.(node) ?? this.copy(node);
  }

  copy(node) {
    let text = "";
    let position = node.start;
    for (const child of childrenOf(node)) {
      if (child.start < position) continue;
      text += this.source.slice(position, child.start) + this.print(child);
      position = child.end;
    }
    return text + this.source.slice(position, node.end);
  }

  /** For what lies outside any body, and so has nowhere to declare temporaries. */
  ordinary(node) {
    const printer = new Printer(this.unit, false);
    const text = printer.print(node);
    return node.type === "AssignmentPattern" && printer.deepest > 0
      ? `${printer.print(node.left)} = (() => { ${printer.declarations()} return ${printer.print(node.right)}; })()`
      : text;
  }

  withTemporaries(count, use) {
    const names = Array.from({ length: count }, () => `$t${this.depth++}`);
    this.deepest = Math.max(this.deepest, this.depth);
    const text = use(...names);
    this.depth -= count;
    return `(${text})`;
  }

  declarations() {
    return this.deepest === 0 ? "" : `var ${Array.from({ length: this.deepest }, (_, i) => `$t${i}`)};`;
  }

  yielding(text) {
    this.hasYielded = true;
    return text;
  }

  pause(view, index) {
    if (!this.isResumable) return `$memory.rush(${view}, ${index})`;
    return this.yielding(`$memory.mustStop(${view}, ${index}) && (yield)`);
  }

  /**
   * For an element of the arena, or an accessor that uses one. `use` gets the text that reads it, a function for the
   * text that writes it, and a temporary.
   * @returns Undefined for any other node.
   */
  place(node, use) {
    const view = viewOf(node);
    if (view >= 0) {
      return this.withTemporaries(2, (at, spare) => {
        const read = `(${this.pause(view, at)}, $memory.read(${view}, ${at}))`;
        const write = (value) => `(${this.pause(view, at)}, $memory.write(${view}, ${at}, ${value}))`;
        return `${at} = ${this.print(node.property)}, ${use(read, write, spare)}`;
      });
    }
    const name = node.property?.name;
    if (!this.isResumable || node.computed || !this.unit.accessors.has(name) || isOptional(node)) return undefined;
    return this.withTemporaries(2, (owner, spare) => {
      const read = `(${owner}.$get_${name} ? yield* ${owner}.$get_${name}() : ${owner}.${name})`;
      const write = (value) =>
        `(${owner}.$set_${name} ? yield* ${owner}.$set_${name}(${value}) : ${owner}.${name} = ${value}, ${value})`;
      return this.yielding(`${owner} = ${this.print(node.object)}, ${use(read, write, spare)}`);
    });
  }

  MemberExpression(node) {
    return isOptional(node) ? this.print(node.object) + this.selector(node) : this.place(node, (read) => read);
  }

  selector(member) {
    const key = this.print(member.property);
    if (member.computed) return isOptional(member) ? `?.[${key}]` : `[${key}]`;
    return isOptional(member) ? `?.${key}` : `.${key}`;
  }

  /** `+=` and its kin are a read and a write, with a switch point between them. */
  AssignmentExpression({ left, operator, right }) {
    return this.place(left, (read, write, value) => {
      const old = operator === "=" ? "" : read + operator.slice(0, -1);
      return `${value} = ${old} (${this.print(right)}), ${write(value)}`;
    });
  }

  UpdateExpression({ argument, operator, prefix }) {
    return this.place(argument, (read, write, value) => {
      const undo = prefix ? "" : `${operator === "++" ? "-" : "+"} 1`;
      return `${value} = ${read} ${operator[0]} 1, ${write(value)} ${undo}`;
    });
  }

  /** Evaluates the arguments once, and gives `use` the list that names them. */
  withArguments(args, use) {
    return this.withTemporaries(args.length, (...names) => {
      const isSpread = (i) => args[i].type === "SpreadElement";
      const values = args.map((arg, i) => `${names[i]} = ${isSpread(i) ? `[${this.print(arg)}]` : this.print(arg)}`);
      return [...values, use(names.map((name, i) => (isSpread(i) ? `...${name}` : name)))].join(", ");
    });
  }

  atomic({ callee, arguments: [, ...args] }) {
    return this.withTemporaries(1, (result) =>
      this.withArguments(args, (list) => {
        const blocking = this.isResumable ? "$memory.isBlocked && (yield)" : "$memory.forbidBlocking()";
        return `${this.pause(0, list[0])}, ${result} = $memory.${callee.property.name}(${list}), ${blocking}, ${result}`;
      }),
    );
  }

  CallExpression(node) {
    const { callee } = node;
    if (callee.object?.name === "Atomics") return this.atomic(node);
    if (!this.isResumable || INERT.has(callee.object?.name)) return undefined;
    const isCall = callee.property?.name === "call" && !callee.computed;
    const isMethod = callee.type === "MemberExpression" && !isCall;
    return this.withTemporaries(isMethod ? 2 : 1, (fn, receiver) => {
      const lookup = isMethod
        ? `${receiver} = ${this.print(callee.object)}, ${fn} = ${receiver}${this.selector(callee)}`
        : `${fn} = ${this.print(isCall ? callee.object : callee)}`;
      const call = this.withArguments(node.arguments, (list) => {
        const rest = isMethod ? `.call(${[receiver, ...list]})` : `${isCall ? ".call" : ""}(${list})`;
        // A resumable form that is called as a member would get its function as `this`.
        const resume = isMethod || isCall ? `${fn}.$resumable${rest}` : `(0, ${fn}.$resumable)${rest}`;
        return this.yielding(`${fn}.$resumable === undefined ? ${fn}${rest} : yield* ${resume}`);
      });
      return `${lookup}, ${isOptional(node) ? `${fn} == null ? undefined : ` : ""}${call}`;
    });
  }

  NewExpression(node) {
    if (!this.isResumable) return undefined;
    return this.yielding(
      `(yield* $construct(${this.print(node.callee)}, [${node.arguments.map((arg) => this.print(arg))}]))`,
    );
  }

  /** @returns Its parameters and body, and whether they can stop. */
  form(fn, isResumable, prologue = "") {
    const printer = new Printer(this.unit, isResumable);
    const body = fn.expression ? `return ${printer.print(fn.body)};` : printer.print(fn.body).slice(1, -1);
    const parameters = `(${fn.params.map((parameter) => this.ordinary(parameter))})`;
    return { parameters, body: `{${printer.declarations()}${prologue}${body}}`, canStop: printer.hasYielded };
  }

  ordinaryForm(fn, prologue) {
    const { parameters, body } = this.form(fn, false, prologue);
    return fn.type === "ArrowFunctionExpression" ? `${parameters} => ${body}` : parameters + body;
  }

  /** @returns Undefined if it can have none, or needs none. */
  resumableForm(fn, name = fn.id?.name ?? "") {
    if (fn.async || fn.generator || contains(fn, "Super")) return undefined;
    const { parameters, body, canStop } = this.form(fn, true);
    return canStop ? `function* ${name}$${parameters}${body}` : undefined;
  }

  keyword(fn) {
    return `${fn.async ? "async " : ""}function${fn.generator ? "*" : ""} ${fn.id?.name ?? ""}`;
  }

  FunctionDeclaration(fn) {
    const resumable = this.resumableForm(fn);
    return `${this.keyword(fn)}${this.ordinaryForm(fn)}${resumable ? `$pair(${fn.id.name}, ${resumable});` : ""}`;
  }

  FunctionExpression(fn) {
    const [ordinary, resumable] = [this.keyword(fn) + this.ordinaryForm(fn), this.resumableForm(fn)];
    return resumable ? `$pair(${ordinary}, ${resumable})` : ordinary;
  }

  ArrowFunctionExpression(fn) {
    const [ordinary, resumable] = [(fn.async ? "async " : "") + this.ordinaryForm(fn), this.resumableForm(fn)];
    if (resumable === undefined) return ordinary;
    return `$pair(${ordinary}, ${contains(fn, "ThisExpression") ? `(${resumable}).bind(this)` : resumable})`;
  }

  /** The modifiers and the key. */
  head(member) {
    return this.source.slice(member.start, member.value.start);
  }

  Property(property) {
    if (property.kind !== "init") return this.head(property) + this.ordinaryForm(property.value);
    if (!property.method) return undefined;
    const key = this.print(property.key);
    return `${property.computed ? `[${key}]` : key}: ${this.print(property.value)}`;
  }

  PropertyDefinition(field) {
    return new Printer(this.unit, false).copy(field);
  }

  /** `$construct` makes an instance with its constructor cut short, and then runs the constructor's resumable form. */
  MethodDefinition(method) {
    const { kind, key, computed, value } = method;
    if (isArenaAccessor(method)) {
      const { parameters, body } = this.form(value, true);
      return `${this.head(method)}${this.ordinaryForm(value)} *$${kind}_${key.name}${parameters}${body}`;
    }
    const isConstructor = kind === "constructor";
    const canHaveOne = isConstructor || (kind === "method" && key.type !== "PrivateIdentifier");
    const resumable = canHaveOne ? this.resumableForm(value, key.name) : undefined;
    if (resumable === undefined) return this.head(method) + this.ordinaryForm(value);
    const prologue = isConstructor ? "if ($isDeferring) { $isDeferring = false; return; }" : "";
    const selector = computed || key.type === "Literal" ? `[${this.ordinary(key)}]` : `.${key.name}`;
    const ordinary = isConstructor ? "this" : `this${method.static ? "" : ".prototype"}${selector}`;
    return `${this.head(method)}${this.ordinaryForm(value, prologue)} static { $pair(${ordinary}, ${resumable}); }`;
  }
}

function namesIn(pattern) {
  if (pattern.type === "Identifier") return [pattern.name];
  return (pattern.type === "Property" ? [pattern.value] : childrenOf(pattern)).flatMap(namesIn);
}

/** @returns A function body that runs the bundle, and returns a way to read and to set its top-level variables. */
export function makeResumable(code) {
  const { program, errors } = parseSync("bundle.cjs", code);
  if (errors.length > 0) throw new SyntaxError(errors[0].message);
  const classes = program.body.map((statement) => statement.declarations?.[0].init ?? statement);
  const members = classes.flatMap(({ type, body }) => (type.startsWith("Class") ? body.body : []));
  const accessors = new Set(members.filter(isArenaAccessor).map(({ key }) => key.name));
  const printer = new Printer({ source: code, accessors }, false);
  const body = printer.print(program);
  const variables = program.body
    .filter((statement) => statement.type === "VariableDeclaration")
    .flatMap(({ kind, declarations }) => declarations.flatMap(({ id }) => namesIn(id).map((name) => ({ kind, name }))));
  const assignments = variables.map(({ kind, name }, i) => (kind === "const" ? "" : `${name} = $values[${i}];`));
  return `"use strict"; ${HELPERS} ${printer.declarations()}\n${body}
    return { get: () => [${variables.map(({ name }) => name)}], set($values) { ${assignments.join("")} } };`;
}

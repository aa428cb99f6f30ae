/** What analysis learns about a module. */
import type { Class, Node } from "oxc-parser";
import type { ReadPaths } from "../abi.ts";
import type { AnyFunctionNode } from "./syntax.ts";

/** `self` is a function's or class's own name, seen from inside it. */
export type VariableKind = "var" | "let" | "const" | "parameter" | "function" | "import" | "self" | "this";

export class Variable {
  readonly name: string;
  readonly kind: VariableKind;
  readonly scope: Scope;
  readonly declaration: Node;
  /** The source position from which it has its value. */
  readyAt: number;
  /** What its declaration evaluates, which it gets whole or takes a part of. */
  initialiser: Node | undefined;
  isWholeInitialiser = false;
  declaredClass: Class | undefined;
  /** Expressions that follow its name in the text, but run before it has a value. */
  readonly precededBy: Node[] = [];
  /** For an import: the specifier, and then the export's name unless it is a namespace. */
  source: string[] | undefined;
  isAssigned = false;
  /** No function does anything with it but call it. */
  isOnlyCalled = true;
  /** Assigned at a time when a closure could see the change. */
  changesUnderClosures = false;
  /** A function declaration in a block of sloppy code assigns to it, which twins do not do. */
  isSetFromBlock = false;
  /** Closures share it through a `{ v }` box. Otherwise each keeps its value. */
  isBoxed = false;
  /** A closure may run before the declaration has. */
  needsInitialisationCheck = false;

  constructor(name: string, kind: VariableKind, scope: Scope, declaration: Node) {
    this.name = name;
    this.kind = kind;
    this.scope = scope;
    this.declaration = declaration;
    this.readyAt = declaration.end;
  }

  get isModuleLevel(): boolean {
    return this.scope.parent === undefined && this.kind !== "this";
  }

  get isLexical(): boolean {
    return this.kind === "let" || this.kind === "const" || this.kind === "parameter";
  }

  /** The expression whose value it starts with. */
  get value(): Node | undefined {
    return this.isWholeInitialiser ? this.initialiser : undefined;
  }

  /** For a write that no assignment in the text shows. */
  noteHiddenWrite(): void {
    this.isAssigned = this.changesUnderClosures = true;
  }

  get isConstant(): boolean {
    return this.kind === "const" || this.kind === "import" || this.kind === "self";
  }
}

export class Scope {
  readonly node: Node;
  readonly parent: Scope | undefined;
  /** Undefined at the top level of the module. */
  readonly owner: Callable | undefined;
  readonly holdsVars: boolean;
  readonly variables: Map<string, Variable> = new Map();
  /** Function declarations, which exist from the start of the scope. The last of each name wins. */
  readonly hoisted: Map<string, Callable> = new Map();

  constructor(node: Node, parent: Scope | undefined, owner: Callable | undefined, holdsVars: boolean) {
    this.node = node;
    this.parent = parent;
    this.owner = owner;
    this.holdsVars = holdsVars;
  }

  get varScope(): Scope {
    return this.holdsVars ? this : (this.parent as Scope).varScope;
  }

  lookUp(name: string): Variable | undefined {
    return this.variables.get(name) ?? this.parent?.lookUp(name);
  }
}

/** A function or a class. */
export class Callable {
  readonly node: AnyFunctionNode | Class;
  readonly parent: Callable | undefined;
  readonly index: number;
  /** Its `name` property. Undefined for an accessor, a constructor or a computed member of a class: those get no tag. */
  name: string | undefined;
  /** It stands under a computed key of an object literal. So `name` is only a label, and each value has its own. */
  isNamedByKey = false;
  isMethod = false;
  isStrict = false;
  /** It is evaluated at most once. */
  isTopLevel = false;
  hoistedIn: Scope | undefined;
  /** A function declaration that is made where it stands. */
  isUnhoisted = false;
  /** An anonymous class gets a hidden one, if its functions use its `#private` members or `super`. */
  self: Variable | undefined;
  thisVariable: Variable | undefined;
  usesThis = false;
  usesArguments = false;
  /** Why its text makes no sense away from where it stands. */
  anchor: string | undefined;
  /** Why it cannot be rebuilt on another thread, though it can be evaluated there afresh. */
  obstacle: string | undefined;
  /** It does something that a twin would get wrong. */
  runsNatively = false;
  hasLoop = false;
  /** For a class. Each starts with `#`. */
  readonly privateNames: Set<string> = new Set();
  readonly calls: Node[] = [];
  readonly nested: Callable[] = [];
  readonly captures: Set<Variable> = new Set();
  /** For each capture, all that is read from it. Null if it is used in some other way too. */
  readonly paths: Map<Variable, ReadPaths | null> = new Map();
  readonly bindings: Set<number> = new Set();

  constructor(node: AnyFunctionNode | Class, parent: Callable | undefined, index: number) {
    this.node = node;
    this.parent = parent;
    this.index = index;
  }

  /** Ties it, and the functions around it, to their place inside `home`. */
  anchorWithin(home: Callable | undefined, reason: string): void {
    if (this === home) return;
    this.anchor ??= reason;
    this.parent?.anchorWithin(home, reason);
  }

  isWithin(other: Callable): boolean {
    return this === other || (this.parent?.isWithin(other) ?? false);
  }

  /** It is neither a class nor a generator. */
  get isPlain(): boolean {
    return "generator" in this.node && !this.node.generator;
  }

  get isSingleton(): boolean {
    return this.isTopLevel && this.captures.size === 0 && !this.isNamedByKey;
  }
}

/** A module-level value that functions read: a variable, or one member of a namespace. */
export interface Binding {
  name: string;
  /** The expression that reads it, if that is not its name. */
  reader?: string;
  position: number;
  variable: Variable | undefined;
}

export interface Reference {
  node: Node;
  name: string;
  scope: Scope;
  isWrite: boolean;
  isCallee?: boolean;
  /** `b` and `c`, if it is the `a` of a plain read of `a.b.c`. */
  path?: string[];
  /** For a `#name` or `super`: the class that gives it its meaning, which `name` should find. */
  home?: Callable;
  /** `node.name`, if that is all that is read. */
  member?: { node: Node; isCallee: boolean };
}

export interface Analysis {
  source: string;
  isCommonJs: boolean;
  /** Sloppy code uses `with` or direct `eval`, so a name may not mean what it seems to. */
  hasDynamicScope: boolean;
  /** It reads `RegExp.$1` or the like, which belong to the thread. */
  readsLastMatch: boolean;
  callables: Map<Node, Callable>;
  /** By the node that opens each. */
  scopes: Map<Node, Scope>;
  /** For each identifier or `this` that declares or names a variable. */
  variables: Map<Node, Variable>;
  /** For each `#name` and `super` that can be used away from its class: the variable that holds the class. */
  homes: Map<Node, Variable>;
  /** For each such `super`: the `this` that it implies, and whether it is in a static member. */
  supers: Map<Node, { receiver: Node; isStatic: boolean }>;
  /** Calls of `Promise.race` and `Promise.any`, or of something that is spelt so. */
  races: Node[];
  /** The `x` of each `x.recv()` in a race, with the words for that call. */
  racedReceivers: Map<Node, string>;
  /** Identifiers that name no variable of the module. */
  globals: Set<Node>;
  globalNames: Set<string>;
  bindings: Binding[];
  /** For each node inside a function that reads or writes a binding, and for each static `#private` field that is one. */
  bindingAt: Map<Node, number>;
  /** Identifiers that an assignment writes to, as opposed to a declaration. */
  assignmentTargets: Set<Node>;
  /** The expressions of the expression statements outside all functions. */
  topLevelEffects: Node[];
}

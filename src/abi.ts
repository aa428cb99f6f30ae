/** The contract between compiled code and the runtime. Both sides import it, and nothing else of each other. */

/** Every name that the compiler introduces starts with this. */
export const PREFIX = "$g$";

/** Read-only globals. V8 folds these into optimised code, also inside closures. */
export const Global = {
  /** Registers a compiled module. */
  module: `${PREFIX}module`,
  runtime: `${PREFIX}rt`,
  /** A one-element view of this thread's preemption flag. */
  flag: `${PREFIX}flag`,
  /** Returned by a twin in place of a value: "save your frame and return this too". */
  suspended: `${PREFIX}S`,
  /** The key under which a function carries its twin. */
  twinKey: `${PREFIX}T`,
  /** The key that marks a snapshot. */
  readOnlyKey: `${PREFIX}R`,
  /** Its `isOn` is set while an instance with `#private` members is made without running user code. */
  blankMode: `${PREFIX}blank`,
  /** `call(f, self, ...args)`, without reading a property of `f`. */
  call: `${PREFIX}call`,
} as const;

/** What the caller of a twin does with the result. */
export const enum Use {
  Value = 0,
  Awaited = 1,
  Discarded = 2,
}

/** A frame is an array: these fields, then the live locals. */
export const enum FrameField {
  Caller = 0,
  Code = 1,
  Point = 2,
  Locals = 3,
}

/** A module-level variable that some function reads. */
export interface BindingInfo {
  name: string;
  line: number;
  /** For an import: its specifier, then the path from the namespace to the value. */
  source?: string[];
  /** Functions use it only as `name(…)`. */
  isOnlyCalled: boolean;
  /** In a "use per-thread" module: it is that module's own, so each thread has one. */
  isPerThread?: boolean;
}

/** Each key that is read from a value, with what is read from that in turn, or null if all of it may be used. */
export type ReadPaths = [string, ReadPaths | null][];

/** The goroutine form of one function or class. */
export interface UnitInfo {
  name: string;
  line: number;
  /** Evaluates to a `UnitFactory`. Empty if the function cannot leave its class or enclosing function. */
  text: string;
  mappings: string;
  /** What the mappings lead to, relative to the module, if another tool has generated that. */
  sources?: string[];
  /** For each point at which its twin can be suspended, in order: a line and a column, both counted from 1. */
  points?: number[];
  /** For each point, the names of the locals in its frame, joined by commas. A value of the compiler's own has none. */
  locals?: string[];
  /** Why the function cannot cross by itself. */
  problem?: string;
  /** The local variables it closes over. A boxed one is reached through a `{ v }` cell. */
  captures: { name: string; boxed: boolean; paths: ReadPaths | null }[];
  /** Indexes of the bindings it reads, its nested functions' included. */
  bindings: number[];
  /** Those of them that only closures passed to `go.main` use, and those that are themselves only passed to it. */
  usedOnMain?: number[];
  calledOnMain?: number[];
  /** Indexes of the units nested in it, at any depth. */
  nested: number[];
  isClass: boolean;
  isAsync?: true;
  /** Its `name` comes from a computed key, and so crosses with it. */
  isNamedByKey?: true;
  /** For a class: the methods and accessors whose keys are written out, and whether each is static. */
  methods: [string, boolean][];
  /** It has an `extends` clause. */
  isDerived: boolean;
  /** Its own code can get hold of it as a value. */
  exposesItself: boolean;
  usesThis: boolean;
  /** All that it does is done when a call returns: it is not async, and gives no value. */
  returnsNothing?: true;
  /** Its module reads `RegExp.$1` or the like. */
  readsLastMatch?: true;
}

export interface ModuleInfo {
  bindings: BindingInfo[];
  units: UnitInfo[];
  /** For a "use per-thread" module: its top-level code, as one more unit. */
  body?: { unit: number; isAsync: boolean };
}

/** Globals that keep no per-thread state and schedule no callbacks, so using them leaves a goroutine mobile. */
export const STATELESS_GLOBALS: readonly string[] = `undefined NaN Infinity Object Function Array Number Boolean String
  Symbol BigInt Math JSON Date RegExp Map Set WeakMap WeakSet WeakRef Reflect Proxy Intl Atomics Iterator ArrayBuffer
  SharedArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
  Float16Array Float32Array Float64Array BigInt64Array BigUint64Array Error AggregateError EvalError RangeError
  ReferenceError SyntaxError TypeError URIError parseInt parseFloat isNaN isFinite encodeURI decodeURI
  encodeURIComponent decodeURIComponent structuredClone atob btoa Buffer URL URLSearchParams TextEncoder TextDecoder
  DOMException console performance`.split(/\s+/);

/** The names of the built-in methods that change their receiver. */
export const MUTATING_METHOD: RegExp =
  /^(push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|add|delete|clear|resize|transfer(ToFixedLength)?|getOrInsert(Computed)?|set([A-Z]\w*)?|write\w*|(ascii|base64(url)?|latin1|hex|ucs2|utf8)Write|swap\d+)$/;

/** The built-in functions that change their first argument. */
export const MUTATING_FUNCTIONS: readonly string[] = Object.entries({
  Object: "assign defineProperty defineProperties setPrototypeOf",
  Reflect: "set defineProperty deleteProperty setPrototypeOf",
  Atomics: "add sub and or xor store exchange compareExchange",
}).flatMap(([holder, names]) => names.split(" ").map((name) => `${holder}.${name}`));

/** Array methods that take a callback and have a twin in the runtime. */
export const ITERATION_METHODS = ["forEach", "map", "filter", "reduce", "some", "every", "find", "findIndex"] as const;

/** Completes "`ch.recv()` in Promise.race() …". Both the compiler and the runtime say it. */
export const RACED_RECEIVE: string =
  "keeps waiting after it has lost the race, and then swallows the next message. " +
  "Use select({ message: channel, timeout: after(ms) }), which withdraws the cases that lose.";

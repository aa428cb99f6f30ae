/** What an object is made of, and whether a copy of those parts would behave like it. */
import { types } from "node:util";
import type { UnitInfo } from "../abi.ts";
import { type AnyFunction, type Code, linker, Tag } from "./code.ts";
import { isFamilyTest } from "./families.ts";
import { privateLayoutOf } from "./private-state.ts";
import { Refusal } from "./refusal.ts";
import { READ_ONLY } from "./snapshots.ts";
import { Integrity } from "./wire.ts";

/** What the language puts on functions. */
const STANDARD_MEMBERS = new Set<PropertyKey>(["length", "name", "prototype", "arguments", "caller"]);

export function isEnumerable(value: object, key: PropertyKey): boolean {
  return Object.prototype.propertyIsEnumerable.call(value, key);
}

/** Neither a method nor an accessor. */
export function isData(value: object, key: string): boolean {
  const field = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
  return "value" in field && typeof field.value !== "function";
}

export function isReadable(value: object, key: string): boolean {
  try {
    Reflect.get(value, key);
    return true;
  } catch {
    return false;
  }
}

/** Whether `keys`, its enumerable string keys, are all that there is to it: so it is for nearly every message. */
export function hasOnly(value: object, keys: string[]): boolean {
  return (
    Object.getOwnPropertyNames(value).length === keys.length &&
    symbolKeys(value).length === 0 &&
    Object.isExtensible(value)
  );
}

export function integrityOf(value: object): Integrity {
  if (Object.isExtensible(value)) return Integrity.Extensible;
  if (Object.isFrozen(value)) return Integrity.Frozen;
  return Object.isSealed(value) ? Integrity.Sealed : Integrity.Inextensible;
}

/** For a built-in prototype of another realm, such as a `vm` context: the same one here. */
export function inThisRealm(prototype: object): object {
  if (prototype instanceof Object) return prototype;
  const type = ownConstructor(prototype);
  const local: unknown = type && Reflect.get(globalThis, type.name);
  const isSame = typeof local === "function" && sourceOf(local) === sourceOf(type);
  return isSame ? local.prototype : prototype;
}

export function symbolKeys(value: object): symbol[] {
  const keys = Object.getOwnPropertySymbols(value);
  return keys.length === 0 ? keys : keys.filter((key) => key !== READ_ONLY);
}

export function ownKeys(value: object): PropertyKey[] {
  return [...Object.getOwnPropertyNames(value), ...symbolKeys(value)];
}

/** tsc and esbuild turn a module's exports into getters, which only read variables. */
function isLoweredModule(value: object): boolean {
  return Object.hasOwn(value, "__esModule") || Object.hasOwn(value, "default");
}

/** A snapshot would keep a getter's first answer for good. */
export function refuseAccessors(value: object, keys: PropertyKey[]): void {
  const key = keys.find((key) => !("value" in (Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor)));
  if (key === undefined || isLoweredModule(value)) return;
  throw new Refusal(
    value,
    `an object with a getter or setter of its own, \`${String(key)}\``,
    "Copy its current values with { ...object }, or declare the accessor in a class.",
  );
}

/** A function's `prototype` is not enumerable, but what was put on it must travel. */
export function prototypeOf(fn: object): object {
  return (fn as { prototype?: object }).prototype ?? {};
}

/** The class that `type` extends, if any. */
export function baseOf(type: object): unknown {
  const base = Object.getPrototypeOf(type);
  return base === Function.prototype ? null : base;
}

/** Nearly anything that is asked of a revoked Proxy throws. */
export function isRevoked(value: object): boolean {
  try {
    // The bundler would drop a call whose result is not used.
    return Array.isArray(value) === undefined;
  } catch {
    return true;
  }
}

export function isError(value: object): value is Error {
  return value instanceof Error || (!(value instanceof Object) && types.isNativeError(value));
}

/** A Map's keys and its values, or a Set's members and nothing. A subclass's own methods are not asked. */
export function entriesOf(collection: object): [unknown[], unknown[]] {
  if (types.isSet(collection)) return [[...Set.prototype.values.call(collection)], []];
  return [[...Map.prototype.keys.call(collection)], [...Map.prototype.values.call(collection)]];
}

export function ownConstructor(prototype: object): AnyFunction | undefined {
  const type: unknown = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
  return typeof type === "function" && type.prototype === prototype ? (type as AnyFunction) : undefined;
}

/** @returns Why copying its fields, and what `base` gives it, would not make a working instance. */
export function instanceRefusal(value: object, base: object): Refusal | undefined {
  const name = value.constructor?.name || "an anonymous class";
  for (let level = Object.getPrototypeOf(value); level !== base; level = Object.getPrototypeOf(level)) {
    const type = level === null ? undefined : ownConstructor(level);
    const info = type && Tag.codeOf(type)?.info;
    if (info !== undefined) continue;
    if (Symbol.toStringTag in value && "then" in value)
      return new Refusal(value, "a promise", "Await it first, or pass the Task that go() returned.");
    if (types.isGeneratorObject(value))
      return new Refusal(value, "a generator", "Send its values on a channel, or collect them in an array.");
    if (value instanceof AbortController) {
      const fix = "Pass its signal. To abort from a goroutine, use go.main() or task.cancel().";
      return new Refusal(value, "an AbortController", fix);
    }
    if (type === undefined) {
      return new Refusal(
        value,
        "an object that inherits from another object, not from a class",
        "Copy its data with { ...object }. If that other object is a function's prototype, set its `constructor`.",
      );
    }
    const relation = type === value.constructor ? "" : `, a subclass of ${type.name}`;
    return new Refusal(
      value,
      `an instance of ${name}${relation}, which gosched cannot see into`,
      "Pass only the plain data that is needed, create the object inside the goroutine, or give its class a codec with sendable().",
    );
  }
  return undefined;
}

/** The nearest class of an error that other threads can find, and that needs none of the `omitted` fields. */
export function errorClass(error: object, omitted: string[]): AnyFunction {
  const lacksPrivate = omitted.some((key) => key.startsWith("#"));
  for (let level = Object.getPrototypeOf(error); level !== null; level = Object.getPrototypeOf(level)) {
    const type = ownConstructor(inThisRealm(level));
    if (type === undefined || (lacksPrivate && privateLayoutOf(type))) continue;
    const info = Tag.codeOf(type)?.info;
    if (info ? !info.problem && !alterationOf(type) : linker.exportOf(type)) return type;
  }
  return Error as AnyFunction;
}

function sourceOf(fn: unknown): string {
  return Function.prototype.toString.call(fn);
}

/** Whether the member is the one that the text of `fn` declares under `key`. */
function isDeclared(fn: object, key: PropertyKey, member: unknown): boolean {
  if (typeof member !== "function" || !sourceOf(fn).includes(sourceOf(member))) return false;
  return (Tag.codeOf(member)?.info.name ?? key) === key;
}

/** Enumerable data travels with the function. The rest exists on another thread only if the source declares it. */
function addedMember(fn: object, holder: object): PropertyKey | undefined {
  return ownKeys(holder).find((key) => {
    if (holder === fn ? STANDARD_MEMBERS.has(key) || isTwinKey(key) : key === "constructor") return false;
    const { enumerable, value, get, set } = Object.getOwnPropertyDescriptor(holder, key) as PropertyDescriptor;
    if (isFamilyTest(value)) return false;
    if (enumerable) return typeof key === "symbol" || (get ?? set) !== undefined;
    const parts: unknown[] = (get ?? set) ? [get, set].filter(Boolean) : [value];
    return parts.some((part) => !isDeclared(fn, key, part));
  });
}

/** Two instances of the runtime can share a thread, each with its own key. */
function isTwinKey(key: PropertyKey): boolean {
  return typeof key === "symbol" && key.description === "gosched.twin";
}

function inheritsAsDeclared(fn: AnyFunction, { isDerived }: UnitInfo): boolean {
  const base = Object.getPrototypeOf(fn);
  // Async functions and generators have parents of their own, which are not functions.
  if (typeof base !== "function") return Symbol.toStringTag in fn;
  const parent = fn.prototype ? Object.getPrototypeOf(fn.prototype) : Object.prototype;
  if (base === Function.prototype) return parent === (isDerived ? null : Object.prototype);
  return isDerived && parent === base.prototype;
}

/**
 * Only the changes to a module-level function are tracked and published.
 * @returns What was done to any other after its definition, that rebuilding it from its text would undo.
 */
export function alterationOf(fn: AnyFunction): string | undefined {
  const code = Tag.codeOf(fn) as Code;
  if (code.instance === fn) return undefined;
  if (!inheritsAsDeclared(fn, code.info)) return "inherits through a prototype that was set by hand";
  const deleted = code.info.methods.find(([key, isStatic]) => !Object.hasOwn(isStatic ? fn : fn.prototype, key));
  if (deleted !== undefined) return `had \`${deleted[0]}\` deleted after its declaration`;
  const key = addedMember(fn, fn) ?? (fn.prototype ? addedMember(fn, fn.prototype) : undefined);
  return key === undefined ? undefined : `had \`${String(key)}\` replaced or defined after its declaration`;
}

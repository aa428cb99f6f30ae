/** Everything that compiled code calls, and the globals through which it finds it. */
import { Global, RACED_RECEIVE } from "../abi.ts";
import { GoError } from "../errors.ts";
import { entangle } from "../linker/contact.ts";
import { importFrom, requireFrom } from "../linker/dynamic-imports.ts";
import { referenceToErrorClass } from "../linker/error-classes.ts";
import { shadowGlobals } from "../linker/evaluate.ts";
import { exportOf, follow } from "../linker/packages.ts";
import { type CompiledModule, SourceModule } from "../linker/source-module.ts";
import { Unit } from "../linker/unit.ts";
import { arena, isInline, onMain } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";
import { type AnyFunction, type ClosureSite, MainTag, useLinker } from "../values/code.ts";
import { Handle } from "../values/handles.ts";
import { blankMode, declarePrivate, privateAccess } from "../values/private-state.ts";
import { checkWritable, READ_ONLY } from "../values/snapshots.ts";
import { awaitValue } from "./await.ts";
import { maskBody } from "./body-scope.ts";
import { enterFinally, enterTry, leaveFinally, throwIfCancelled } from "./cancellation.ts";
import { Disposals } from "./disposal.ts";
import { expose, touchGlobal, twinOfImported } from "./foreign.ts";
import { shielded, withoutHiddenKeys } from "./hidden-keys.ts";
import * as iteration from "./iteration.ts";
import { nameAfterKey, noteKey, toKey } from "./key-names.ts";
import { lent } from "./lending.ts";
import { guarded, markLikeSource } from "./mutators.ts";
import { ownContinuations } from "./owner.ts";
import { running, SUSPENDED, saveFrame } from "./running.ts";
import { pause, pauseLoop } from "./safepoint.ts";
import { noteSite } from "./sites.ts";
import { TWIN, tag, tagClosure, twinIn } from "./twins.ts";

const UNINITIALISED = Symbol("gosched.uninitialised");

function isBuiltInCollection(target: object): boolean {
  return ArrayBuffer.isView(target) || [Array, Map, Set, Date, ArrayBuffer].some((type) => target instanceof type);
}

const support = {
  ...iteration,
  awaitValue,
  checkWritable,
  declarePrivate,
  Disposals,
  entangle,
  enterFinally,
  enterTry,
  leaveFinally,
  maskBody,
  nameAfterKey,
  noteKey,
  noteSite,
  ownContinuations,
  running,
  expose,
  guarded,
  importFrom,
  lent,
  markLikeSource,
  pause,
  pauseLoop,
  privateAccess,
  requireFrom,
  saveFrame,
  shielded,
  withoutHiddenKeys,
  tag,
  tagClosure,
  throwIfCancelled,
  toKey,
  touchGlobal,
  twinIn,
  twinOfImported,
  UNINITIALISED,
  /** For the target of a logical assignment. */
  checkAtStore(target: object): object {
    return new Proxy(
      {},
      {
        get: (_, key) => Reflect.get(target, key),
        set: (_, key, value) => Reflect.set(checkWritable(target), key, value),
      },
    );
  },
  /** For the receiver of `push`, `set` and the like. A class of the project checks its own stores. */
  checkMutable<T extends object>(target: T): T {
    return isBuiltInCollection(target) ? checkWritable(target) : target;
  },
  /** For an argument that a function of Node would fill. A function of the project may just share its name. */
  checkBytes<T extends object>(target: T): T {
    return ArrayBuffer.isView(target) ? checkWritable(target) : target;
  },
  writable(target: { [READ_ONLY]?: unknown } | undefined): unknown {
    return target?.[READ_ONLY] === undefined ? target : checkWritable(target);
  },
  /** For a box that may be used before its declaration has run. */
  initialised(box: { v: unknown }, name: string): { v: unknown } {
    if (box.v === UNINITIALISED) throw new ReferenceError(`Cannot access '${name}' before initialization`);
    return box;
  },
  /** The target of an assignment to a constant. */
  constant(value: unknown): object {
    return {
      get v(): unknown {
        return value;
      },
      set v(_value: unknown) {
        throw new TypeError("Assignment to constant variable.");
      },
    };
  },
  argumentsOf(): IArguments {
    // biome-ignore lint/complexity/noArguments: a twin needs a real arguments object
    return arguments;
  },
  /** `super[key]`, in a method of `home`. From now on `shortcut` does it, for the first class that has asked. */
  superMember(shortcut: object, home: object, key: string, receiver: unknown): unknown {
    const parent = Object.getPrototypeOf(home);
    if (Object.getPrototypeOf(shortcut) === Object.prototype) Object.setPrototypeOf(shortcut, parent);
    return Reflect.get(parent, key, receiver);
  },
  /** A callee that was not read as a property of its receiver. What is no function stays as it is, for `?.()`. */
  boundTo(receiver: unknown, method: unknown): unknown {
    return typeof method === "function" ? (...args: unknown[]) => Reflect.apply(method, receiver, args) : method;
  },
  /** For the `x` of `Promise.race([x.recv()])`, where the compiler cannot tell what it is. */
  checkRaced(receiver: unknown, call: string): unknown {
    if (receiver instanceof Handle) throw new GoError("ERR_GO_UNSUPPORTED", `${call} ${RACED_RECEIVE}`);
    return receiver;
  },
  /** `packed` is the base64 of compressed text. */
  unpack(packed: string): string {
    return process.getBuiltinModule("node:zlib").brotliDecompressSync(Buffer.from(packed, "base64")).toString();
  },
  /** `tagClosure` for the main form. A package may bring that to another thread, where it is just a package too. */
  tagOnMain(fn: AnyFunction, site: ClosureSite): AnyFunction {
    if (onMain) new MainTag(fn, site);
    return fn;
  },
  notCallable(text: string): never {
    throw new TypeError(`${text} is not a function`);
  },
};

export function isSupportInstalled(): boolean {
  return isInline || Reflect.get(globalThis, Global.runtime) === support;
}

export function installSupport(): void {
  if (Global.runtime in globalThis && !isInline) return;
  const globals = {
    [Global.module]: (compiled: CompiledModule): SourceModule => new SourceModule(compiled),
    [Global.runtime]: support,
    [Global.flag]: new Int32Array(arena, 4 * (self + Thread.Flag), 1),
    [Global.suspended]: SUSPENDED,
    [Global.twinKey]: TWIN,
    [Global.readOnlyKey]: READ_ONLY,
    [Global.blankMode]: blankMode,
    [Global.call]: Function.prototype.call.bind(Function.prototype.call),
  };
  if (isInline) shadowGlobals(globals);
  else for (const [name, value] of Object.entries(globals)) Object.defineProperty(globalThis, name, { value });
}

useLinker({
  codeAt: Unit.at,
  exportOf,
  referenceToErrorClass,
  load(reference) {
    if (reference.isThreadLocal) entangle();
    return follow(reference.url, reference.path);
  },
});

/** What copying needs to know about functions. The linker supplies the rest. */
import type { UnitInfo } from "../abi.ts";
import { onMain } from "../memory/arena.ts";

export type AnyFunction = (...args: unknown[]) => unknown;

/** One function or class of the project's source. */
export interface Code {
  readonly info: UnitInfo;
  /** "name (file:line)". */
  readonly label: string;
  /** For a singleton: this thread's only copy, once it has one. */
  readonly instance: unknown;
  /** Whether it is in a "use per-thread" module. */
  readonly isPerThread?: boolean;
  /** Makes the code known to every thread. @returns Its id. */
  register(): number;
  /** Also brings up to date the module-level data that it reaches. */
  link(): number;
  /** The same, for a function that the receiver will only call. */
  linkCall(): number;
  instantiate(): AnyFunction;
  /** Boxed captures must already be boxes. */
  rebuild(captures: unknown[], base: unknown): AnyFunction;
}

/** A value that every thread finds for itself: a module URL, then a path of keys. */
export class PackageExport {
  readonly url: string;
  readonly path: string[];
  /** Whether using it ties a goroutine to its thread. */
  readonly isThreadLocal: boolean;

  constructor(url: string, path: string[], isThreadLocal: boolean) {
    this.url = url;
    this.path = path;
    this.isThreadLocal = isThreadLocal;
  }
}

export interface Linker {
  codeAt(id: number): Code;
  exportOf(value: object): PackageExport | undefined;
  /** For the first of `types` that the receiver knows, or else for `ancestor`. */
  referenceToErrorClass(types: AnyFunction[], ancestor: PackageExport): PackageExport;
  load(reference: PackageExport): unknown;
}

export let linker: Linker;

export function useLinker(chosen: Linker): void {
  linker = chosen;
}

/** Reads the current values of the locals that a closure uses. */
export type CaptureReader = (() => unknown[]) | null | undefined;

let nextCode: Code;
let nextCaptures: CaptureReader;

class Identity {
  constructor(target: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this is what lets a subclass put private fields on `target`
    return target;
  }
}

/**
 * The same for plain closures, which programs make by the million. They come in at most four shapes, so V8 stamps
 * them inline, in 6 ns. With classes and generators among them it would take 40.
 */
export class ClosureTag extends Identity {
  readonly #code: Code;
  readonly #captures: CaptureReader;

  constructor(fn: object, code: Code, captures: CaptureReader) {
    super(fn);
    this.#code = code;
    this.#captures = captures;
  }

  static codeOf(fn: object): Code | undefined {
    return #code in fn ? fn.#code : undefined;
  }

  static readerOf(fn: object): CaptureReader {
    return #captures in fn ? fn.#captures : undefined;
  }
}

/** The code of a closure with no captures; or one function that gives either its code or their values. */
export type ClosureSite = Code | ((wantsCode: boolean) => Code | unknown[]);

/** For main's plain closures, of which few ever cross. One field is the least that can be stamped. */
export class MainTag extends Identity {
  readonly #site: ClosureSite;

  constructor(fn: object, site: ClosureSite) {
    super(fn);
    this.#site = site;
  }

  static siteOf(fn: object): ClosureSite | undefined {
    return onMain && #site in fn ? fn.#site : undefined;
  }
}

/** Private fields are invisible to the program and far cheaper than a WeakMap. */
export class Tag extends Identity {
  readonly #code: Code = nextCode;
  readonly #captures: CaptureReader = nextCaptures;

  static attach(fn: object, code: Code, captures: CaptureReader): void {
    nextCode = code;
    nextCaptures = captures;
    new Tag(fn);
    nextCaptures = undefined;
  }

  static codeOf(fn: object): Code | undefined {
    const site = MainTag.siteOf(fn);
    if (site !== undefined) return typeof site === "function" ? (site(true) as Code) : site;
    return ClosureTag.codeOf(fn) ?? (#code in fn ? fn.#code : undefined);
  }

  /** `fn` must be tagged. */
  static capturesOf(fn: object): unknown[] {
    const site = MainTag.siteOf(fn);
    if (site !== undefined) return typeof site === "function" ? (site(false) as unknown[]) : [];
    const read = ClosureTag.readerOf(fn);
    return (read === undefined ? (fn as Tag).#captures : read)?.() ?? [];
  }
}

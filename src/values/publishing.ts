/** What copying needs to know about module-level data. The linker supplies it. */
import type { Code } from "./code.ts";
import type { Handle } from "./handles.ts";

/** A publication that holds an object, and the object's index there. */
export type Place = [Handle, number];

/** Finds a module-level constant, which crosses by reference. `message` is the same for all parts of one value. */
type ConstantLocator = (value: object, message: number) => Place | undefined;

export let locateConstant: ConstantLocator;

export function useConstantLocator(chosen: ConstantLocator): void {
  locateConstant = chosen;
}

/** Throws if the module at `url` would not be the same on another thread. */
export let checkExport: (url: string) => void;

export function useExportCheck(chosen: typeof checkExport): void {
  checkExport = chosen;
}

/** For module-level data, which is copied once and must stay true to its original. */
export interface Publishing {
  /** Where this object has already been published. */
  locate(value: object): Place | undefined;
  /** Filled in by the encoder. After a refusal, the objects that lead to the refused one. */
  objects: object[];
  codes: Set<Code>;
  /** The URLs of the packages and built-in modules that it refers to. */
  modules: Set<string>;
  isThreadLocal: boolean;
}

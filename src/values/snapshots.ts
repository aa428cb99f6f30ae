/**
 * Copies that must not change, because the original would not see it. They carry a mark that compiled stores check;
 * freezing would slow reads and miss Maps and typed arrays.
 */
import { GoError } from "../errors.ts";
import type { Code } from "./code.ts";

export const READ_ONLY: unique symbol = Symbol("gosched.readOnly");

function override(target: object, name: string, method: (...args: unknown[]) => unknown): void {
  Object.defineProperty(target, name, { value: method, writable: true, configurable: true });
}

/** A view of a snapshot's bytes is part of the snapshot. */
function markViewsMadeBy(view: ArrayBufferView, name: string, variable: string): void {
  const make: (...args: unknown[]) => object = Reflect.get(view, name);
  override(view, name, (...args) => {
    const part = make.apply(view, args);
    markReadOnly(part, variable);
    return part;
  });
}

/** `variable` says where the original lives, for the error. */
export function markReadOnly(target: object, variable: string): void {
  Object.defineProperty(target, READ_ONLY, { value: variable, configurable: true });
  if (ArrayBuffer.isView(target) && "subarray" in target) {
    markViewsMadeBy(target, "subarray", variable);
    if (Buffer.isBuffer(target)) markViewsMadeBy(target, "slice", variable);
  } else if (target instanceof URL) {
    markReadOnly(target.searchParams, variable);
  } else if (target instanceof URLSearchParams) {
    for (const name of ["append", "delete", "set", "sort"]) {
      override(target, name, () => {
        throw writeToSnapshot(variable);
      });
    }
  }
}

export function writeToSnapshot(variable: string): GoError {
  const forModules = variable.startsWith("the module-level")
    ? ' For a cache or a lazily made value, use perThread() or "use per-thread"; to change the real one, use go.main().'
    : "";
  return new GoError(
    "ERR_GO_CAPTURE",
    `A goroutine tried to change ${variable}. It has only a read-only copy, so the change would be lost. ` +
      `Return the new value or send it on a channel; to share numbers, use a shared() array.${forModules}`,
  );
}

/** Called when a store finds the mark, which may only be inherited. */
export function checkWritable<T extends object>(target: T): T {
  if (Object.hasOwn(target, READ_ONLY)) throw writeToSnapshot(Reflect.get(target, READ_ONLY) as string);
  return target;
}

export function captureLabel(code: Code, index: number): string {
  return `\`${code.info.captures[index].name}\`, captured by ${code.label}`;
}

/** Stands in for the `{ v }` box of a captured variable. */
export class SnapshotBox {
  value: unknown;
  private readonly code: Code;
  private readonly index: number;

  constructor(code: Code, index: number, value: unknown) {
    this.value = value;
    this.code = code;
    this.index = index;
  }

  get v(): unknown {
    return this.value;
  }

  set v(_value: unknown) {
    throw writeToSnapshot(captureLabel(this.code, this.index));
  }
}

/** A closure that only reads `req.body.n` crosses with a stand-in for `req`, which has just that path. */
import { types } from "node:util";
import type { ReadPaths } from "../abi.ts";
import { Tag } from "./code.ts";
import { Handle } from "./handles.ts";
import { privateLayoutFor } from "./private-state.ts";

const UNREADABLE = Symbol("unreadable");

/** Such an object is the same one on every thread, so what it says may change after the crossing. */
function isShared(value: object): boolean {
  return value instanceof Handle || value instanceof AbortSignal || ArrayBuffer.isView(value) || "then" in value;
}

/** A getter of the project may have effects, so it has to run when the goroutine gets to it, on a whole copy. */
function readPublic(value: object, key: string): unknown {
  for (let holder = value; holder !== null; holder = Object.getPrototypeOf(holder)) {
    if (types.isProxy(holder)) return UNREADABLE;
    const field = Object.getOwnPropertyDescriptor(holder, key);
    if (field === undefined) continue;
    if ("value" in field) return field.value;
    if (holder === value || Tag.codeOf(holder.constructor ?? Object) !== undefined) return UNREADABLE;
    try {
      return field.get?.call(value);
    } catch {
      return UNREADABLE;
    }
  }
  return undefined;
}

/** The stand-ins of one message. */
export class StandIns {
  /** What each stands for. */
  private readonly originals = new Map<unknown, object>();
  /** Objects that the message also holds whole. The closure must see changes to those copies. */
  private whole: Set<object> | undefined;

  /** @returns What to copy in place of `value`, given that only `paths` are read from it. */
  narrow(value: unknown, paths: ReadPaths | null, isCopied: (value: object) => boolean): unknown {
    if (paths === null || typeof value !== "object" || value === null) return value;
    if (isCopied(value) || this.whole?.has(value) || types.isProxy(value) || isShared(value)) return value;
    const layout = paths.some(([key]) => key[0] === "#") ? privateLayoutFor(value) : undefined;
    const parts: unknown[] = [];
    for (const [key] of paths) {
      const access = key[0] === "#" ? layout?.accessTo(value, key) : null;
      if (access === undefined) return value;
      parts.push(access === null ? readPublic(value, key) : new access(value)[key]);
    }
    if (parts.includes(UNREADABLE)) return value;
    // Reading refuses the classes of which no blank instance can be made.
    layout?.read(value);
    const standIn = (layout?.blank() ?? {}) as Record<string, unknown>;
    for (const [index, [key, below]] of paths.entries()) {
      const part = this.narrow(parts[index], below, isCopied);
      const access = layout?.accessTo(standIn, key);
      if (access !== undefined) new access(standIn)[key] = part;
      else if (layout === undefined) standIn[key] = part;
      else Object.defineProperty(standIn, key, { value: part, enumerable: true, configurable: true, writable: true });
    }
    this.originals.set(standIn, value);
    return standIn;
  }

  /** @returns Whether the message turned out to hold one of the originals, and must be written again. */
  overlap(isCopied: (value: object) => boolean): boolean {
    const copied = [...this.originals.values()].filter(isCopied);
    if (copied.length === 0) return false;
    this.whole = new Set([...(this.whole ?? []), ...copied]);
    this.originals.clear();
    return true;
  }

  /** For the path in an error message. */
  originalOf(value: unknown): unknown {
    return this.originals.get(value) ?? value;
  }
}

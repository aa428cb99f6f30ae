/**
 * How compiled code reads a module-level variable. A cell starts with accessors on a prototype of its own, and gains
 * data properties at the first read, which V8 then treats as constants.
 */
import { GoError } from "../errors.ts";
import { words } from "../memory/arena.ts";
import { Root } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { release, retain, wrapperOf } from "../values/handles.ts";
import { writeToSnapshot } from "../values/snapshots.ts";
import { contact, entangle, touch } from "./contact.ts";
import { follow } from "./packages.ts";
import { patternSwitcher } from "./patterns.ts";
import { type Publication, PublicationFlag } from "./publication.ts";

/** A binding's address and label. */
export type BindingReference = [number, string];

export interface Cell {
  readonly v: unknown;
  /** The same value, for a reader that itself checks what it gets out of a package. */
  readonly root: unknown;
  /** The same value, as the target of an assignment, which throws. */
  target: unknown;
}

const cells = new Map<number, Cell>();
/** For each cell that has been read: its binding, and the publication that it showed. */
const loaded = new Map<Cell, { binding: number; publication: Publication }>();

function currentPublication(binding: number): Publication {
  lock(Root.LinkLock);
  const address = words[binding];
  retain(address);
  unlock(Root.LinkLock);
  const publication = wrapperOf(address) as Publication;
  release(address);
  return publication;
}

function use(value: unknown, escapes: boolean): unknown {
  if (escapes && Object(value) === value && !(value instanceof RegExp)) entangle();
  else touch();
  return value;
}

function load(cell: Cell, binding: number, label: string, escapes: boolean): unknown {
  if (words[binding] === 0) throw notPublished(label);
  const publication = currentPublication(binding);
  // Only the first reader on a thread decodes, so decoding must not count as contact.
  const level = contact.level;
  const value = publication.read(label);
  contact.level = level;
  // Decoding may have caught up with main, past a change to this very binding.
  if (words[binding] !== publication.address) return load(cell, binding, label, escapes);
  loaded.set(cell, { binding, publication });
  if (publication.has(PublicationFlag.ThreadLocal)) {
    const [url, path] = publication.has(PublicationFlag.Import) ? (value as [string, string[]]) : [];
    const switchPatterns = patternSwitcher([value, ...publication.objects]);
    const read = (): unknown => {
      switchPatterns?.();
      return url === undefined ? value : follow(url, path as string[]);
    };
    Object.defineProperties(cell, {
      v: { get: (): unknown => use(read(), true), configurable: true },
      root: { get: (): unknown => use(read(), false), configurable: true },
    });
  } else {
    Object.defineProperties(cell, { v: { value, configurable: true }, root: { value, configurable: true } });
  }
  return escapes ? cell.v : cell.root;
}

function newCell(read: (cell: Cell, escapes: boolean) => unknown, write: (value: unknown) => void): Cell {
  const accessors: Cell = {
    get v(): unknown {
      return read(this, true);
    },
    get root(): unknown {
      return read(this, false);
    },
    get target(): unknown {
      return this.v;
    },
    set target(value: unknown) {
      write(value);
    },
  };
  return Object.create(accessors);
}

export function cellFor(binding: number, label: string): Cell {
  const refuse = (): never => {
    throw writeToSnapshot(label);
  };
  const cell = cells.get(binding) ?? newCell((self, escapes) => load(self, binding, label, escapes), refuse);
  cells.set(binding, cell);
  return cell;
}

/** For a closure on the thread that has the real variable. */
export function liveCell(read: () => unknown, write: (value: unknown) => void): Cell {
  return newCell(read, write);
}

const standIns = new WeakMap<object, number>();

function notPublished(label: string): GoError {
  return new GoError(
    "ERR_GO_CAPTURE",
    `A goroutine read ${label}, which was taken to be needed only on the main thread, because it is used only in the ` +
      "first argument of a call of `go.main`. If that `go` is not gosched's, give it another name.",
  );
}

/** For a variable that is only passed to `go.main`. Its value stays on main, and this holds a stand-in. */
export function standInCell(binding: number, label: string): Cell {
  const standIn = (): never => {
    throw notPublished(label);
  };
  standIns.set(standIn, binding);
  return newCell(() => standIn, standIn);
}

/** @returns The binding that `fn` stands in for, if any. */
export function variableBehind(fn: object): number | undefined {
  return standIns.get(fn);
}

export function forgetRepublished(): void {
  for (const [cell, { binding, publication }] of loaded) {
    if (words[binding] === publication.address) continue;
    loaded.delete(cell);
    Reflect.deleteProperty(cell, "root");
    Reflect.deleteProperty(cell, "v");
  }
}

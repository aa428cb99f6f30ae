/**
 * How compiled code reads a module-level variable. A cell starts with accessors on a prototype of its own, and gains
 * data properties at the first read, which V8 then treats as constants.
 */
import { words } from "../memory/arena.ts";
import { Root } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { release, retain, wrapperOf } from "../values/handles.ts";
import { writeToSnapshot } from "../values/snapshots.ts";
import { contact, entangle, touch } from "./contact.ts";
import { follow } from "./packages.ts";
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
  const publication = loaded.get(cell)?.publication ?? currentPublication(binding);
  loaded.set(cell, { binding, publication });
  // Only the first reader on a thread decodes, so decoding must not count as contact.
  const level = contact.level;
  const value = publication.read(label);
  contact.level = level;
  if (publication.has(PublicationFlag.ThreadLocal)) {
    const [url, path] = publication.has(PublicationFlag.Import) ? (value as [string, string[]]) : [];
    const read = (): unknown => (url === undefined ? value : follow(url, path as string[]));
    Object.defineProperties(cell, {
      v: { get: (): unknown => use(read(), true), configurable: true },
      root: { get: (): unknown => use(read(), false), configurable: true },
    });
  } else {
    Object.defineProperties(cell, { v: { value, configurable: true }, root: { value, configurable: true } });
  }
  return escapes ? cell.v : cell.root;
}

function newCell(label: string, read: (cell: Cell, escapes: boolean) => unknown): Cell {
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
    set target(_value: unknown) {
      throw writeToSnapshot(label);
    },
  };
  return Object.create(accessors);
}

export function cellFor(binding: number, label: string): Cell {
  const cell = cells.get(binding) ?? newCell(label, (self, escapes) => load(self, binding, label, escapes));
  cells.set(binding, cell);
  return cell;
}

/** For a closure that has come back to main, where the real variable is at hand. */
export function liveCell(label: string, read: () => unknown): Cell {
  return newCell(label, read);
}

export function forgetRepublished(): void {
  for (const [cell, { binding, publication }] of loaded) {
    if (words[binding] === publication.address) continue;
    loaded.delete(cell);
    Reflect.deleteProperty(cell, "root");
    Reflect.deleteProperty(cell, "v");
  }
}

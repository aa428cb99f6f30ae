/**
 * Codecs that `sendable` has registered. They form a list in the arena, newest first, and are never freed. A thread
 * loads one, and so its package, only when it meets an instance of a class with that name, or a value that it wrote.
 */
import { allocate } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { compareAndSet, load } from "../memory/atomics.ts";
import { Root } from "../memory/layout.ts";
import { ownConstructor } from "./inspection.ts";

export interface Codec<T = object, Wire = unknown> {
  encode(value: T): Wire;
  decode(wire: Wire): T;
}

/** Written once, before it joins the list. */
const enum Entry {
  Older,
  /** A payload of the class's name. */
  Name,
  /** A payload of a Registration. */
  Registration,
  Size,
}

export type Registration = [type: { prototype: object }, codec: Codec];

/** The decoder imports this file, so it hands itself in. */
let decode: (payload: number) => unknown;

export function useDecoder(chosen: typeof decode): void {
  decode = chosen;
}

const loaded = new Map<number, Registration>();
/** What `codecFor` has found, while the list began at `knownHead`. */
let known = new WeakMap<object, number>();
let knownHead = 0;

/** Takes over the two payloads. This thread goes on using `registration` itself. */
export function addCodec(name: number, payload: number, registration: Registration): void {
  const entry = allocate(Entry.Size);
  words[entry + Entry.Name] = name;
  words[entry + Entry.Registration] = payload;
  loaded.set(entry, registration);
  do words[entry + Entry.Older] = load(Root.Codecs);
  while (!compareAndSet(Root.Codecs, words[entry + Entry.Older], entry));
}

export function registrationAt(entry: number): Registration {
  const registration = loaded.get(entry) ?? (decode(words[entry + Entry.Registration]) as Registration);
  loaded.set(entry, registration);
  return registration;
}

function search(prototype: object): number {
  const type = ownConstructor(prototype);
  for (let entry = knownHead; type !== undefined && entry !== 0; entry = words[entry + Entry.Older]) {
    if (decode(words[entry + Entry.Name]) === type.name && registrationAt(entry)[0] === type) return entry;
  }
  const parent = Object.getPrototypeOf(prototype);
  return parent === null ? 0 : codecFor(parent);
}

/** @returns The entry for the nearest class that has one, or 0. */
export function codecFor(prototype: object): number {
  if (words[Root.Codecs] === 0) return 0;
  if (words[Root.Codecs] !== knownHead) {
    knownHead = load(Root.Codecs);
    known = new WeakMap();
  }
  const entry = known.get(prototype) ?? search(prototype);
  known.set(prototype, entry);
  return entry;
}

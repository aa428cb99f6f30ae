/**
 * A slot is two words that hold one value: a double, or a tag in the high word, chosen among the NaNs. Small values
 * sit in the slot itself; the rest is a payload, which the slot owns.
 */
import { floats, words } from "../memory/arena.ts";
import { linker, Tag } from "./code.ts";
import { decode, decodeFlat } from "./decode.ts";
import { encodeMessage } from "./encode.ts";
import { isHandle, release, retain, wrapperOf, wrappers } from "./handles.ts";
import type { Subject } from "./refusal.ts";
import type { Transfers } from "./transfer.ts";
import { freePayload, isFlat } from "./wire.ts";

export const SLOT_SIZE = 2;

const enum SlotTag {
  Integer = -1,
  Undefined = -2,
  Null = -3,
  Boolean = -4,
  NaN = -5,
  Singleton = -6,
  Handle = -7,
  Payload = -8,
}

function put(slot: number, tag: SlotTag, value: number): void {
  words[slot] = value;
  words[slot + 1] = tag;
}

function isSingleton(value: unknown): boolean {
  return typeof value === "function" && Tag.codeOf(value)?.instance === value;
}

/** Whether a copy is the same value in every way, so that it can be copied apart from whatever travels with it. */
export function hasNoIdentity(value: unknown): boolean {
  if (typeof value === "object") return value === null || isHandle(value);
  return typeof value === "function" ? isSingleton(value) : typeof value !== "symbol";
}

/** In the same order on every thread. A slot holds one as a singleton with a negative number. */
const mobileMethods: unknown[] = [];

/** For a method that a frame holds while its argument is computed, as in `results.send(work())`. */
export function declareMobile(...methods: unknown[]): void {
  mobileMethods.push(...methods);
}

export function isMobileMethod(value: unknown): boolean {
  return typeof value === "function" && mobileMethods.includes(value);
}

export function writeMethod(slot: number, method: unknown): void {
  put(slot, SlotTag.Singleton, ~mobileMethods.indexOf(method));
}

/** The slot must own nothing. It is written last, so a getter that runs meanwhile may use it too. */
export function writeSlot(slot: number, value: unknown, subject: Subject, postponed?: Transfers): void {
  if (typeof value === "number") writeNumber(slot, value);
  else writeOther(slot, value, subject, postponed);
}

function writeNumber(slot: number, value: number): void {
  if ((value | 0) === value && (value !== 0 || 1 / value > 0)) put(slot, SlotTag.Integer, value);
  else if (Number.isNaN(value)) put(slot, SlotTag.NaN, 0);
  else floats[slot >> 1] = value;
}

function writeOther(slot: number, value: unknown, subject: Subject, postponed: Transfers | undefined): void {
  if (value === undefined) put(slot, SlotTag.Undefined, 0);
  else if (value === null) put(slot, SlotTag.Null, 0);
  else if (typeof value === "boolean") put(slot, SlotTag.Boolean, value ? 1 : 0);
  else if (isHandle(value)) {
    retain(value.address);
    put(slot, SlotTag.Handle, value.address);
  } else {
    const code = typeof value === "function" ? Tag.codeOf(value) : undefined;
    if (code?.instance === value && !code.info.problem) put(slot, SlotTag.Singleton, code.link());
    else put(slot, SlotTag.Payload, encodeMessage(value, subject, postponed ?? "now"));
  }
}

/**
 * The usual cases for a frame: a number, a flag, or the handle that is there already, which then costs no atomic.
 * @returns False if it did nothing.
 */
export function overwriteCheaply(slot: number, value: unknown): boolean {
  if (ownsSomething(slot)) return typeof value === "object" && wrappers.recent(words[slot]) === value;
  if (typeof value === "number") writeNumber(slot, value);
  else if (value === undefined) emptySlot(slot);
  else if (typeof value === "boolean") put(slot, SlotTag.Boolean, value ? 1 : 0);
  else return false;
  return true;
}

export function ownsSomething(slot: number): boolean {
  return (words[slot + 1] | 1) === SlotTag.Handle;
}

/** The slot keeps what it owns. */
export function peekSlot(slot: number): unknown {
  const tag = words[slot + 1];
  if (tag === SlotTag.Integer) return words[slot];
  return tag >> 3 === -1 ? peekOther(words[slot], tag) : floats[slot >> 1];
}

function peekOther(value: number, tag: SlotTag): unknown {
  if (tag === SlotTag.Handle) return wrapperOf(value);
  if (tag === SlotTag.Undefined) return undefined;
  if (tag === SlotTag.Null) return null;
  if (tag === SlotTag.Boolean) return value === 1;
  if (tag === SlotTag.NaN) return Number.NaN;
  if (tag !== SlotTag.Singleton) return decode(value);
  return value < 0 ? mobileMethods[~value] : linker.codeAt(value).instantiate();
}

/** Reads the value, after which the slot owns nothing. */
export function takeSlot(slot: number): unknown {
  return ownsSomething(slot) ? takeOwned(slot) : peekSlot(slot);
}

/** The slot is emptied first, because decoding can load a package, which may use the slot too. */
function takeOwned(slot: number): unknown {
  const tag = words[slot + 1];
  const owned = words[slot];
  emptySlot(slot);
  if (tag !== SlotTag.Payload || !isFlat(owned)) return takeWithCare(owned, tag);
  const value = decodeFlat(owned);
  freePayload(owned);
  return value;
}

function takeWithCare(owned: number, tag: SlotTag): unknown {
  try {
    return peekOther(owned, tag);
  } finally {
    letGo(owned, tag);
  }
}

function letGo(owned: number, tag: SlotTag): void {
  if (tag === SlotTag.Handle) release(owned);
  else freePayload(owned);
}

/** Releases whatever the slot owns. */
export function clearSlot(slot: number): void {
  if (!ownsSomething(slot)) return;
  letGo(words[slot], words[slot + 1]);
  emptySlot(slot);
}

/** For a slot that is new, or whose value has moved. */
export function emptySlot(slot: number): void {
  words[slot + 1] = SlotTag.Undefined;
}

/** Ownership moves with the value: `from` must not be read or cleared afterwards. */
export function moveSlot(from: number, to: number): void {
  words[to] = words[from];
  words[to + 1] = words[from + 1];
}

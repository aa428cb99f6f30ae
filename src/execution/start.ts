/** A new goroutine's function and arguments, into its record and out again. */
import { Use } from "../abi.ts";
import { GoError } from "../errors.ts";
import { holderOf } from "../linker/packages.ts";
import { Unit } from "../linker/unit.ts";
import { halves, words } from "../memory/arena.ts";
import { G, GHalf, Kind } from "../memory/layout.ts";
import { Event, isTracing, recordGoroutine } from "../scheduler/events.ts";
import { noteWaiting } from "../scheduler/states.ts";
import { type AnyFunction, type Code, Tag } from "../values/code.ts";
import { clearSlot, hasNoIdentity, SLOT_SIZE, takeSlot, writeSlot } from "../values/slots.ts";
import { SnapshotBox } from "../values/snapshots.ts";
import { freePayload } from "../values/wire.ts";
import { copyContext, hasStorages } from "./context.ts";
import { callForeign } from "./foreign.ts";
import { firstSlot, freeSlots, reserveSlots } from "./frames.ts";
import { freeRecord, newRecord } from "./records.ts";
import { takeSite } from "./sites.ts";
import { twinOf } from "./twins.ts";

/** How a fresh goroutine's slots are laid out. `G.Case` holds this, and above it their number. */
const enum Start {
  /** The arguments. */
  Singleton,
  /** The captures, then the arguments. */
  Closure,
  /** One array of the function and its arguments, which may share objects. */
  Together,
}

/** Beside a layout: the payload of its context is in `G.Claim`. */
const IN_CONTEXT = 4;
const LAYOUT_BITS = 3;
/** This many slots fit in the record itself, before its context and its site. */
const INLINE_SLOTS = 2;

function partOfCall(key: string): string {
  return key === "0" ? "the function passed to go()" : `argument ${key} of the goroutine`;
}

function checkCallable(code: Code): void {
  const { usesThis, isClass } = code.info;
  if (!usesThis && !isClass) return;
  throw new GoError(
    "ERR_GO_ARGUMENT",
    isClass
      ? `go() calls a function, but ${code.label} is a class. Write go(() => new ${code.info.name}(…)).`
      : `${code.label} uses \`this\`, which go(object.method) would lose. Write go(() => object.method(…)).`,
  );
}

function allWithoutIdentity(values: unknown[]): boolean {
  for (let i = 0; i < values.length; i++) if (typeof values[i] !== "number" && !hasNoIdentity(values[i])) return false;
  return true;
}

function hasProperties(fn: object): boolean {
  for (const _key in fn) return true;
  return false;
}

/** @returns Its captures, if each can have a slot to itself. */
function separableCaptures(fn: AnyFunction): unknown[] | undefined {
  try {
    const captures = Tag.capturesOf(fn);
    return allWithoutIdentity(captures) && !hasProperties(fn) ? captures : undefined;
  } catch {
    // The encoder meets the same uninitialised variable, and explains it.
    return undefined;
  }
}

function writeAll(g: number, layout: Start, values: unknown[]): void {
  const count = values.length;
  const first = count > INLINE_SLOTS ? reserveSlots(g, count) : g + G.Value;
  for (let i = 0; i < count; i++) {
    writeSlot(first + i * SLOT_SIZE, values[i], partOfCall);
    words[g + G.Case] = ((i + 1) << LAYOUT_BITS) | layout;
  }
  if (count === 0) words[g + G.Case] = layout;
}

/** Spawns come in runs of one function, whose tag need not be read and checked each time. */
let lastSingleton: Code | undefined;

function writeCall(g: number, fn: AnyFunction, args: unknown[]): void {
  if (lastSingleton?.instance === fn && allWithoutIdentity(args)) {
    words[g + G.Code] = lastSingleton.linkCall();
    writeAll(g, Start.Singleton, args);
  } else {
    writeAnyCall(g, fn, args);
  }
}

function writeAnyCall(g: number, fn: AnyFunction, args: unknown[]): void {
  const code = Tag.codeOf(fn);
  if (code !== undefined) {
    checkCallable(code);
    if (code.info.problem === undefined && allWithoutIdentity(args)) {
      if (code.instance === fn) {
        lastSingleton = code;
        writeCall(g, fn, args);
        return;
      }
      // A closure that a per-thread module exports crosses by reference, which the encoder knows.
      const captures = code.isPerThread ? undefined : separableCaptures(fn);
      if (captures !== undefined) {
        words[g + G.Code] = code.link();
        writeAll(g, Start.Closure, captures.concat(args));
        return;
      }
    }
  }
  writeAll(g, Start.Together, [[fn, ...args]]);
  words[g + G.Code] = code === undefined ? 0 : code.register();
}

/** This comes after the call, since that may be what first makes a storage cross. */
function writeContext(g: number): void {
  words[g + G.Claim] = copyContext();
  if (words[g + G.Claim] !== 0) words[g + G.Case] |= IN_CONTEXT;
}

/** For a goroutine that has not started. */
export function hasContext(g: number): boolean {
  return (words[g + G.Case] & IN_CONTEXT) !== 0;
}

export function takeContext(g: number): number {
  words[g + G.Case] &= ~IN_CONTEXT;
  return words[g + G.Claim];
}

/** For a goroutine that will never start. */
export function dropCall(g: number): void {
  if (hasContext(g)) freePayload(takeContext(g));
  const written = words[g + G.Frames] === 0 ? words[g + G.Case] >> LAYOUT_BITS : 0;
  for (let i = 0; i < written; i++) clearSlot(g + G.Value + i * SLOT_SIZE);
  freeSlots(g);
}

/** Copies the call. @returns A goroutine that is in no queue yet. */
export function newGoroutine(fn: AnyFunction, args: unknown[]): number {
  const g = newRecord(Kind.Fresh);
  words[g + G.Case] = 0;
  halves[2 * g + GHalf.Site] = takeSite();
  try {
    writeCall(g, fn, args);
    if (hasStorages()) writeContext(g);
  } catch (error) {
    dropCall(g);
    words[g + G.Code] = 0;
    freeRecord(g);
    throw error;
  }
  noteWaiting(g);
  if (isTracing()) recordGoroutine(Event.Spawn, g);
  return g;
}

function readAll(from: number, end: number): unknown[] {
  const values: unknown[] = [];
  for (let slot = from; slot < end; slot += SLOT_SIZE) values.push(takeSlot(slot));
  return values;
}

function call(fn: AnyFunction, args: unknown[]): unknown {
  const twin = twinOf(fn);
  return twin === undefined ? fn(...args) : twin(Use.Awaited, undefined, ...args);
}

/** The usual argument counts need no array. */
function callWithSlots(fn: AnyFunction, slot: number, end: number): unknown {
  const count = (end - slot) >> 1;
  if (count > 3) return call(fn, readAll(slot, end));
  const first = count > 0 ? takeSlot(slot) : undefined;
  const second = count > 1 ? takeSlot(slot + SLOT_SIZE) : undefined;
  const third = count > 2 ? takeSlot(slot + 2 * SLOT_SIZE) : undefined;
  const twin = twinOf(fn);
  // Through `call`, V8 does not inline the first function that it sees, only to deoptimise at the second.
  const _ = undefined;
  if (count === 0) return twin ? twin.call(_, Use.Awaited, _) : fn.call(_);
  if (count === 1) return twin ? twin.call(_, Use.Awaited, _, first) : fn.call(_, first);
  if (count === 2) return twin ? twin.call(_, Use.Awaited, _, first, second) : fn.call(_, first, second);
  return twin ? twin.call(_, Use.Awaited, _, first, second, third) : fn.call(_, first, second, third);
}

/** @returns What the function returns, which may be SUSPENDED. */
export function callGoroutine(g: number): unknown {
  const count = words[g + G.Case] >> LAYOUT_BITS;
  const layout: Start = words[g + G.Case] & (IN_CONTEXT - 1);
  const slot = count > INLINE_SLOTS ? firstSlot(g) : g + G.Value;
  const end = slot + count * SLOT_SIZE;
  if (layout === Start.Together) {
    const [fn, ...args] = takeSlot(slot) as [AnyFunction, ...unknown[]];
    const isForeign = Tag.codeOf(fn) === undefined && twinOf(fn) === undefined;
    return isForeign ? callForeign(fn, Use.Awaited, holderOf(fn), args) : call(fn, args);
  }
  const unit = Unit.at(words[g + G.Code]);
  if (layout === Start.Singleton) return callWithSlots(unit.instance ?? unit.instantiate(), slot, end);
  const expected = unit.info.captures;
  const firstArgument = slot + expected.length * SLOT_SIZE;
  const captures = readAll(slot, firstArgument);
  for (let i = 0; i < expected.length; i++) if (expected[i].boxed) captures[i] = new SnapshotBox(unit, i, captures[i]);
  return callWithSlots(unit.rebuild(captures, undefined), firstArgument, end);
}

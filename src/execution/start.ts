/** A new goroutine's function and arguments, into its record and out again. */
import { Use } from "../abi.ts";
import { GoError } from "../errors.ts";
import { holderOf } from "../linker/packages.ts";
import { Unit } from "../linker/unit.ts";
import { words } from "../memory/arena.ts";
import { G, Kind } from "../memory/layout.ts";
import { type AnyFunction, type Code, Tag } from "../values/code.ts";
import { hasNoIdentity, readSlot, SLOT_SIZE, writeSlot } from "../values/slots.ts";
import { SnapshotBox } from "../values/snapshots.ts";
import { callForeign } from "./foreign.ts";
import { firstSlot, freeSlots, reserveSlots, slotsEnd } from "./frames.ts";
import { freeRecord, newRecord } from "./records.ts";
import { twinOf } from "./twins.ts";

/** In `G.Case` of a fresh goroutine: how its slots are laid out. */
const enum Start {
  /** The arguments. */
  Singleton,
  /** The captures, then the arguments. */
  Closure,
  /** One array of the function and its arguments, which may share objects. */
  Together,
}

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
  const slot = reserveSlots(g, values.length);
  for (let i = 0; i < values.length; i++) writeSlot(slot + i * SLOT_SIZE, values[i], partOfCall);
  words[g + G.Case] = layout;
}

/** Spawns come in runs of one function, whose tag need not be read and checked each time. */
let lastSingleton: Code | undefined;

function writeCall(g: number, fn: AnyFunction, args: unknown[]): void {
  if (lastSingleton?.instance === fn && allWithoutIdentity(args)) {
    words[g + G.Code] = lastSingleton.link();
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
      const captures = separableCaptures(fn);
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

/** Copies the call. @returns A goroutine that is in no queue yet. */
export function newGoroutine(fn: AnyFunction, args: unknown[]): number {
  const g = newRecord(Kind.Fresh);
  try {
    writeCall(g, fn, args);
  } catch (error) {
    freeSlots(g);
    freeRecord(g);
    throw error;
  }
  return g;
}

function readAll(from: number, end: number): unknown[] {
  const values: unknown[] = [];
  for (let slot = from; slot < end; slot += SLOT_SIZE) values.push(readSlot(slot));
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
  const first = count > 0 ? readSlot(slot) : undefined;
  const second = count > 1 ? readSlot(slot + SLOT_SIZE) : undefined;
  const third = count > 2 ? readSlot(slot + 2 * SLOT_SIZE) : undefined;
  const twin = twinOf(fn);
  if (count === 0) return twin === undefined ? fn() : twin(Use.Awaited, undefined);
  if (count === 1) return twin === undefined ? fn(first) : twin(Use.Awaited, undefined, first);
  if (count === 2) return twin === undefined ? fn(first, second) : twin(Use.Awaited, undefined, first, second);
  return twin === undefined ? fn(first, second, third) : twin(Use.Awaited, undefined, first, second, third);
}

/** @returns What the function returns, which may be SUSPENDED. */
export function callGoroutine(g: number): unknown {
  const slot = firstSlot(g);
  const layout: Start = words[g + G.Case];
  if (layout === Start.Together) {
    const [fn, ...args] = readSlot(slot) as [AnyFunction, ...unknown[]];
    return Tag.codeOf(fn) === undefined ? callForeign(fn, Use.Awaited, holderOf(fn), args) : call(fn, args);
  }
  const unit = Unit.at(words[g + G.Code]);
  if (layout === Start.Singleton) return callWithSlots(unit.instance ?? unit.instantiate(), slot, slotsEnd(g));
  const expected = unit.info.captures;
  const firstArgument = slot + expected.length * SLOT_SIZE;
  const captures = readAll(slot, firstArgument);
  for (let i = 0; i < expected.length; i++) if (expected[i].boxed) captures[i] = new SnapshotBox(unit, i, captures[i]);
  return callWithSlots(unit.rebuild(captures, undefined), firstArgument, slotsEnd(g));
}

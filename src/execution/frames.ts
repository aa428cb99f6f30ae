/**
 * Frames in shared memory. A goroutine has one block of slots: for its stack, each
 * time it is suspended and mobile. Handles stay in the block while it runs, so saving them again costs no atomic.
 */

import { resourceLimits } from "node:worker_threads";
import { FrameField } from "../abi.ts";
import { type Frame, Unit } from "../linker/unit.ts";
import { allocate, blockSize, free } from "../memory/allocator.ts";
import { halves, thisThread, words } from "../memory/arena.ts";
import { count } from "../memory/counters.ts";
import { G, GHalf, Thread } from "../memory/layout.ts";
import {
  clearSlot,
  emptySlot,
  hasNoIdentity,
  isMobileMethod,
  overwriteCheaply,
  ownsSomething,
  peekSlot,
  SLOT_SIZE,
  writeMethod,
  writeSlot,
} from "../values/slots.ts";

const CAPACITY = 0;
const USED = 1;
const FIRST_SLOT = 2;

/** Saving and restoring take time in proportion to the stack, so a deep one stays where it is. */
const MAX_MOBILE_SLOTS = 1024;
const MAX_MOBILE_STRING = 256;
const COUNT_BITS = 11;

/** Makes the block hold exactly that many slots, keeping the values of as many as it can. @returns The first. */
export function reserveSlots(g: number, slots: number): number {
  const size = FIRST_SLOT + slots * SLOT_SIZE;
  const block = words[g + G.Frames];
  return (block !== 0 && words[block + USED] === size ? block : resize(g, block, size)) + FIRST_SLOT;
}

function resize(g: number, old: number, size: number): number {
  const used = old === 0 ? FIRST_SLOT : words[old + USED];
  let block = old;
  if (old === 0 || words[old + CAPACITY] < size) {
    block = allocate(size);
    for (let offset = FIRST_SLOT; offset < used; offset++) words[block + offset] = words[old + offset];
    if (old !== 0) free(old, words[old + CAPACITY]);
    words[block + CAPACITY] = blockSize(size);
    words[g + G.Frames] = block;
  }
  for (let offset = used; offset < size; offset += SLOT_SIZE) emptySlot(block + offset);
  for (let offset = size; offset < used; offset += SLOT_SIZE) clearSlot(block + offset);
  words[block + USED] = size;
  return block;
}

export function firstSlot(g: number): number {
  return words[g + G.Frames] + FIRST_SLOT;
}

function slotsEnd(g: number): number {
  const block = words[g + G.Frames];
  return block + words[block + USED];
}

export function freeSlots(g: number): void {
  const block = words[g + G.Frames];
  if (block === 0) return;
  for (let slot = block + FIRST_SLOT, end = block + words[block + USED]; slot < end; slot += SLOT_SIZE) clearSlot(slot);
  free(block, words[block + CAPACITY]);
  words[g + G.Frames] = 0;
}

export function isMobile(value: unknown): boolean {
  return typeof value === "string" ? value.length <= MAX_MOBILE_STRING : hasNoIdentity(value) || isMobileMethod(value);
}

export function slotsOf(frame: Frame): number {
  return 1 + frame.length - FrameField.Locals;
}

export function slotsInUse(g: number): number {
  return (words[words[g + G.Frames] + USED] - FIRST_SLOT) >> 1;
}

function callerOf(frame: Frame): Frame | undefined {
  return frame[FrameField.Caller] as Frame | undefined;
}

/** More than a thread's own stack can hold. Main, which runs goroutines under GOMAXPROCS=0, has less than 8 MB. */
const MAX_SYNCHRONOUS_DEPTH = 25_000 * (resourceLimits.stackSizeMb ?? 8);

/** A preemption empties the thread's stack, so a slow runaway recursion would otherwise use up the heap. */
export function checkDepth(top: Frame | undefined): void {
  let depth = 0;
  for (let frame = top; frame !== undefined; frame = callerOf(frame)) {
    if ((frame[FrameField.Code] as Partial<Unit>).info?.isAsync) return;
    if (++depth > MAX_SYNCHRONOUS_DEPTH) throw new RangeError("Maximum call stack size exceeded");
  }
}

/** For a stack that has been pinned, and most likely still is. */
export function canSpill(top: Frame | undefined): boolean {
  let slots = 0;
  for (let frame = top; frame !== undefined; frame = callerOf(frame)) {
    slots += slotsOf(frame);
    if (slots > MAX_MOBILE_SLOTS) return false;
    for (let i = FrameField.Locals; i < frame.length; i++) if (!isMobile(frame[i])) return false;
  }
  return true;
}

/** Most goroutines resume where they were suspended, so the last few stacks are kept as they were, too. */
const RECENT_BITS = 6;
const recentGoroutines = new Int32Array(1 << RECENT_BITS);
const NO_STACKS: (Frame | undefined)[] = Array.from(recentGoroutines, () => undefined);
let recentStacks = NO_STACKS.slice();

/** The low bits alone would make the first goroutines of any two threads collide. */
function recentIndex(g: number): number {
  return Math.imul(g >> 4, 0x9e3779b1) >>> (32 - RECENT_BITS);
}

/** Done at each turn of the event loop. A new array is young, so storing frames in it needs no write barrier. */
export function dropRecentStacks(): void {
  recentGoroutines.fill(0);
  recentStacks = NO_STACKS.slice();
}

/** A header, which reads as a harmless double, and then the locals. */
function writeFrame(frame: Frame, header: number): boolean {
  const length = frame.length;
  const code = (frame[FrameField.Code] as Unit).id;
  clearSlot(header);
  words[header] = code;
  words[header + 1] = ((frame[FrameField.Point] as number) << COUNT_BITS) | length;
  for (let i = FrameField.Locals, slot = header + SLOT_SIZE; i < length; i++, slot += SLOT_SIZE) {
    if (!rewrite(slot, frame[i])) return false;
  }
  return code !== 0;
}

function rewrite(slot: number, value: unknown): boolean {
  return overwriteCheaply(slot, value) || overwrite(slot, value);
}

function overwrite(slot: number, value: unknown): boolean {
  if (!isMobile(value)) return false;
  // The caller holds a wrapper of any handle that this releases.
  clearSlot(slot);
  if (isMobileMethod(value)) writeMethod(slot, value);
  else writeSlot(slot, value, "a local");
  return true;
}

/**
 * Saves the frames from `top` up to, but without, `saved`. The block lists frames outermost first, and its first
 * `intact` slots still hold `saved` and its callers.
 * @returns False if the stack must stay on this thread. The block is then of no use.
 */
export function spill(g: number, top: Frame | undefined, saved: Frame | undefined, intact: number): boolean {
  let slots = intact;
  for (let frame = top; frame !== saved; frame = callerOf(frame as Frame)) slots += slotsOf(frame as Frame);
  if (slots > MAX_MOBILE_SLOTS) return false;
  let header = reserveSlots(g, slots) + slots * SLOT_SIZE;
  for (let frame = top; frame !== saved; frame = callerOf(frame as Frame)) {
    header -= slotsOf(frame as Frame) * SLOT_SIZE;
    if (!writeFrame(frame as Frame, header)) return false;
  }
  remember(g, top);
  return true;
}

/**
 * For the commonest suspension: the frame that was just resumed, `before`, has come round to the same point, as
 * `frame`. Only the locals that changed are written.
 * @returns False if it is some other case.
 */
export function respill(g: number, frame: Frame, before: Frame, intact: number): boolean {
  if (frame[FrameField.Code] !== before[FrameField.Code] || frame[FrameField.Point] !== before[FrameField.Point])
    return false;
  if (intact + slotsOf(frame) !== slotsInUse(g) || frame.length !== before.length) return false;
  const first = firstSlot(g) + (intact + 1 - FrameField.Locals) * SLOT_SIZE;
  let rewritten = true;
  for (let i = FrameField.Locals, length = frame.length; i < length; i++) {
    const value = frame[i];
    if (!Object.is(value, before[i])) rewritten = rewrite(first + i * SLOT_SIZE, value) && rewritten;
  }
  if (!rewritten) return false;
  remember(g, frame);
  return true;
}

function remember(g: number, top: Frame | undefined): void {
  recentGoroutines[recentIndex(g)] = g;
  recentStacks[recentIndex(g)] = top;
}

export function restore(g: number): Frame | undefined {
  const index = recentIndex(g);
  if (halves[2 * g + GHalf.LastThread] !== thisThread) count(Thread.Migrations, 1);
  else if (recentGoroutines[index] === g) return recentStacks[index];
  return readFrames(g);
}

/** What a stack in shared memory shows without being decoded. */
export interface StackOutline {
  /** A unit and a point for each frame, innermost first. */
  frames: number[];
  /** The records and payloads that its locals hold. */
  owned: number[];
}

/** For any thread. The block may be rewritten or freed meanwhile, and then the result is empty or meaningless. */
export function outlineStack(g: number): StackOutline {
  const outline: StackOutline = { frames: [], owned: [] };
  const block = words[g + G.Frames];
  const end = block === 0 ? 0 : block + Math.min(words[block + USED], FIRST_SLOT + MAX_MOBILE_SLOTS * SLOT_SIZE);
  for (let slot = block + FIRST_SLOT; slot < end; ) {
    const length = words[slot + 1] & ((1 << COUNT_BITS) - 1);
    outline.frames.unshift(words[slot], words[slot + 1] >> COUNT_BITS);
    slot += SLOT_SIZE;
    for (let i = FrameField.Locals; i < length; i++, slot += SLOT_SIZE) {
      if (ownsSomething(slot)) outline.owned.push(words[slot]);
    }
  }
  return outline;
}

function readFrames(g: number): Frame | undefined {
  let top: Frame | undefined;
  for (let slot = firstSlot(g), end = slotsEnd(g); slot < end; ) {
    const length = words[slot + 1] & ((1 << COUNT_BITS) - 1);
    top = [top, Unit.at(words[slot]).compile(), words[slot + 1] >> COUNT_BITS];
    slot += SLOT_SIZE;
    for (let i = FrameField.Locals; i < length; i++, slot += SLOT_SIZE) top.push(peekSlot(slot));
  }
  return top;
}

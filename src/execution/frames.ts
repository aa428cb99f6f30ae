/**
 * Frames in shared memory. A goroutine has one block of slots: first for its arguments, then for its stack each
 * time it is suspended and mobile. Handles stay in the block while it runs, so saving them again costs no atomic.
 */
import { FrameField } from "../abi.ts";
import { type Frame, Unit } from "../linker/unit.ts";
import { allocate, blockSize, free } from "../memory/allocator.ts";
import { words } from "../memory/arena.ts";
import { G } from "../memory/layout.ts";
import { clearSlot, emptySlot, hasNoIdentity, overwriteSlot, readSlot, SLOT_SIZE } from "../values/slots.ts";

const CAPACITY = 0;
const USED = 1;
const FIRST_SLOT = 2;

/** Saving and restoring take time in proportion to the stack, so a deep one stays where it is. */
const MAX_MOBILE_SLOTS = 1024;
const MAX_MOBILE_STRING = 256;
const COUNT_BITS = 11;

/** Makes the block hold exactly `count` slots, keeping the values of as many as it can. @returns The first. */
export function reserveSlots(g: number, count: number): number {
  const size = FIRST_SLOT + count * SLOT_SIZE;
  let block = words[g + G.Frames];
  if (block !== 0 && words[block + USED] === size) return block + FIRST_SLOT;
  if (block === 0 || words[block + CAPACITY] < size) {
    freeSlots(g);
    block = allocate(size);
    words[block + CAPACITY] = blockSize(size);
    words[block + USED] = FIRST_SLOT;
    words[g + G.Frames] = block;
  }
  const used = words[block + USED];
  for (let offset = used; offset < size; offset += SLOT_SIZE) emptySlot(block + offset);
  for (let offset = size; offset < used; offset += SLOT_SIZE) clearSlot(block + offset);
  words[block + USED] = size;
  return block + FIRST_SLOT;
}

export function firstSlot(g: number): number {
  return words[g + G.Frames] + FIRST_SLOT;
}

export function slotsEnd(g: number): number {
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

function isMobile(value: unknown): boolean {
  if (typeof value === "number") return true;
  return typeof value === "string" ? value.length <= MAX_MOBILE_STRING : hasNoIdentity(value);
}

/** @returns How many slots the stack needs, or -1 if it must stay on this thread. */
function measure(top: Frame | undefined): number {
  let slots = 0;
  for (let frame = top; frame !== undefined; frame = frame[FrameField.Caller] as Frame | undefined) {
    slots += 1 + frame.length - FrameField.Locals;
    if (slots > MAX_MOBILE_SLOTS || (frame[FrameField.Code] as Unit).id === 0) return -1;
    for (let i = FrameField.Locals; i < frame.length; i++) if (!isMobile(frame[i])) return -1;
  }
  return slots;
}

/** Each frame is a header, which reads as a harmless double, and then its locals. @returns False if it is pinned. */
export function spill(g: number, top: Frame | undefined): boolean {
  const slots = measure(top);
  if (slots < 0) return false;
  let slot = reserveSlots(g, slots);
  for (let frame = top; frame !== undefined; frame = frame[FrameField.Caller] as Frame | undefined) {
    clearSlot(slot);
    words[slot] = (frame[FrameField.Code] as Unit).id;
    words[slot + 1] = ((frame[FrameField.Point] as number) << COUNT_BITS) | frame.length;
    slot += SLOT_SIZE;
    for (let i = FrameField.Locals; i < frame.length; i++, slot += SLOT_SIZE) overwriteSlot(slot, frame[i], "a local");
  }
  return true;
}

export function restore(g: number): Frame | undefined {
  let top: Frame | undefined;
  let callee: Frame | undefined;
  for (let slot = firstSlot(g), end = slotsEnd(g); slot < end; ) {
    const length = words[slot + 1] & ((1 << COUNT_BITS) - 1);
    const frame: Frame = new Array(length);
    frame[FrameField.Caller] = undefined;
    frame[FrameField.Code] = Unit.at(words[slot]).compile();
    frame[FrameField.Point] = words[slot + 1] >> COUNT_BITS;
    slot += SLOT_SIZE;
    for (let i = FrameField.Locals; i < length; i++, slot += SLOT_SIZE) frame[i] = readSlot(slot);
    if (callee === undefined) top = frame;
    else callee[FrameField.Caller] = frame;
    callee = frame;
  }
  return top;
}

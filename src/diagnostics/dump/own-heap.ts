/** What only this thread knows: the stacks of its pinned goroutines, and the names of those that it started. */
import { types } from "node:util";
import { FrameField } from "../../abi.ts";
import { canSpill, isMobile } from "../../execution/frames.ts";
import { Pinned } from "../../execution/pinned.ts";
import { Task } from "../../execution/task.ts";
import { TaskPromise } from "../../execution/task-promise.ts";
import { type Frame, Unit } from "../../linker/unit.ts";
import { NO_THREAD } from "../../memory/arena.ts";
import { allListeners } from "../../scheduler/listeners.ts";
import { type Goroutine, readGoroutine } from "./snapshot.ts";
import { waitingForChild } from "./waits.ts";

export interface OwnHeap {
  pinned: Goroutine[];
  names: [number, string][];
}

/** Runs none of the program's code. */
function describeValue(value: unknown): string {
  if (typeof value === "string") return "a long string";
  if (typeof value !== "object") return `a ${typeof value}`;
  if (types.isProxy(value)) return "a proxy";
  if (Array.isArray(value)) return "an array";
  if (ArrayBuffer.isView(value)) return "a typed array";
  return Object.getPrototypeOf(value) === Task.prototype ? "a task" : "an object";
}

function describeLocal(frame: Frame, unit: Unit, index: number): string {
  const name = unit.info.locals?.[(frame[FrameField.Point] as number) - 1].split(",")[index - FrameField.Locals];
  return `${name ? `\`${name}\`` : "a temporary"} (${describeValue(frame[index])}) in ${unit.info.name || "<anonymous>"}`;
}

function stackOf({ frames }: Pinned): Frame[] {
  const stack: Frame[] = [];
  for (let frame = frames; frame !== undefined; frame = frame[FrameField.Caller] as Frame | undefined)
    stack.push(frame);
  return stack;
}

function findPinningLocal(stack: Frame[]): string | undefined {
  for (const frame of stack) {
    const unit = frame[FrameField.Code];
    const index = frame.findIndex((value, index) => index >= FrameField.Locals && !isMobile(value));
    if (index >= 0 && unit instanceof Unit) return describeLocal(frame, unit, index);
  }
  return undefined;
}

function explainPin(pinned: Pinned, stack: Frame[]): string {
  if (pinned.cancellation !== undefined) return "its cancellation";
  if (pinned.isEntangled) return "promises or callbacks of its own, or a live object of a package or Node";
  if (pinned.isBound) return "its use of a package, a Node API or an AsyncLocalStorage";
  const local = findPinningLocal(stack);
  if (local !== undefined) return local;
  if (stack.some((frame) => !(frame[FrameField.Code] instanceof Unit)))
    return "a function that is calling it back, such as group(), run() or forEach()";
  return canSpill(pinned.frames) ? "what it waits for" : "the size of its stack";
}

function readPinned(pinned: Pinned): Goroutine {
  const goroutine = readGoroutine(pinned.g, NO_THREAD);
  const stack = stackOf(pinned);
  for (const frame of stack) {
    const unit = frame[FrameField.Code];
    if (unit instanceof Unit) goroutine.frames.push(unit.id, frame[FrameField.Point] as number);
  }
  const { joining } = pinned;
  if (joining instanceof Task && joining.state > 0) goroutine.waiting = waitingForChild(joining.state);
  goroutine.pin = explainPin(pinned, stack);
  return goroutine;
}

export function readOwnHeap(): OwnHeap {
  const heap: OwnHeap = { pinned: [], names: [] };
  for (const listener of allListeners()) {
    if (listener instanceof Pinned) heap.pinned.push(readPinned(listener));
    if (!(listener instanceof TaskPromise)) continue;
    const name = TaskPromise.nameOf(listener);
    if (name !== undefined) heap.names.push([TaskPromise.goroutineOf(listener), name]);
  }
  return heap;
}

/** The goroutine that this thread is running, and how it asks to be suspended. */
import { FrameField } from "../abi.ts";
import type { Frame } from "../linker/unit.ts";
import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, MASK_SHIFT, Thread } from "../memory/layout.ts";
import type { Pinned } from "./pinned.ts";

/** Something that a goroutine, or a promise, can wait for. */
export interface Operation<Subject = unknown> {
  /** The same on every thread. Odd if the operation gives whatever value it is woken with, so `read` can be skipped. */
  readonly id: number;
  /** What a goroutine that waits for it is said to be in, in dumps and traces. */
  readonly name: string;
  /** Whether `subject` is needed again on waking, which only this thread can do. */
  readonly pins: boolean;
  /** Whether it only listens for news that may never come. A shutdown ends such waits of callbacks, and awaits the rest. */
  readonly listens: boolean;
  /**
   * Runs once `g` is fully suspended, so whatever it is handed to may wake it at once.
   * @returns False if it completed instead, with the outcome in `g`.
   */
  commit(g: number, subject: Subject): boolean;
  /** Turns the outcome into a value, or throws. */
  read(g: number, subject: Subject): unknown;
  /**
   * For an operation that pins, and that `unpark` does not know: calls it off.
   * @returns False if it has completed.
   */
  withdraw?(g: number, subject: Subject): boolean;
}

export const SUSPENDED: unique symbol = Symbol("gosched.suspended");

const operations: Operation[] = [];

export function operationWith(id: number): Operation {
  return operations[id >> 1];
}

export function operationOf(g: number): Operation {
  return operationWith(words[g + G.Operation] & ((1 << MASK_SHIFT) - 1));
}

export function defineOperation<Subject>(
  pins: boolean,
  commit: Operation<Subject>["commit"],
  read: Operation<Subject>["read"],
  {
    givesValue,
    listens = false,
    withdraw,
    name = "waiting",
  }: { givesValue?: boolean; listens?: boolean; name?: string } & Pick<Operation<Subject>, "withdraw"> = {},
): Operation<Subject> {
  const operation = { id: 2 * operations.length + (givesValue ? 1 : 0), name, pins, listens, commit, read, withdraw };
  operations.push(operation as Operation);
  return operation;
}

/** In place of an operation: a twin has seen the preemption flag. */
export const SAW_FLAG = -1;

class Running {
  /** 0 on main and in native callbacks. */
  g = 0;
  /** Its state on this thread, if it has any. */
  pinned: Pinned | undefined = undefined;
  /** The id of what it is suspending for, since storing a number needs no write barrier. */
  operation: number = SAW_FLAG;
  subject: unknown = undefined;
  /** How many `finally` blocks it is in. Compiled code counts them. */
  masks = 0;
  /** Set when microtasks or I/O may be waiting for the scheduler loop to return. */
  loopMustTurn = false;
}

export const running: Running = new Running();

/** The last frame saved in this unwinding. Until `takeFrames`, each links to its callee. */
let unwound: { frame: Frame | undefined } = { frame: undefined };

/** Storing a new frame in an old object runs V8's write barrier, so the scheduler keeps this one young. */
export function renewUnwinding(): void {
  unwound = { frame: undefined };
}

/** A twin returns this to its caller. */
export function suspendFor<Subject>(operation: Operation<Subject>, subject: Subject): typeof SUSPENDED {
  running.operation = operation.id;
  running.subject = subject;
  return SUSPENDED;
}

/** Each twin on the stack calls this in turn. */
export function saveFrame(frame: Frame): typeof SUSPENDED {
  frame[FrameField.Caller] = unwound.frame;
  unwound.frame = frame;
  return SUSPENDED;
}

/** @returns The whole stack: what has just unwound, on top of the frames that were not resumed yet. */
export function takeFrames(rest: Frame | undefined): Frame | undefined {
  let top = rest;
  for (let frame = unwound.frame; frame !== undefined; ) {
    const callee = frame[FrameField.Caller] as Frame | undefined;
    frame[FrameField.Caller] = top;
    top = frame;
    frame = callee;
  }
  unwound.frame = undefined;
  return top;
}

/**
 * For work that was left to the event loop. The monitor is told too, since the next goroutine may never stop by itself.
 * Settling a promise after a wait counts: the loop may have drained meanwhile, and a continuation can fill it again.
 */
export function askForLoopTurn(): void {
  words[self + Thread.LoopBusy] = 1;
  words[self + Thread.LoopUsed] = 1;
  running.loopMustTurn = true;
}

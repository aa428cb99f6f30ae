/** Values that each thread makes for itself. What crosses is the recipe: an id, and the two functions. */
import { AsyncResource } from "node:async_hooks";
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { entangle } from "../linker/contact.ts";
import { shareInternal } from "../linker/packages.ts";
import { patternUsers } from "../linker/patterns.ts";
import { bodies } from "../linker/per-thread-copy.ts";
import { allocate } from "../memory/allocator.ts";
import { onMain, thisThread } from "../memory/arena.ts";
import { wakeThread } from "../scheduler/threads.ts";
import { currentOwner } from "./owner.ts";
import { running } from "./running.ts";

export interface PerThread<T> {
  /** This thread's value, made on first use. The calling goroutine stays on this thread from now on. */
  get(): T;
}

interface Recipe extends PerThread<unknown> {
  id: number;
  init: () => unknown;
  dispose: ((value: never) => unknown) | undefined;
}

/** By id, in the order in which their initialisers returned. */
const made = new Map<number, { value: unknown; dispose: Recipe["dispose"] }>();
const beingMade = new Set<number>();
const noContext = new AsyncResource("gosched");
let isDisposing = false;

/** For code that works for the whole thread: no goroutine owns it, so cancelling one does not interrupt it. */
export function runForThread<T>(action: () => T): T {
  const { g, pinned } = running;
  running.g = 0;
  running.pinned = undefined;
  try {
    return noContext.runInAsyncScope(action);
  } finally {
    running.g = g;
    running.pinned = pinned;
  }
}

bodies.run = runForThread;
patternUsers.current = currentOwner;

/** An initialiser that fails has made nothing, and the next `get` tries again. */
function make({ id, init, dispose }: Recipe): unknown {
  if (beingMade.has(id)) throw new GoError("ERR_GO_ARGUMENT", "A perThread() initialiser asked for its own value.");
  beingMade.add(id);
  try {
    const value = runForThread(init);
    made.set(id, { value, dispose });
    if (value instanceof Promise) value.catch(() => made.delete(id));
    return value;
  } finally {
    beingMade.delete(id);
  }
}

function get(this: Recipe | undefined): unknown {
  if (this?.get !== get) throw badArgument("Call get() on what perThread() returned", this, "Write () => value.get().");
  entangle();
  const entry = made.get(this.id);
  return entry === undefined ? make(this) : entry.value;
}

shareInternal("perThread.get", get);

export function perThread<T>(init: () => T, dispose?: (value: Awaited<T>) => unknown): PerThread<T> {
  if (typeof init !== "function") throw badArgument("perThread() takes a function that makes the value", init);
  if (dispose !== undefined && typeof dispose !== "function")
    throw badArgument("The second argument of perThread() is a function that disposes of the value", dispose);
  // An address is a number that no other thread can come up with.
  return Object.freeze({ id: allocate(1), init, dispose, get } as PerThread<T>);
}

/** An M counts as active meanwhile, and afterwards goes to sleep again, which is when it may retire. */
function setDisposing(isBusy: boolean): void {
  isDisposing = isBusy;
  if (!onMain) wakeThread(thisThread);
}

/**
 * Starts the disposer of the newest value, which may use older ones. Its failure is an unhandled rejection.
 * @returns Whether this thread has nothing left to dispose of. Until then, call it whenever no goroutine is here.
 */
export function disposeThreadValues(): boolean {
  if (isDisposing) return false;
  for (const [id, { value, dispose }] of [...made].reverse()) {
    made.delete(id);
    if (dispose === undefined) continue;
    setDisposing(true);
    Promise.resolve(value)
      .then(dispose as (value: unknown) => unknown, () => {})
      .finally(() => setDisposing(false));
    return false;
  }
  return true;
}

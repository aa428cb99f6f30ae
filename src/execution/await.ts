/** What `await` does in a twin. */
import { Contact, contact } from "../linker/contact.ts";
import { readyPinned } from "../scheduler/ready.ts";
import { isData } from "./foreign.ts";
import { type Pinned, runningPinned } from "./pinned.ts";
import { askForLoopTurn, defineOperation, type Operation, suspendFor } from "./running.ts";
import { joining, Task } from "./task.ts";

interface NativeWait {
  value: unknown;
  threw: boolean;
  /** The goroutine, for as long as it waits. */
  waiter: Pinned | undefined;
}

export const resumption = {
  /** Runs a goroutine from a microtask. */
  runNow(_g: number): void {},
};

function settle(wait: NativeWait, value: unknown, threw: boolean): void {
  const pinned = wait.waiter;
  if (pinned === undefined) return;
  wait.waiter = undefined;
  wait.value = value;
  wait.threw = threw;
  if (pinned.isBound && !pinned.isEntangled && !isData(value)) pinned.isEntangled = true;
  // An entangled goroutine continues in this very microtask, as it would natively, or it could miss an event.
  if (pinned.isEntangled) resumption.runNow(pinned.g);
  else readyPinned(pinned.g, false);
}

const awaitNatively = defineOperation<NativeWait>(
  true,
  (_g, wait) => {
    wait.waiter = runningPinned();
    Promise.resolve(wait.value).then(
      (value) => settle(wait, value, false),
      (error) => settle(wait, error, true),
    );
    askForLoopTurn();
    return true;
  },
  (_g, wait) => {
    if (wait.threw) throw wait.value;
    return wait.value;
  },
  {
    name: "await promise",
    // While native code is in a `try`, it is left to fail by itself, so that its `finally` runs first.
    // A plain value may be what a completed operation gave, so it is never dropped.
    withdraw(_g, wait) {
      if (wait.waiter === undefined || wait.waiter.nativeTries > 0 || !isThenable(wait.value)) return false;
      wait.waiter = undefined;
      return true;
    },
  },
);

export function isThenable(value: unknown): boolean {
  if (typeof value !== "object" && typeof value !== "function") return false;
  return typeof (value as PromiseLike<unknown> | null)?.then === "function";
}

/** Empties the JavaScript stack, and continues with the same value. */
export const unwinding: Operation = defineOperation<unknown>(
  false,
  () => false,
  (_g, value) => value,
);

/** Natively every `await` empties the stack, and async functions may count on that to recurse without end. */
const AWAITS_BETWEEN_UNWINDINGS = 2048;
const awaits = { untilUnwinding: AWAITS_BETWEEN_UNWINDINGS };

/** @returns The value if it is there already and nothing native could tell the difference, or else SUSPENDED. */
export function awaitValue(value: unknown): unknown {
  const isPrimitive = typeof value !== "object" && typeof value !== "function";
  return --awaits.untilUnwinding > 0 && isPrimitive && contact.level === Contact.None ? value : awaitSlowly(value);
}

function awaitSlowly(awaited: unknown): unknown {
  const isFree = contact.level === Contact.None;
  if (!isFree) awaits.untilUnwinding = AWAITS_BETWEEN_UNWINDINGS;
  const isTask = awaited instanceof Task;
  if (isTask && (!isFree || awaited.isPending)) return suspendFor(joining, awaited);
  if (!isTask && (!isFree || isThenable(awaited)))
    return suspendFor(awaitNatively, { value: awaited, threw: false, waiter: undefined });
  const value = isTask ? awaited.take() : awaited;
  if (awaits.untilUnwinding > 0) return value;
  awaits.untilUnwinding = AWAITS_BETWEEN_UNWINDINGS;
  return suspendFor(unwinding, value);
}

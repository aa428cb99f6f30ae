/**
 * `group`. Its record is a latch that closes when the body and every child have ended. Its `go` function is the handle,
 * so a child can start siblings. Each thread watches the children that it started, as for `go.with`.
 */
import type { Use } from "../abi.ts";
import { GoError } from "../errors.ts";
import { onAbort } from "../execution/abort.ts";
import { BodyScope } from "../execution/body-scope.ts";
import { PendingOperation } from "../execution/promises.ts";
import { call, type Routine, runRoutine, runWithPromises, waitRegardless } from "../execution/routine.ts";
import { defineOperation } from "../execution/running.ts";
import { abortShared, newSharedSignal } from "../execution/shared-signal.ts";
import { TaskPromise } from "../execution/task-promise.ts";
import { giveTwin } from "../execution/twins.ts";
import { closeLatch, destroyWaitable, newWaitable, parkOnLatch } from "../execution/waitable.ts";
import { words } from "../memory/arena.ts";
import { add, compareAndSet, load } from "../memory/atomics.ts";
import { Channel, HandleKind, Outcome } from "../memory/layout.ts";
import type { GroupOptions } from "../types.ts";
import { type AnyFunction, Tag } from "../values/code.ts";
import { defineHandleType, track } from "../values/handles.ts";
import { clearSlot, peekSlot, SLOT_SIZE, writeSlot } from "../values/slots.ts";
import { variantOfGo } from "./go.ts";
import { checkFunction, checkLimit, checkOptions, watchCaller } from "./options.ts";
import { acquiring, MAX_PERMITS, Semaphore } from "./sync/semaphore.ts";

/** The body and the children that have not ended. Anyone, atomically; it never rises from 0. */
const MEMBERS = Channel.Length;
/** Two slots: the signal that the first error aborts, and the semaphore for the limit, if there is one. */
const SIGNAL = Channel.Own;
const PLACES = Channel.Own + SLOT_SIZE;

const records = new WeakMap<object, number>();

/** One thread's view of a group. */
class Group {
  readonly record: number;
  readonly signal: AbortSignal;
  readonly go: object = variantOfGo(undefined, (task, launchNow) => this.adopt(task, launchNow));
  private readonly places: Semaphore | undefined;
  /** The first error itself, if it arose on this thread. The signal has only a copy. */
  private failure: { error: unknown } | undefined;

  constructor(record: number) {
    this.record = record;
    this.signal = peekSlot(record + SIGNAL) as AbortSignal;
    this.places = peekSlot(record + PLACES) as Semaphore | undefined;
    records.set(this.go, record);
  }

  get error(): unknown {
    return this.failure ? this.failure.error : this.signal.reason;
  }

  fail(error: unknown): void {
    if (this.signal.aborted) return;
    this.failure = { error };
    abortShared(this.signal, error);
  }

  private enter(): boolean {
    for (let members = load(this.record + MEMBERS); members > 0; members = load(this.record + MEMBERS)) {
      if (compareAndSet(this.record + MEMBERS, members, members + 1)) return true;
    }
    return false;
  }

  leave(): void {
    if (add(this.record + MEMBERS, -1) === 1) closeLatch(this.record);
  }

  /** A child that is cancelled is launched at once, whatever the limit: it ends without running. */
  private adopt(task: TaskPromise, launchNow: () => void): void {
    if (!this.enter()) {
      task.cancel();
      launchNow();
      throw new GoError("ERR_GO_CLOSED", "This group has ended. Call its go() only from its body or its children.");
    }
    const { places, signal } = this;
    const extras = TaskPromise.extrasOf(task);
    const stopWatching = signal.aborted ? undefined : onAbort(signal, () => task.cancel(this.error));
    let hasPlace = false;
    extras.isObserved = true;
    extras.onEnd.push((outcome, error) => {
      stopWatching?.();
      const hasTimedOut = outcome === Outcome.Cancelled && (error as Error | null)?.name === "TimeoutError";
      if (outcome === Outcome.Threw || hasTimedOut) this.fail(error);
      if (hasPlace) places?.release();
      this.leave();
    });
    const start = (wasAdmitted: boolean): void => {
      hasPlace = wasAdmitted;
      extras.onCancel = undefined;
      if (signal.aborted) task.cancel(this.error);
      launchNow();
    };
    if (places === undefined || signal.aborted || extras.canceller !== undefined) {
      start(false);
    } else if (acquiring.tryPass(places, 1)) {
      start(true);
    } else {
      const request = { handle: places, amount: 1 };
      const turn = new PendingOperation(
        acquiring.operation,
        request,
        () => start(true),
        () => start(false),
        0,
      );
      extras.onCancel = () => turn.callOff(undefined);
      turn.commit();
    }
  }
}

function newGroup(limit = Number.POSITIVE_INFINITY): Group {
  const record = newWaitable(HandleKind.Group);
  words[record + MEMBERS] = 1;
  writeSlot(record + SIGNAL, newSharedSignal(), "a group");
  writeSlot(record + PLACES, limit > MAX_PERMITS ? undefined : new Semaphore(limit), "a group");
  const group = new Group(record);
  track(record, group.go);
  return group;
}

const joining = defineOperation<Group>(
  true,
  (g, group) => parkOnLatch(g, group.record),
  () => {},
  { name: "group" },
);

let ended: DOMException | undefined;

/** Only copies of it are seen. It has no stack, since formatting one cost more than all the rest of a small group. */
function endReason(): DOMException {
  ended ??= Object.assign(new DOMException("The group has ended", "AbortError"), {
    stack: "AbortError: The group has ended",
  });
  return ended;
}

/** A body that can wait runs natively, so that each of its waits is a promise that can be rejected. */
function* runBody(group: Group, body: AnyFunction): Routine {
  const { go, signal } = group;
  const scope = Tag.codeOf(body)?.info.returnsNothing ? undefined : new BodyScope(signal);
  try {
    return yield scope ? call(() => scope.run(() => body({ go, signal }))) : call(body, { go, signal });
  } catch (error) {
    return group.fail(error);
  } finally {
    scope?.close();
  }
}

function* runGroup(body: AnyFunction, options: GroupOptions): Routine {
  checkFunction("group()", body);
  checkLimit(checkOptions("group()", options, ["limit"]).limit);
  const group = newGroup(options.limit);
  const { signal } = group;
  const stopWatching = watchCaller(options, "group", (reason) => group.fail(reason));
  const result = signal.aborted ? undefined : yield* runBody(group, body);
  group.leave();
  try {
    yield waitRegardless(joining, group);
  } finally {
    stopWatching();
  }
  if (signal.aborted) throw group.error;
  abortShared(signal, endReason());
  return result;
}

export function group(body: AnyFunction, options: GroupOptions = {}): Promise<unknown> {
  return runWithPromises(runGroup(body, options));
}

giveTwin(group, (use: Use, _self: unknown, body: AnyFunction, options: GroupOptions = {}) =>
  runRoutine(use, runGroup(body, options)),
);

defineHandleType(HandleKind.Group, {
  open: (record) => new Group(record).go,
  addressOf: (value) => records.get(value),
  destroy(record) {
    clearSlot(record + SIGNAL);
    clearSlot(record + PLACES);
    destroyWaitable(record);
  },
});

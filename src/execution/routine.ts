/**
 * The runtime's own async functions, such as `mutex.run`, which call the user's code and wait. Each is written once,
 * as a generator of steps. An awaited call in a goroutine runs it as a pinned frame; any other, with promises.
 */
import { FrameField, Use } from "../abi.ts";
import type { Frame } from "../linker/unit.ts";
import type { AnyFunction } from "../values/code.ts";
import { awaitValue, isThenable } from "./await.ts";
import { enterTry, leaveTry } from "./cancellation.ts";
import { overdueTurn } from "./loop-turns.ts";
import { ownContinuations } from "./owner.ts";
import { perform, performRegardless } from "./promises.ts";
import { type Operation, running, SUSPENDED, saveFrame, suspendFor } from "./running.ts";
import { twinOf } from "./twins.ts";

type Step =
  { fn: AnyFunction; args: unknown[] } | { fn?: undefined; operation: Operation; subject: unknown; masks: number };

export type Routine<T = unknown> = Generator<Step, T, unknown>;

/** Gives what `await fn(...args)` would. */
export function call(fn: AnyFunction, ...args: unknown[]): Step {
  return { fn, args };
}

export function wait<Subject>(operation: Operation<Subject>, subject: Subject): Step {
  return { operation: operation as Operation, subject, masks: 0 };
}

/** A wait that cancellation does not end, as if it were in a `finally`. */
export function waitRegardless<Subject>(operation: Operation<Subject>, subject: Subject): Step {
  return { operation: operation as Operation, subject, masks: 1 };
}

/** A frame's point is how many masks its step added. */
const routineCode = {
  id: 0,
  resume(frame: Frame, value: unknown, threw: boolean): unknown {
    running.masks -= frame[FrameField.Point] as number;
    return advance(frame[FrameField.Locals] as Routine, value, threw);
  },
};

function begin(step: Step): unknown {
  if (step.fn === undefined) {
    running.masks += step.masks;
    return suspendFor(step.operation, step.subject);
  }
  const { fn, args } = step;
  const twin = twinOf(fn);
  return twin === undefined ? fn(...args) : twin(Use.Awaited, undefined, ...args);
}

function advance(routine: Routine, resumedWith: unknown, isError: boolean): unknown {
  let value = resumedWith;
  let threw = isError;
  for (;;) {
    let step: Step | undefined;
    if (threw || !isThenable(value)) {
      const next = threw ? routine.throw(value) : routine.next(value);
      if (next.done) return next.value;
      step = next.value;
    }
    try {
      value = step === undefined ? awaitValue(value) : begin(step);
      threw = false;
    } catch (error) {
      value = error;
      threw = true;
    }
    if (value === SUSPENDED) return saveFrame([undefined, routineCode, step && !step.fn ? step.masks : 0, routine]);
  }
}

function promiseFor(step: Step): unknown {
  if (step.fn !== undefined) return Reflect.apply(step.fn, undefined, step.args);
  return step.masks > 0 ? performRegardless(step.operation, step.subject) : perform(step.operation, () => step.subject);
}

/** A goroutine that is cancelled while it awaits this waits for the routine's cleanup. */
export async function runWithPromises<T>(routine: Routine<T>): Promise<T> {
  ownContinuations();
  const owner = enterTry();
  try {
    let next = routine.next();
    while (!next.done) {
      let value: unknown;
      try {
        value = await promiseFor(next.value);
      } catch (error) {
        next = routine.throw(error);
        continue;
      }
      next = routine.next(value);
    }
    const turn = overdueTurn();
    if (turn !== undefined) await turn;
    return next.value;
  } finally {
    leaveTry(owner);
  }
}

/** For a twin. */
export function runRoutine(use: Use, routine: Routine): unknown {
  return use === Use.Awaited ? advance(routine, undefined, false) : runWithPromises(routine);
}

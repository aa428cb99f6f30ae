/** Twins of the array iteration methods, so that a callback can be preempted without holding the thread. */
import { FrameField, ITERATION_METHODS, Use } from "../abi.ts";
import type { Frame } from "../linker/unit.ts";
import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";
import { throwIfCancelled } from "./cancellation.ts";
import { guardMutators } from "./mutators.ts";
import { SUSPENDED, saveFrame } from "./running.ts";
import { giveTwin, type Twin, twinOf } from "./twins.ts";

type Method = (typeof ITERATION_METHODS)[number];

const IN_CALLBACK = 0;
const AT_SAFEPOINT = 1;

function isFlagRaised(): boolean {
  return words[self + Thread.Flag] !== 0;
}

class Iteration {
  private readonly method: Method;
  private readonly array: unknown[];
  private readonly length: number;
  private readonly callback: Twin;
  private readonly receiver: unknown;
  private index = 0;
  private element: unknown;
  private result: unknown;

  constructor(method: Method, array: unknown[], callback: Twin, extra: unknown[]) {
    this.method = method;
    this.array = array;
    this.length = array.length;
    this.callback = callback;
    this.receiver = method === "reduce" ? undefined : extra[0];
    if (method === "map") this.result = new Array(array.length);
    else if (method === "filter") this.result = [];
    else if (method === "reduce") this.result = extra.length > 0 ? extra[0] : array[this.index++];
    else if (method === "some" || method === "every") this.result = method === "every";
    else this.result = method === "findIndex" ? -1 : undefined;
  }

  /** Takes in what the callback returned, and moves on. */
  accept(answer: unknown): void {
    const { method } = this;
    const index = this.index++;
    if (method === "map") (this.result as unknown[])[index] = answer;
    else if (method === "reduce") this.result = answer;
    else if (method === "filter") {
      if (answer) (this.result as unknown[]).push(this.element);
    } else if (method !== "forEach" && Boolean(answer) !== (method === "every")) {
      this.result = method === "find" ? this.element : method === "findIndex" ? index : Boolean(answer);
      this.index = this.length;
    }
  }

  run(): unknown {
    const { method, array, callback, receiver } = this;
    const visitsHoles = method === "find" || method === "findIndex";
    const use = method === "forEach" ? Use.Discarded : Use.Value;
    while (this.index < this.length) {
      const index = this.index;
      const element = array[index];
      if (element === undefined && !visitsHoles && !(index in array)) {
        this.index++;
        continue;
      }
      this.element = element;
      const answer =
        method === "reduce"
          ? callback(use, receiver, this.result, element, index, array)
          : callback(use, receiver, element, index, array);
      if (answer === SUSPENDED) return saveFrame([undefined, iterationCode, IN_CALLBACK, this]);
      this.accept(answer);
      if (isFlagRaised()) return saveFrame([undefined, iterationCode, AT_SAFEPOINT, this]);
    }
    return this.result;
  }
}

/** Takes the place of a unit in a frame. Id 0 keeps the frame on this thread. */
const iterationCode = {
  id: 0,
  resume(frame: Frame, value: unknown, threw: boolean): unknown {
    if (threw) throw value;
    const iteration = frame[FrameField.Locals] as Iteration;
    if (frame[FrameField.Point] === IN_CALLBACK) iteration.accept(value);
    else throwIfCancelled();
    return iteration.run();
  },
};

export function installArrayTwins(): void {
  guardMutators();
  for (const method of ITERATION_METHODS) {
    const native = Array.prototype[method];
    giveTwin(native, (_use: Use, array: unknown[], fn: unknown, ...extra: unknown[]): unknown => {
      const callback = twinOf(fn);
      const isOrdinary = Array.isArray(array) && array.constructor === Array && 0 in array;
      if (callback === undefined || !isOrdinary) return Reflect.apply(native, array, [fn, ...extra]);
      return new Iteration(method, array, callback, extra).run();
    });
  }
}

/**
 * Goroutines for the runtime to run, suspend and move. Each is a list of steps, in the form that the compiler gives a
 * function: a twin and a resumer, whose frame holds the arguments. What each step gives is noted.
 */
import { FrameField, Use } from "../../../../src/abi.ts";
import { SUSPENDED, saveFrame } from "../../../../src/execution/running.ts";
import { giveTwin, tag, twinOf } from "../../../../src/execution/twins.ts";
import { Unit } from "../../../../src/linker/unit.ts";
import { words } from "../../../../src/memory/arena.ts";
import { store, wait } from "../../../../src/memory/atomics.ts";
import { self } from "../../../../src/memory/counters.ts";
import { Thread } from "../../../../src/memory/layout.ts";
import { go } from "../../../../src/primitives/go.ts";
import { SCRATCH } from "../../engine/limits.js";

let lastId = 0;
let notes;

export function noteIn(shared) {
  notes = shared.notes;
}

function spell(value) {
  if (value?.key === undefined) return `${value ?? "-"}`;
  return `${value.key}=${value.ok ? spell(value.value) : "closed"}`;
}

export function note(name, value) {
  notes.push([name, spell(value)]);
}

/** `keep` gives the locals that a frame saves. */
function define(name, steps, keep) {
  const unit = new Unit().describe(++lastId, { url: "", info: { name, text: "", captures: [] } });
  const proceed = (from, locals) => {
    for (let point = from; point < steps.length; point++) {
      const value = steps[point](...locals);
      if (value === SUSPENDED) return saveFrame([undefined, unit, point + 1, ...keep(locals)]);
      note(name, value);
    }
  };
  const stop = (error) => {
    if (error.name !== "AbortError" && error.code !== "ERR_GO_CLOSED") MEMORY.fail(`${name} threw ${error.stack}`);
    note(name, error.name === "AbortError" ? "cancelled" : "closed");
  };
  const guarded = (from, locals) => {
    try {
      return proceed(from, locals);
    } catch (error) {
      return stop(error);
    }
  };
  unit.resume = (frame, value, threw) => {
    if (threw) return stop(value);
    note(name, value);
    return guarded(frame[FrameField.Point], frame.slice(FrameField.Locals));
  };
  unit.instance = tag(() => {}, unit, null);
  giveTwin(unit.instance, (_use, _self, ...args) => guarded(0, args));
  return unit.instance;
}

/** Every thread must define the same goroutines in the same order. Each step gets the goroutine's arguments. */
export function goroutine(name, ...steps) {
  return define(name, steps, (locals) => locals);
}

/** It holds an object, so only the thread that starts it can resume it. */
export function pinnedGoroutine(name, ...steps) {
  return define(name, steps, (locals) => [...locals, {}]);
}

/** It has no more use for its arguments once it waits, so its frame keeps no handle alive. */
export function forgetfulGoroutine(name, step) {
  return define(name, [step], () => []);
}

/** `await receiver.fn(...args)`. */
export function awaited(fn, receiver, ...args) {
  return twinOf(fn)(Use.Awaited, receiver, ...args);
}

export const send = (value) => (channel) => awaited(channel.send, channel, value);
export const receive = (channel) => awaited(channel.recv, channel);
export const spawn = (fn) => () => twinOf(go)(Use.Discarded, undefined, fn);
export const safepoint = () => (words[self + Thread.Flag] === 0 ? undefined : SUSPENDED);

/** A call that keeps its thread, and its P if nobody takes that, until another goroutine opens the gate. */
export const blockAt = (gate) => () => wait(SCRATCH + gate, 0);
export const open = (gate) => () => store(SCRATCH + gate, 1);

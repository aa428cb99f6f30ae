import { setTimeout as nodeSleep } from "node:timers/promises";
import { gosched, sleep, stats } from "gosched";

/** A number below `limit` that depends only on the arguments, so that a goroutine needs no object to draw one. */
export function draw(seed, index, limit) {
  let mixed = Math.imul(seed ^ Math.imul(index + 1, 0x9e3779b1), 0x2c1b3c6d);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x297a2d39);
  return ((mixed ^ (mixed >>> 15)) >>> 0) % limit;
}

export function compute(ms) {
  for (const end = Date.now() + ms; Date.now() < end; );
}

export function block(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Goes straight on, yields, or sleeps for a moment. */
export async function dawdle(seed) {
  const choice = draw(seed, 50, 16);
  if (choice === 0) await sleep(draw(seed, 51, 4) / 8);
  else if (choice < 8) await gosched();
}

export function expect(actual, expected) {
  if (actual !== expected) throw new Error(`got ${actual} in place of ${expected}`);
}

export function ignoreCancellation(error) {
  if (error.name !== "AbortError" && error.name !== "TimeoutError") throw error;
}

/** Lets a task run for a moment, cancels it, and waits for its end. */
export async function cutShort(task, seed) {
  try {
    await dawdle(seed);
    task.cancel();
    await task;
  } catch (error) {
    ignoreCancellation(error);
  }
}

export async function waitForGoroutines(count) {
  while (stats().goroutines > count) await nodeSleep(1);
}

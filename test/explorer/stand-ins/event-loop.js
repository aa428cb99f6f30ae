/** One thread's event loop. A timeout fires like the timeout of a wait: when all else is still, or by a preemption. */
import { thisThread, words } from "../../../src/memory/arena.ts";
import { SUBSCRIPTIONS } from "../engine/limits.js";

const SUBSCRIPTION = SUBSCRIPTIONS + thisThread;
/** An M can turn its loop until a stopped thread goes on, such as one that has counted a P idle and not yet made it so. */
const TURNS_BEFORE_YIELDING = 4;

const immediates = [];
const timeouts = [];
let onNotified;
let isHeldOpen = false;

function enqueue(queue, callback, args) {
  const task = { callback, args };
  queue.push(task);
  return task;
}

function dequeue(queue, task) {
  if (queue.includes(task)) queue.splice(queue.indexOf(task), 1);
}

/** The only interval is the one that keeps the loop alive. */
const keeper = {
  ref() {
    isHeldOpen = true;
  },
  unref() {
    isHeldOpen = false;
  },
};

export function isAlive() {
  return isHeldOpen || immediates.length > 0 || timeouts.length > 0;
}

export default {
  setImmediate: (callback, ...args) => enqueue(immediates, callback, args),
  clearImmediate: (task) => dequeue(immediates, task),
  setTimeout: (callback, _ms, ...args) => enqueue(timeouts, callback, args),
  clearTimeout: (task) => dequeue(timeouts, task),
  setInterval: () => keeper,
};

const notification = {
  // biome-ignore lint/suspicious/noThenProperty: it stands in for a promise
  then(callback) {
    onNotified = callback;
  },
};

export function waitAsync(view, address, value) {
  return { async: Atomics.subscribe(view, address, value, thisThread), value: notification };
}

function perform({ callback, args }) {
  callback(...args);
}

export function runImmediates() {
  for (let turns = 1; immediates.length > 0; turns++) {
    if (turns % TURNS_BEFORE_YIELDING === 0) Atomics.wait(words, SUBSCRIPTION, words[SUBSCRIPTION], 1);
    perform(immediates.shift());
  }
}

/** Returns when it has nothing to wait for, or when `onIdle`, which it calls before each wait, returns true. */
export function runEventLoop(onIdle) {
  for (runImmediates(); onNotified !== undefined || timeouts.length > 0; runImmediates()) {
    const address = words[SUBSCRIPTION];
    if (onNotified !== undefined && address === 0) {
      enqueue(immediates, onNotified, []);
      onNotified = undefined;
    } else if (timeouts.length > 0) {
      Atomics.wait(words, SUBSCRIPTION, address, 1);
      if (words[SUBSCRIPTION] === address) perform(timeouts.shift());
    } else {
      if (onIdle?.()) return;
      Atomics.wait(words, SUBSCRIPTION, address);
    }
  }
}

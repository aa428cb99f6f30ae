/** The story of one run: its accesses to words that threads share, and the functions that made them. */

const CALLERS = 4;
/** A run that has no end repeats itself long before this. */
const MOST_ACCESSES = 5000;
const PLUMBING = /^(load|store|add|exchange|compareAndSet|lockSlowly|allocateUnseen|freeUnseen|)$/;

export function callers() {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 24;
  const frames = new Error().stack.split("\n").filter((frame) => frame.includes("(explorer:"));
  Error.stackTraceLimit = stackTraceLimit;
  const names = frames.map((frame) => /at (\S+?)\$* /.exec(frame)?.[1] ?? "");
  return names.filter((name) => !PLUMBING.test(name)).slice(0, CALLERS);
}

export class Trace {
  accesses = [];
  /** By word: a bit for each thread that has used it, and bit 0 if any has written it. */
  users = new Map();

  access(thread, word, isWrite, value) {
    if (this.accesses.length === MOST_ACCESSES) return;
    this.accesses.push({ thread, word, isWrite, value, callers: callers() });
    this.users.set(word, this.users.get(word) | (1 << thread) | Number(isWrite));
  }

  toString() {
    const isShared = ({ thread, word }) => this.users.get(word) & 1 && this.users.get(word) !== ((1 << thread) | 1);
    const describe = ({ thread, word, isWrite, value, callers }) =>
      `thread ${thread} ${isWrite ? "writes" : "reads "} [${word}] = ${value}`.padEnd(40) + callers.join(" < ");
    return this.accesses.filter(isShared).map(describe).join("\n");
  }
}

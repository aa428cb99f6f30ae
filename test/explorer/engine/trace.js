/** The story of one run: its accesses to words that threads share, and the functions that made them. */

const CALLERS = 4;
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

  access(thread, word, isWrite, value) {
    this.accesses.push({ thread, word, isWrite, value, callers: callers() });
  }

  toString() {
    const { accesses } = this;
    const isShared = (a) =>
      accesses.some((b) => b.word === a.word && b.thread !== a.thread && (a.isWrite || b.isWrite));
    const describe = ({ thread, word, isWrite, value, callers }) =>
      `thread ${thread} ${isWrite ? "writes" : "reads "} [${word}] = ${value}`.padEnd(40) + callers.join(" < ");
    return accesses.filter(isShared).map(describe).join("\n");
  }
}

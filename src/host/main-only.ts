/**
 * A worker's `process` has an empty stdin, and hears of no signal and no exit of the process. The project's code is
 * told so. Packages often touch these in passing as they load, and are left to get what any worker gives them.
 */
import { GoError } from "../errors.ts";

function isCalledByProject(): boolean {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 32;
  const frames = new Error().stack?.split("\n").slice(1) ?? [];
  Error.stackTraceLimit = stackTraceLimit;
  const caller = frames.find((frame) => !frame.includes(__filename) && !/\bnode:/.test(frame));
  return caller !== undefined && !caller.includes("node_modules");
}

function refuse(what: string, example: string): void {
  if (!isCalledByProject()) return;
  throw new GoError(
    "ERR_GO_UNSUPPORTED",
    `Only the main thread can ${what}. Do it there, or write go.main(${example}).`,
  );
}

export function refuseMainOnlyParts(): void {
  const readStdin = Object.getOwnPropertyDescriptor(process, "stdin")?.get;
  Object.defineProperty(process, "stdin", {
    configurable: true,
    get(): unknown {
      refuse("read process.stdin", "() => text(process.stdin)");
      return readStdin?.call(process);
    },
  });
  process.on("newListener", (event) => {
    if (/^(SIG|exit$|beforeExit$)/.test(String(event)))
      refuse(`listen for "${String(event)}"`, `() => void process.on("${String(event)}", …)`);
  });
}

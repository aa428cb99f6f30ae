/** A trace from its start until its file is complete. */
import { closeSync, openSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { setImmediate } from "node:timers/promises";
import { inspect } from "node:util";
import { GoError, startRecording } from "../../runtime.ts";
import { convert } from "./convert.ts";

export interface TraceOptions {
  /** How many of the newest events to keep. Each takes 32 bytes until the trace stops. */
  maxEvents?: number;
}

export interface Trace {
  /** Stops recording at once, and resolves when the file is complete. */
  stop(): Promise<void>;
}

const DEFAULT_EVENTS = 2 ** 20;
const LEAST_EVENTS = 1000;
const MOST_EVENTS = 2 ** 22;

function checkMaxEvents(maxEvents: number): void {
  if (Number.isInteger(maxEvents) && maxEvents >= LEAST_EVENTS && maxEvents <= MOST_EVENTS) return;
  throw new GoError(
    "ERR_GO_ARGUMENT",
    `The number of events to keep must be a whole number from ${LEAST_EVENTS} to ${MOST_EVENTS}, but got ${inspect(maxEvents)}.`,
  );
}

function open(path: string | URL): number {
  try {
    return openSync(path, "w");
  } catch (cause) {
    const message = `The trace cannot be written: ${(cause as Error).message}. Give the path of a file in a folder that exists.`;
    throw new GoError("ERR_GO_ARGUMENT", message, { cause });
  }
}

/** Starts recording. @returns What stops it and writes the file, a piece for each step, so that exit can do the rest. */
export function beginTrace(path: string | URL, maxEvents: number = DEFAULT_EVENTS): Generator<void> {
  checkMaxEvents(maxEvents);
  // In this order, a second trace is refused before it can empty the file of the first.
  const stopRecording = startRecording(maxEvents);
  let file: number;
  try {
    file = open(path);
  } catch (error) {
    stopRecording();
    throw error;
  }
  function* write(): Generator<void> {
    try {
      const program = process.argv[1] === undefined ? "node" : relative(process.cwd(), process.argv[1]);
      for (const piece of convert(stopRecording(), program)) yield writeFileSync(file, piece);
    } finally {
      closeSync(file);
    }
  }
  return write();
}

/** Records the scheduler's events, and writes them to `path` for Perfetto at `stop()`, or else when the process exits. */
export function trace(path: string | URL, options?: TraceOptions): Trace {
  const steps = beginTrace(path, options?.maxEvents);
  const finishNow = (): void => void [...steps];
  async function finish(): Promise<void> {
    try {
      while (!steps.next().done) await setImmediate();
    } finally {
      process.off("exit", finishNow);
    }
  }
  process.on("exit", finishNow);
  let finished: Promise<void> | undefined;
  return { stop: () => (finished ??= finish()) };
}

/** Reads a trace file a piece at a time, since it can be longer than any string. */
import { closeSync, openSync, readSync } from "node:fs";
import { FIRST_LINE, LAST_LINE, type TraceEvent } from "../trace/format.ts";

const PIECE_BYTES = 2 ** 20;

function* linesOf(path: string): Generator<string> {
  const file = openSync(path, "r");
  try {
    const [buffer, decoder] = [Buffer.allocUnsafe(PIECE_BYTES), new TextDecoder()];
    let rest = "";
    for (let size = readSync(file, buffer); size > 0 && rest.length < PIECE_BYTES; size = readSync(file, buffer)) {
      const lines = (rest + decoder.decode(buffer.subarray(0, size), { stream: true })).split("\n");
      rest = lines.pop() as string;
      yield* lines;
    }
    yield rest;
  } finally {
    closeSync(file);
  }
}

export function readTrace(path: string, visit: (event: TraceEvent) => void): void {
  const advice = "Make one with `gosched trace`, and do not reformat it.";
  let number = 0;
  for (const rawLine of linesOf(path)) {
    const line = rawLine.trimEnd();
    if (++number === 1) {
      if (line !== FIRST_LINE) throw new Error(`${path} is not a trace from gosched. ${advice}`);
    } else if (line === LAST_LINE && number > 2) {
      return;
    } else {
      try {
        visit(JSON.parse(line.endsWith(",") ? line.slice(0, -1) : line));
      } catch (cause) {
        throw new Error(`${path} is cut short or damaged at line ${number}. ${advice}`, { cause });
      }
    }
  }
  throw new Error(`${path} is cut short after line ${number}. ${advice}`);
}

/**
 * Completing an error's stack. V8 sees only the frames that have run since the last suspension, and below them the
 * scheduler's. Those are replaced by the callers that are still suspended, and by where the goroutine was started.
 */
import { FrameField } from "../abi.ts";
import { type Frame, Unit } from "../linker/unit.ts";
import { halves } from "../memory/arena.ts";
import { GHalf } from "../memory/layout.ts";
import { READ_ONLY } from "../values/snapshots.ts";
import { isCancellation } from "./cancellation.ts";
import { describePosition, describeSite } from "./sites.ts";

const AT = "\n    at ";
const RUNTIME = `${__filename}:`;

const completed = new WeakSet<Error>();

/** Node's frames below the program's only turned the event loop. */
function withoutRuntime(frames: string[]): string[] {
  const isRuntime = (frame: string): boolean => frame.includes(RUNTIME);
  const first = frames.findIndex(isRuntime);
  if (first < 0) return frames;
  const last = frames.findLastIndex((frame) => !isRuntime(frame) && !/\bnode:/.test(frame));
  const kept = frames.slice(0, Math.max(first, last + 1)).filter((frame) => !isRuntime(frame));
  // That is what V8 calls an anonymous function of evaluated text.
  return kept.map((frame) => frame.replace(/^eval \(/, "<anonymous> ("));
}

function describeCallers(top: Frame | undefined): string[] {
  const lines: string[] = [];
  for (let frame = top; frame && lines.length < Error.stackTraceLimit; frame = frame[FrameField.Caller] as Frame) {
    const unit = frame[FrameField.Code];
    if (!(unit instanceof Unit)) continue;
    const { name, points = [] } = unit.info;
    const index = 2 * ((frame[FrameField.Point] as number) - 1);
    const position = describePosition(unit.url, points[index], points[index + 1]);
    lines.push(name === "" ? position : `${name} (${position})`);
  }
  return lines;
}

/** For what a goroutine has thrown into `callers`, or with none, out of itself. */
export function completeStack(error: unknown, g: number, callers: Frame | undefined): void {
  if (!(error instanceof Error) || completed.has(error) || isCancellation(error) || READ_ONLY in error) return;
  completed.add(error);
  const { value: stack, get } = Object.getOwnPropertyDescriptor(error, "stack") ?? {};
  const text: unknown = get ? error.stack : stack;
  if (typeof text !== "string" || Error.stackTraceLimit === 0) return;
  // The message is the user's text, and may itself look like a stack.
  const start = text.indexOf(AT, Math.max(text.indexOf(error.message), 0) + error.message.length);
  const own = start < 0 ? [] : withoutRuntime(text.slice(start + AT.length).split(AT));
  const site = describeSite(halves[2 * g + GHalf.Site]);
  const frames = [...own, ...describeCallers(callers), ...(site === "" ? [] : [`goroutine started (${site})`])];
  Reflect.set(error, "stack", [start < 0 ? text : text.slice(0, start), ...frames].join(AT));
}

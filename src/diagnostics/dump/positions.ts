/** Frames as places in the user's source. */
import { readFileSync } from "node:fs";
import { sep } from "node:path";
import { describePosition } from "../../execution/sites.ts";
import { sourcePath } from "../../linker/project.ts";
import { Unit } from "../../linker/unit.ts";
import { type Goroutine, isUnit } from "./snapshot.ts";

const MAX_FRAMES = 20;
const MAX_SOURCE_WIDTH = 120;

/** The lines of each file that one dump has read, by URL. */
export type Sources = Map<string, string[]>;

export function shorten(position: string): string {
  const folder = process.cwd() + sep;
  return position.startsWith(folder) ? position.slice(folder.length) : position;
}

function readLines(url: string): string[] {
  try {
    return readFileSync(sourcePath(url), "utf8").split(/\r\n?|[\n\u2028\u2029]/);
  } catch {
    return [];
  }
}

/** A minified line is shown from the column on. */
function quote(url: string, line: number, column: number, sources: Sources): string[] {
  if (!sources.has(url)) sources.set(url, readLines(url));
  const text = sources.get(url)?.[line - 1] ?? "";
  const from = column > MAX_SOURCE_WIDTH ? column - 1 : 0;
  const excerpt = text.slice(from).trim().slice(0, MAX_SOURCE_WIDTH);
  return excerpt === "" ? [] : [`  > ${excerpt}`];
}

function describeFrame({ info, url }: Unit, line: number, column: number): string {
  return `${info.name || "<anonymous>"} (${shorten(describePosition(url, line, column))})`;
}

export function describeStack({ frames, code }: Goroutine, sources: Sources): string[] {
  if (frames.length === 0) {
    if (!isUnit(code)) return ["in a function of a package, or a batch of parallel()"];
    return [`in ${describeFrame(Unit.at(code), Unit.at(code).info.line, 1).replace(/:1\)$/, ")")}`];
  }
  const lines: string[] = [];
  for (let i = 0; i < Math.min(frames.length, 2 * MAX_FRAMES); i += 2) {
    const unit = Unit.at(frames[i]);
    const [line, column] = (unit.info.points as number[]).slice(2 * (frames[i + 1] - 1));
    lines.push(`at ${describeFrame(unit, line, column)}`, ...(i === 0 ? quote(unit.url, line, column, sources) : []));
  }
  return frames.length > 2 * MAX_FRAMES ? [...lines, `and ${frames.length / 2 - MAX_FRAMES} more frames`] : lines;
}

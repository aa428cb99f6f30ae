/**
 * Generated code is built as plain strings, with marks for source positions and for a twin's locals. A mark starts
 * with a lone surrogate, which decoded source text never holds.
 */
import { GenMapping, maybeAddSegment, toEncodedMap } from "@jridgewell/gen-mapping";
import {
  GREATEST_LOWER_BOUND,
  LEAST_UPPER_BOUND,
  originalPositionFor,
  type SourceMapInput,
  TraceMap,
} from "@jridgewell/trace-mapping";

const MARKS = /\u{d800}(\d+);|\u{d801}([^;]+);|\u{d802}(\d+);|\n/gu;
const LOCALS = /\u{d801}([^;]+);/gu;

const FRAME_WIDTH = 160;

export function at(position: number): string {
  return `\ud800${position};`;
}

/** Becomes the line and the column, as two arguments. */
export function lineAndColumn(position: number): string {
  return `\ud802${position};`;
}

export function local(name: string): string {
  return `\ud801${name};`;
}

export function unmarked(markedLocal: string): string {
  return markedLocal.slice(1, -1);
}

/** Each is still marked. */
export function localsIn(text: string): string[] {
  return text.match(LOCALS) ?? [];
}

/** Leads from offsets in the stripped source back to the file that the user wrote. */
export class Positions {
  private readonly lineStarts: number[] = [0];
  private readonly map: TraceMap;
  private readonly known = new Map<number, [number, number]>();

  private readonly file: { path: string; text: string };

  constructor(stripped: string, map: SourceMapInput, file: { path: string; text: string } = { path: "", text: "" }) {
    this.file = file;
    for (const match of stripped.matchAll(/\n/g)) this.lineStarts.push(match.index + 1);
    this.map = new TraceMap(map);
  }

  /** @returns A line and a column, both counted from 0. */
  original(offset: number): [number, number] {
    const position = this.known.get(offset) ?? this.trace(offset);
    this.known.set(offset, position);
    return position;
  }

  /** Both counted from 1. */
  lineAndColumn(offset: number): number[] {
    return this.original(offset).map((index) => index + 1);
  }

  /** `problem` completes a sentence that starts with the place. A code frame follows it. */
  error(offset: number, problem: string): SyntaxError {
    const [line, column] = this.original(offset);
    const lines = this.file.text.split(/\r\n?|[\n\u2028\u2029]/);
    // A minified line is shown around the place only.
    const from = Math.max(0, column - FRAME_WIDTH / 2);
    const show = (number: string, text = ""): string => `${number.padStart(6)} | ${text}`.trimEnd();
    const excerpt = (index: number): string => lines[index].slice(from, from + FRAME_WIDTH);
    const frame = [line - 1, line]
      .filter((index) => index in lines)
      .map((index) => show(`${index + 1}`, excerpt(index)));
    frame.push(show("", `${(lines[line] ?? "").slice(from, column).replace(/[^\t]/g, " ")}^`));
    return new SyntaxError(`${this.file.path}:${line + 1} ${problem}\n\n${frame.join("\n")}\n`);
  }

  private trace(offset: number): [number, number] {
    let line = 0;
    for (let high = this.lineStarts.length; high - line > 1; ) {
      const middle = (line + high) >> 1;
      if (this.lineStarts[middle] <= offset) line = middle;
      else high = middle;
    }
    for (const bias of [GREATEST_LOWER_BOUND, LEAST_UPPER_BOUND] as const) {
      const found = originalPositionFor(this.map, { line: line + 1, column: offset - this.lineStarts[line], bias });
      if (found.line !== null) return [found.line - 1, found.column];
    }
    return [0, 0];
  }

  /** Removes the marks, and turns the positions into source-map mappings. */
  finish(marked: string): { text: string; mappings: string } {
    const map = new GenMapping();
    let line = 0;
    // The offset in `marked` at which the column would be 0, had no mark been removed on this line.
    let origin = 0;
    const text = marked.replace(
      MARKS,
      (
        mark: string,
        position: string | undefined,
        name: string | undefined,
        site: string | undefined,
        offset: number,
      ) => {
        if (mark === "\n") {
          line++;
          origin = offset + 1;
          return mark;
        }
        if (position !== undefined)
          maybeAddSegment(map, line, offset - origin, "source", ...this.original(Number(position)));
        const replacement = name ?? (site === undefined ? "" : this.lineAndColumn(Number(site)).join());
        origin += mark.length - replacement.length;
        return replacement;
      },
    );
    return { text, mappings: toEncodedMap(map).mappings };
  }
}

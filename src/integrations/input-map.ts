/** The source map that another tool has left on a file. */
import { readFileSync } from "node:fs";

export interface InputMap {
  json: string;
  /** What its sources are relative to. */
  url: string;
}

const COMMENT = `//# source${"MappingURL"}=`;

/** @returns The text before a closing source-map comment, and that comment's URL. */
export function splitMapComment(text: string): [string, string | undefined] {
  const start = text.lastIndexOf(COMMENT);
  const reference = text.slice(start + COMMENT.length).trimEnd();
  return start < 0 || /[\n"'`]/.test(reference) ? [text, undefined] : [text.slice(0, start), reference];
}

export function decodeDataUrl(url: string): string {
  const data = url.slice(url.indexOf(",") + 1);
  return url.includes(";base64,") ? Buffer.from(data, "base64").toString() : decodeURIComponent(data);
}

export function inputMapOf(text: string, url: string): InputMap | undefined {
  const [, reference] = splitMapComment(text);
  if (reference === undefined) return undefined;
  try {
    if (reference.startsWith("data:")) return { json: decodeDataUrl(reference), url };
    const file = new URL(reference, url);
    return { json: readFileSync(file, "utf8"), url: file.href };
  } catch {
    // Maps are often not shipped, and Node runs the file without.
    return undefined;
  }
}

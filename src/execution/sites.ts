/**
 * Where goroutines were started. Capturing a stack would cost ten spawns, so compiled code notes its position just
 * before any call that looks like `go`. A site is an index into a table of texts that all threads share.
 */

import { sourcePath } from "../linker/project.ts";
import { words } from "../memory/arena.ts";
import { MAX_SITES, Root, SITES } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { decode } from "../values/decode.ts";
import { encode } from "../values/encode.ts";

/** A module or a unit. */
interface Origin {
  readonly url: string;
}

/** This thread's copy of the table. Site 0 is unknown. */
const texts = [""];
const sitesByOrigin = new WeakMap<Origin, Map<number, number>>();

let lastOrigin: Origin | undefined;
let lastLine = 0;
let lastColumn = 0;
let lastSite = 0;
let noted = 0;

export function describePosition(url: string, line: number, column: number): string {
  return `${sourcePath(url)}:${line}:${column}`;
}

/** `site` must be in the shared table already. */
export function describeSite(site: number): string {
  while (texts.length <= site) texts.push(decode(words[SITES + texts.length]) as string);
  return texts[site];
}

export function intern(text: string): number {
  lock(Root.SiteLock);
  try {
    describeSite(words[Root.Sites]);
    if (!texts.includes(text) && texts.length < MAX_SITES) {
      words[SITES + texts.length] = encode(text, "a position");
      words[Root.Sites] = texts.push(text) - 1;
    }
    return Math.max(texts.indexOf(text), 0);
  } finally {
    unlock(Root.SiteLock);
  }
}

function lookUp(origin: Origin, line: number, column: number): void {
  const sites = sitesByOrigin.get(origin) ?? new Map<number, number>();
  const key = line * 2 ** 26 + column;
  lastSite = sites.get(key) ?? intern(describePosition(origin.url, line, column));
  sitesByOrigin.set(origin, sites.set(key, lastSite));
  lastOrigin = origin;
  lastLine = line;
  lastColumn = column;
}

/** For compiled code, around the last argument of the call. Lines and columns start at 1. */
export function noteSite<T>(origin: Origin, line: number, column: number, argument: T): T {
  if (line !== lastLine || column !== lastColumn || origin !== lastOrigin) lookUp(origin, line, column);
  noted = lastSite;
  return argument;
}

/** For the spawn that follows. */
export function takeSite(): number {
  const site = noted;
  noted = 0;
  return site;
}

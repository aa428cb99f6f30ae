/**
 * Modules that each thread loads before it runs another goroutine: preloads, those that set a package up, and those
 * with top-level await, which a plain read of an import could not wait for.
 */
import { words } from "../memory/arena.ts";
import { store } from "../memory/atomics.ts";
import { UNIT_DIRECTORY } from "../memory/layout.ts";
import { decode } from "../values/decode.ts";
import { encode } from "../values/encode.ts";
import { importerFor } from "./importer.ts";
import { importPackage, namespaceAt } from "./packages.ts";
import { PerThreadCopy } from "./per-thread-copy.ts";
import { PER_THREAD } from "./per-thread-source.ts";
import { catchUpWithMain } from "./unit.ts";

/** The newest entry's payload. Unit 0 stands for packages, and has no description to go here. */
const NEWEST = UNIT_DIRECTORY;

/** The entry before, the module, and whether the program cannot go on without it. */
type Entry = [number, string, boolean];

/** For main. */
export function loadAheadOnEveryThread(url: string, isEssential: boolean): void {
  store(NEWEST, encode([words[NEWEST], url, isEssential], "a module"));
}

let newestLoaded = 0;
let loading: Promise<void> | undefined;

async function load([previous, url, isEssential]: Entry): Promise<void> {
  if (previous !== newestLoaded) await load(decode(previous) as Entry);
  catchUpWithMain();
  if (url.startsWith(PER_THREAD)) await PerThreadCopy.at(url).loadAhead();
  else await importPackage(url, importerFor(import.meta.url));
  if (isEssential) namespaceAt(url);
}

/** Never settles if an essential module fails. That failure is an unhandled rejection, which ends the process. */
function catchUp(): Promise<void> {
  const newest = words[NEWEST];
  return new Promise((resolve) => {
    load(decode(newest) as Entry).then(() => {
      newestLoaded = newest;
      loading = undefined;
      resolve(modulesLoading());
    });
  });
}

/** @returns Nothing if this thread has loaded them all. */
export function modulesLoading(): Promise<void> | undefined {
  if (words[NEWEST] === newestLoaded) return undefined;
  loading ??= catchUp();
  return loading;
}

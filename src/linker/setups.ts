/** What it takes for other threads to have the same package as main, although they load their own copy. */
import { pathToFileURL } from "node:url";
import { GoError } from "../errors.ts";
import { onMain } from "../memory/arena.ts";
import { useExportCheck } from "../values/encode.ts";
import { holdForGood } from "./holds.ts";
import { loadAheadOnEveryThread } from "./loaded-ahead.ts";
import { usesTopLevelAwait } from "./packages.ts";
import { PerThreadSource } from "./per-thread-source.ts";
import type { SourceUnit } from "./source-unit.ts";

/** A package's folder and its name. All its entry points may share state. */
const PACKAGE = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/;

/** A top-level statement that has run, and may have configured a package. */
export interface Setup {
  /** The URL of its module. */
  module: string;
  statement: string;
  /** The URL or path that it goes through. */
  location: string;
}

const unresolved: (() => Setup)[] = [];
/** By package folder. */
const setups = new Map<string, Setup[]>();
const preloaded = new Set<string>();
/** URLs that need no further look. */
const prepared = new Set<string>();
const loadedAhead = new Set<string>();
/** Per-thread modules that threads will load ahead, once what they import is published. */
const waiting: { module: PerThreadSource; isEssential: boolean }[] = [];

export function noteSetup(resolve: () => Setup): void {
  unresolved.push(resolve);
  prepared.clear();
}

function loadAhead(url: string, isEssential: boolean): void {
  const module = PerThreadSource.at(url);
  if (loadedAhead.has(module?.url ?? url)) return;
  loadedAhead.add(module?.url ?? url);
  if (module === undefined) loadAheadOnEveryThread(url, isEssential);
  else waiting.push({ module, isEssential });
}

/** For a module that main has run. */
export function notePreload(url: string): void {
  preloaded.add(url);
  loadAhead(url, true);
  announceModules();
}

/** For the end of a link. A thread may start at any time, so what these modules import must never change. */
export function announceModules(): void {
  if (waiting.length === 0) return;
  for (const { module, isEssential } of waiting.splice(0)) {
    module.body.link();
    holdForGood(module.body as SourceUnit);
    loadAheadOnEveryThread(module.url, isEssential);
  }
}

function refuseSetup({ statement }: Setup, name: string): never {
  throw new GoError(
    "ERR_GO_CAPTURE",
    `The top-level statement at ${statement} calls or changes the package "${name}", which a goroutine also uses. ` +
      "Each thread loads its own copy of a package, and that statement ran only on main. " +
      'To run it on every thread, move it to a module that starts with "use per-thread", and import that; ' +
      "or name its module in configure({ preload: […] }). If it is for main alone, write it as `void (…);`.",
  );
}

function repeatSetups(url: string): void {
  for (const setup of unresolved.splice(0).map((resolve) => resolve())) {
    const { location } = setup;
    const folder = PACKAGE.exec(URL.canParse(location) ? location : pathToFileURL(location).href)?.[0];
    if (folder !== undefined) setups.set(folder, [...(setups.get(folder) ?? []), setup]);
  }
  const [folder, name] = PACKAGE.exec(url) ?? [""];
  for (const setup of setups.get(folder) ?? []) {
    if (PerThreadSource.at(setup.module) !== undefined) loadAhead(setup.module, true);
    else if (!preloaded.has(setup.module)) refuseSetup(setup, name);
  }
}

/** For a package or a per-thread module that a goroutine can reach. Throws if it would not be the same there. */
export function prepareModule(url: string): void {
  if (prepared.has(url)) return;
  const module = PerThreadSource.at(url);
  if (module?.isAsync ?? usesTopLevelAwait(url)) loadAhead(url, false);
  if (module === undefined) repeatSetups(url);
  prepared.add(url);
}

useExportCheck((url) => {
  if (!onMain) return;
  prepareModule(url);
  PerThreadSource.at(url)?.body.link();
  announceModules();
});

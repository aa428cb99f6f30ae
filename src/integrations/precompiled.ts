/** `gosched/precompiled`: what code that was compiled ahead of time imports, in place of the hook. */
import { existsSync } from "node:fs";
import { isBuiltin } from "node:module";
import { pathToFileURL } from "node:url";
import { Global } from "../abi.ts";
import { BUNDLED, SOURCE } from "../linker/marks.ts";
import { GoError, installSupport, notePrecompiled } from "./launch/runtime-entry.ts";
import { type Origin, STAMP } from "./origin.ts";

installSupport();

/** A chunk may be in any folder below the one that side files are relative to. */
function findAbove(url: string, file: string): string {
  for (let folder = new URL(".", url); ; folder = new URL("..", folder)) {
    if (existsSync(new URL(file, folder))) return new URL(file, folder).href;
    if (folder.pathname !== "/") continue;
    throw new GoError(
      "ERR_GO_NOT_COMPILED",
      `The bundle ${url} needs the file ${file}, from which goroutines load packages. Copy the whole output folder.`,
    );
  }
}

/** For compiled code. */
export function register(compiled: Origin): unknown {
  const { stamp, here, source, targets = {} } = compiled;
  const url = here.location.startsWith("file:") ? here.location : pathToFileURL(here.location).href;
  if (stamp !== STAMP) {
    const [built, running] = [stamp, STAMP].map((text) => text.split(" ")[1]);
    throw new GoError(
      "ERR_GO_NOT_COMPILED",
      `${url} was compiled by gosched ${built}, and cannot run on gosched ${running}. Build it again.`,
    );
  }
  const location = source === undefined ? url : url + SOURCE + source;
  notePrecompiled(url);
  notePrecompiled(location);

  function resolve(specifier: string): string {
    if (isBuiltin(specifier)) return specifier;
    if (/^gosched(\/(sync|debug))?$/.test(specifier)) return "gosched";
    const target = Object.hasOwn(targets, specifier) ? targets[specifier] : undefined;
    if (target === "") return location;
    if (target?.startsWith("file:")) return target;
    const sideFile = target && (here.sideFiles?.[target] ?? here.sideFiles?.["*"]);
    if (sideFile) return findAbove(url, sideFile) + BUNDLED + target;
    // Not imported, since webpack would try to follow it.
    const { createRequire } = process.getBuiltinModule("node:module");
    return here.resolve?.(specifier) ?? createRequire(url).resolve(specifier);
  }
  return Reflect.get(globalThis, Global.module)({ ...compiled, location, resolve });
}

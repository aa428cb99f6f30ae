/** Modules that run first on every thread, main included. */
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { askForLoopTurn } from "../execution/running.ts";
import { modulesLoading } from "../linker/loaded-ahead.ts";
import { PerThreadSource } from "../linker/per-thread-source.ts";
import { notePreload } from "../linker/setups.ts";
import { putOff } from "../scheduler/detours.ts";

const NEEDS_COMPILER = /\.([cm]?ts|[jt]sx)$/;

function refuse(module: string, problem: string, cause?: unknown): never {
  throw new GoError("ERR_GO_ARGUMENT", `Cannot preload ${module}: ${problem}`, { cause });
}

function locate(require: NodeJS.Require, module: string): string {
  try {
    return require.resolve(module.startsWith("file:") ? fileURLToPath(module) : module);
  } catch (cause) {
    const fix = 'For a file, pass new URL("./setup.js", import.meta.url); for a package, import.meta.resolve("name").';
    return refuse(module, `it was not found from the working directory. ${fix}`, cause);
  }
}

function runOnMain(require: NodeJS.Require, path: string): void {
  try {
    require(path);
  } catch (cause) {
    if ((cause as { code?: string } | undefined)?.code !== "ERR_REQUIRE_ASYNC_MODULE") throw cause;
    refuse(path, "it uses top-level await, which configure() cannot wait for. Put that work in a perThread().", cause);
  }
}

/** For `configure`. Main runs them at once, unless it already has. */
export function preload(modules: unknown): void {
  if (!Array.isArray(modules) || !modules.every((module) => typeof module === "string" || module instanceof URL))
    throw badArgument("`preload` is an array of paths, package names or URLs", modules);
  const require = createRequire(join(process.cwd(), "preload.js"));
  for (const path of modules.map((module) => locate(require, String(module)))) {
    runOnMain(require, path);
    const url = path.startsWith("node:") ? path : pathToFileURL(path).href;
    if (NEEDS_COMPILER.test(path) && PerThreadSource.at(url) === undefined)
      refuse(path, 'other threads have no compiler. Start the file with "use per-thread", and they get it compiled.');
    notePreload(url);
  }
}

/** For an M that is about to run `g`. @returns Whether it has modules to load first, after which `g` is queued again. */
export function waitsForModules(g: number): boolean {
  const loading = modulesLoading();
  if (loading === undefined) return false;
  askForLoopTurn();
  loading.then(putOff(g));
  return true;
}

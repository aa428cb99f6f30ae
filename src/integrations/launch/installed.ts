/** Launches the runtime from its file. Importing that would have Node scan it, and every thread parse it. */
import { readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import type { Launcher } from "../../host/image.ts";
import { readEntry, writeEntry } from "../store.ts";
import { type Runtime, sharedRuntime } from "./sharing.ts";

function launchWithCodeCache(text: string, filename: string): void {
  const name = `${filename} ${process.version}`;
  const { ctimeMs, size } = statSync(filename);
  const key = `${ctimeMs} ${size}`;
  let cachedData = readEntry(name, key);
  const script = new Script(text, { filename, cachedData });
  if (cachedData === undefined || script.cachedDataRejected) {
    cachedData = script.createCachedData();
    writeEntry(name, key, cachedData);
    // By then it also holds the functions that this run has called.
    process.once("exit", () => writeEntry(name, key, script.createCachedData()));
  }
  const shared = new Uint8Array(new SharedArrayBuffer(cachedData.length));
  shared.set(cachedData);
  (script.runInThisContext() as Launcher)({ text, filename, cachedData: shared });
}

function launch(): typeof Runtime {
  const filename = fileURLToPath(new URL("runtime.cjs", import.meta.url));
  const text = readFileSync(filename, "latin1");
  if (Script instanceof Function) launchWithCodeCache(text, filename);
  // biome-ignore lint/security/noGlobalEval: under Jest, node:vm would run it outside the realm of the program
  else (globalThis.eval(`${text}\n//# sourceURL=${filename}`) as Launcher)({ text, filename });
  return sharedRuntime() as typeof Runtime;
}

export const runtime: typeof Runtime = sharedRuntime() ?? launch();
runtime.noteOwnFolder(new URL(".", import.meta.url).href);

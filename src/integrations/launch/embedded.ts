/** Launches the runtime from a string. Bundlers get this, since they would rewrite code and leave a file behind. */
import { resolve } from "node:path";
import { runInThisContext } from "node:vm";
import type { Launcher } from "../../host/image.ts";
import { type Runtime, sharedRuntime } from "./sharing.ts";

/** The build fills it in. */
declare const RUNTIME_TEXT: string;

function launch(): typeof Runtime {
  // Only a name for stack traces: no such file exists.
  const image = { text: RUNTIME_TEXT, filename: resolve("/gosched-in-bundle/runtime.cjs") };
  (runInThisContext(image.text, image) as Launcher)(image);
  return sharedRuntime() as typeof Runtime;
}

export const runtime: typeof Runtime = sharedRuntime() ?? launch();

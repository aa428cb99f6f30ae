/** `gosched explain`, which finds and reads files as the loader would. */
import { readFileSync, realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { toolchain } from "./cache.ts";
import { declaredFormat, inputFor, shouldCompile } from "./loading.ts";
import { findAnywhere } from "./specifiers.ts";

export function explainFile(file: string): string {
  return toolchain().explain(realpathSync(file), {
    read: (path) =>
      inputFor(pathToFileURL(path).href, new TextDecoder().decode(readFileSync(path)), declaredFormat(path)),
    find(specifier, parent) {
      const found = findAnywhere(specifier, parent);
      const path = found && realpathSync(found);
      return path && shouldCompile(pathToFileURL(path).href) ? path : undefined;
    },
  });
}

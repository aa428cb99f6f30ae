/** Packages that a bundler has copied into a side file, from which each thread loads its own. */
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { BUNDLED } from "./marks.ts";

/** @returns The package's namespace, unless `url` is that of an ordinary file. */
export function bundledNamespace(url: string): object | undefined {
  const [file, key] = url.split(BUNDLED);
  return key === undefined ? undefined : createRequire(file)(fileURLToPath(file)).load(key);
}

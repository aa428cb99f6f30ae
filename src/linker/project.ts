/** Which files are the project's own, and so get compiled. */
import { fileURLToPath } from "node:url";
import { BUNDLED, SOURCE } from "./marks.ts";

export { BUNDLED };

/** Builds of gosched, which are outside `node_modules` in a checkout or a linked install. */
const ownFolders: string[] = [new URL(".", import.meta.url).href];
/** Files of libraries that were compiled before they were published. */
const precompiled = new Set<string>();

/** For another installed copy, which defers to this one. */
export function noteOwnFolder(url: string): void {
  ownFolders.push(url);
}

export function notePrecompiled(url: string): void {
  precompiled.add(url);
}

export function isOwnFile(url: string): boolean {
  return ownFolders.some((folder) => url.startsWith(folder));
}

/** `url` is a resolved, real location. */
export function isProjectFile(url: string): boolean {
  if (precompiled.has(url)) return true;
  return url.startsWith("file:") && !url.includes("/node_modules/") && !url.includes(BUNDLED) && !isOwnFile(url);
}

/** The path of the file that the user wrote, which messages name. */
export function sourcePath(url: string): string {
  const [file, source = ""] = url.split(SOURCE);
  return fileURLToPath(new URL(source, file));
}

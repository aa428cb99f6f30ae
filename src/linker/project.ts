/** Which files are the project's own, and so get compiled. */

/** The folder of gosched's own build, which is outside `node_modules` in a checkout or a linked install. */
export const OWN_FOLDER: string = new URL(".", import.meta.url).href;

/** `url` is a resolved, real location. */
export function isProjectFile(url: string): boolean {
  return url.startsWith("file:") && !url.includes("/node_modules/") && !url.startsWith(OWN_FOLDER);
}

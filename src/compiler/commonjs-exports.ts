/** Node finds a CommonJS module's named exports by patterns in its text, which compiling disturbs. */
import { initSync, parse } from "cjs-module-lexer";

/** @returns Code that never runs, and shows Node the names that it would have found in `source`. */
export function announceExports(source: string): string {
  initSync();
  try {
    const { exports, reexports } = parse(source);
    const names = exports.map((name) => `\n0 && (exports[${JSON.stringify(name)}] = 0);`);
    const modules = reexports.map((specifier) => `\n0 && __exportStar(require(${JSON.stringify(specifier)}));`);
    return [...names, ...modules].join("");
  } catch {
    // Node finds no names in such a file either.
    return "";
  }
}

import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, scratchFolder } from "./process.js";

/** Puts every thread's clock ahead by `floats[1]`, in milliseconds. The runtime does not use those words. */
export const MOVABLE_CLOCK = [
  "function now() {",
  "function now() { return realNow() + floats[1]; }\nfunction realNow() {",
];

/** Copies the built package, with each `[text, replacement]` applied to its runtime. Each text must occur once. */
export function makeVariant(...edits) {
  const folder = scratchFolder();
  for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(folder, name), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"), "junction");
  const file = join(folder, "dist/runtime.cjs");
  let runtime = readFileSync(file, "utf8");
  for (const [text, replacement] of edits) {
    const parts = runtime.split(text);
    assert.equal(parts.length, 2, `the built runtime must contain exactly one \`${text}\``);
    runtime = parts.join(replacement);
  }
  writeFileSync(file, runtime);
  return folder;
}

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, runProject } from "./process.js";
import { makeVariant } from "./variant.js";

export const NO_SYSMON = [
  ["function watchProcessor(index, time) {", "function watchProcessor() { return false;"],
  ["function rescueHeir(thread, progress) {", "function rescueHeir() { return 0;"],
  ["function learnHabit(thread, habit) {", "function learnHabit() { return;"],
];
/** A slice can end at any moment on a busy machine, so exact orders are checked with slices that never end. */
export const unpreempted = makeVariant(...NO_SYSMON);

const folder = join(root, "test/programs/scheduler");
const programs = Object.fromEntries(
  ["main.js", ...readdirSync(folder)].map((name) => [name, readFileSync(join(folder, name), "utf8")]),
);

/** Runs the case "file.name" of programs/scheduler in a process of its own, against the package in `gosched`. */
export async function run(procs, gosched, name, ...args) {
  const { stdout, stderr, code } = await runProject(programs, {
    gosched,
    args: [...name.split("."), ...args.map((argument) => JSON.stringify(argument))],
    env: { GOMAXPROCS: `${procs}` },
    timeout: process.env.STRESS ? 300_000 : 30_000,
  });
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

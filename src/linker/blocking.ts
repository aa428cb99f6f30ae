/** Telling from what a function reads that it needs a spare thread: it waits for a child process, or locks its thread. */
import { types } from "node:util";
import { PackageExport } from "../values/code.ts";
import type { Binding } from "./binding.ts";
import { exportOf } from "./packages.ts";

const BLOCKING_CALL = /\b(execSync|execFileSync|spawnSync|lockThread)\b/;

/** `text` is that of a function that reads `binding`, which may be the call itself or the whole module. */
export function blocksThrough(binding: Binding, text: string): boolean {
  const value = binding.readSafely();
  const isReference = value instanceof PackageExport;
  if (!isReference && !(Object(value) === value && isNamedLikeOne(value as object))) return false;
  const origin = isReference ? value : exportOf(value as object);
  if (origin?.url !== "node:child_process" && origin?.url !== "gosched") return false;
  const name = origin.path.at(-1) ?? "default";
  return BLOCKING_CALL.test(name === "default" ? text : name);
}

/** Tracing a value is slow the first time. */
function isNamedLikeOne(value: object): boolean {
  if (typeof value !== "function") return !types.isProxy(value) && Object.hasOwn(value, "spawnSync");
  return BLOCKING_CALL.test(Object.getOwnPropertyDescriptor(value, "name")?.value);
}

/** Bundles one file of scenarios with the source that it imports. The shipped build knows nothing of this. */
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { compileFunction } from "node:vm";
import { rolldown } from "rolldown";
import { applyEdit, EDITS } from "./edits.js";
import { makeResumable } from "./resumable.js";

const inExplorer = (...path) => resolve(import.meta.dirname, "..", ...path);
const inSource = (file) => inExplorer("../../src", file);
const standIn = (file) => inExplorer("stand-ins", file);

const MODULES = { "node:timers": standIn("event-loop.js"), "node:async_hooks": standIn("async-hooks.js") };
const GLOBALS = {
  "Atomics.waitAsync": [standIn("event-loop.js"), "waitAsync"],
  "process.hrtime": [standIn("chance.js"), "hrtime"],
  "Math.random": [standIn("chance.js"), "random"],
  Promise: [standIn("promise.js"), "Eventual"],
  WeakRef: [standIn("collector.js"), "Reference"],
  FinalizationRegistry: [standIn("collector.js"), "Registry"],
};

/** @returns A function that makes one thread's instance of the modules. */
export async function bundle(file, plantedEdits = []) {
  const edits = [...plantedEdits, ...EDITS];
  const applied = new Set();
  const substitute = {
    name: "substitute",
    resolveId: { filter: { id: /^node:/ }, handler: (id) => MODULES[id] ?? null },
    load(id) {
      const own = edits.filter((edit) => inSource(edit.file) === id);
      for (const edit of own) applied.add(edit);
      return own.length === 0 ? null : own.reduce(applyEdit, readFileSync(id, "utf8").replaceAll("\r\n", "\n"));
    },
  };
  const build = await rolldown({
    input: inExplorer("scenarios", `${file}.js`),
    platform: "node",
    plugins: [substitute],
    transform: { inject: GLOBALS, define: { MEMORY: "$memory" } },
    treeshake: { moduleSideEffects: "no-external" },
  });
  const { output } = await build.generate({ format: "cjs", comments: false, strict: false });
  await build.close();
  const missed = plantedEdits.find((edit) => !applied.has(edit));
  if (missed !== undefined) throw new Error(`The scenarios in ${file}.js do not import src/${missed.file}.`);
  const parameters = ["exports", "require", "__filename", "IMAGE", "$memory"];
  const instantiate = compileFunction(makeResumable(output[0].code), parameters, { filename: `explorer:${file}` });
  return (thread, memory) => {
    const exports = {};
    const threadData = { goschedArena: memory.arena, thread };
    const builtIns = [];
    const require = (id) => builtIns[builtIns.push(process.getBuiltinModule(id)) - 1];
    const variables = instantiate(exports, require, "explorer", { threadData }, memory);
    return { scenarios: exports.scenarios, variables, builtIns };
  };
}

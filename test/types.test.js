import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { makeProject, root, runNode } from "./support/process.js";

test("the published types infer results, and refuse misuse", { timeout: 40_000 }, async () => {
  const typeRoots = [join(root, "node_modules/@types")];
  const compilerOptions = {
    strict: true,
    noEmit: true,
    target: "ES2023",
    module: "NodeNext",
    types: ["node"],
    typeRoots,
  };
  const cwd = makeProject({
    "types.ts": readFileSync(join(root, "test/programs/types.ts"), "utf8"),
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  const { stdout, code } = await runNode([join(root, "node_modules/typescript/bin/tsc")], { cwd });
  assert.deepEqual({ stdout, code }, { stdout: "", code: 0 });
});

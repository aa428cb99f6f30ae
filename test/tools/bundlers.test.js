import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { runNode } from "../support/process.js";
import { APP, CLI, limit, moved, projectWith, runsApp, succeeds } from "./support.js";

const TOOLS = [
  "esbuild",
  "rollup",
  "@rollup/plugin-node-resolve",
  "@rollup/plugin-commonjs",
  "rolldown",
  "vite",
  "webpack",
];
const EXTERNAL = '["gosched", "gosched/sync", "gosched/precompiled", "modern", "legacy", "main-only"]';

/** Each makes `out/app.cjs` or `out/app.mjs`. */
const BUILDS = {
  esbuild: (isModule, external) => `import { build } from "esbuild";
    await build({
      entryPoints: ["src/app.ts"], outfile: "out/app.${isModule ? "mjs" : "cjs"}", format: "${isModule ? "esm" : "cjs"}",
      bundle: true, minify: true, platform: "node", external: ${external}, define: { FLAVOUR: '"mint"' },
      banner: { js: ${isModule} ? 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' : "" },
      plugins: [gosched.esbuild()],
    });`,
  Rollup: (isModule, external) => `import { rollup } from "rollup";
    import commonjs from "@rollup/plugin-commonjs";
    import resolve from "@rollup/plugin-node-resolve";
    const plugins = [gosched.rollup(), resolve({ extensions: [".js", ".ts"] }), commonjs()];
    const bundle = await rollup({ input: "src/app.ts", external: ${external}, plugins });
    const entryFileNames = "[name].${isModule ? "mjs" : "cjs"}";
    await bundle.write({ dir: "out", format: "${isModule ? "es" : "cjs"}", entryFileNames, chunkFileNames: "chunks/" + entryFileNames });`,
  Rolldown: (isModule, external) => `import { build } from "rolldown";
    const entryFileNames = "[name].${isModule ? "mjs" : "cjs"}";
    await build({
      input: "src/app.ts", platform: "node", external: ${external}, plugins: [gosched.rolldown()],
      output: { dir: "out", format: "${isModule ? "es" : "cjs"}", entryFileNames, chunkFileNames: "chunks/" + entryFileNames },
    });`,
  Vite: (isModule, external) => `import { build } from "vite";
    const output = { format: "${isModule ? "es" : "cjs"}", entryFileNames: "[name].${isModule ? "mjs" : "cjs"}" };
    output.chunkFileNames = output.entryFileNames.replace("]", "]-[hash]");
    await build({
      logLevel: "warn", plugins: [gosched.vite()], ssr: { noExternal: true, external: ${external} }, define: { FLAVOUR: '"mint"' },
      build: { ssr: "src/app.ts", outDir: "out", minify: true, rollupOptions: { output } },
    });`,
  webpack: (isModule, external) => `import webpack from "webpack";
    webpack({
      mode: "production", target: "node20", entry: "./src/app.ts", externals: ${external},
      externalsType: "${isModule ? "module" : "commonjs"}", experiments: { outputModule: ${isModule} },
      output: { path: process.cwd() + "/out", filename: "app.${isModule ? "mjs" : "cjs"}", module: ${isModule} },
      resolve: { extensionAlias: { ".js": [".ts", ".js"] } },
      plugins: [gosched.webpack(), new webpack.DefinePlugin({ FLAVOUR: '"mint"' })],
    }, (error, stats) => {
      if (error || stats.hasErrors() || stats.hasWarnings()) throw error ?? new Error(stats.toString());
    });`,
};

async function bundle(name, files, { isModule = true, external = "[]", before } = {}) {
  const script = `import { gosched } from "gosched/plugin";\n${BUILDS[name](isModule, external)}`;
  const cwd = projectWith(TOOLS, { ...files, "bundle.js": script });
  await before?.(cwd);
  const { stderr } = await succeeds(["bundle.js"], cwd);
  assert.equal(stderr, "");
  return cwd;
}

/** Nothing of the project is left for the output to find. */
function alone(cwd) {
  const folder = moved(join(cwd, "out"));
  rmSync(cwd, { recursive: true });
  return folder;
}

describe("bundlers", limit, () => {
  for (const name of Object.keys(BUILDS)) {
    for (const file of ["app.mjs", "app.cjs"]) {
      test(`${name}: ${file} runs in an empty folder`, async () =>
        runsApp([file], alone(await bundle(name, APP, { isModule: file === "app.mjs" }))));
    }

    test(`${name}: external packages need no side file`, async () => {
      const cwd = await bundle(name, APP, { external: EXTERNAL });
      assert.deepEqual(readdirSync(join(cwd, "out")), ["app.mjs"]);
      await runsApp(["out/app.mjs"], cwd);
    });
  }

  for (const name of ["esbuild", "Vite", "webpack"]) {
    test(`${name}: \`define\` reaches goroutines, and no path of this machine is in the output`, async () => {
      const cwd = await bundle(name, {
        "src/app.ts": 'import { go } from "gosched"; go(() => FLAVOUR).then(console.log);',
      });
      assert.ok(!readFileSync(join(cwd, "out/app.mjs"), "utf8").includes(cwd));
      await runsApp(["app.mjs"], alone(cwd), "mint\n");
    });
  }

  test("a precompiled library is bundled as the project's own code", async () => {
    const files = {
      ...APP,
      "src/app.ts": 'import { go } from "gosched"; import { work } from "lib"; go(work).then(console.log);',
      "lib/index.ts": 'import shout from "modern"; console.log("once"); export const work = () => shout("a");',
      "node_modules/lib/package.json": '{ "type": "module", "exports": "./index.js" }',
    };
    const before = (cwd) => succeeds([CLI, "build", "lib", "--out-dir", "node_modules/lib"], cwd);
    await runsApp(["app.cjs"], alone(await bundle("esbuild", files, { isModule: false, before })), "once\nA\n");
  });

  test("a package that the top level configures is refused, as it is with no bundler", async () => {
    const text =
      'import { go } from "gosched"; import shout from "modern";\nshout("set up");\nawait go(() => shout("a"));';
    const cwd = alone(await bundle("esbuild", { ...APP, "src/app.ts": text }));
    const { stderr } = await runNode(["app.mjs"], { cwd });
    assert.match(stderr, /statement at src.app\.ts:2 .* the package "modern"/);
  });

  test("a missing side file is named", async () => {
    const cwd = await bundle("esbuild", APP);
    writeFileSync(join(cwd, "app.mjs"), readFileSync(join(cwd, "out/app.mjs")));
    const { code, stderr } = await runNode(["app.mjs"], { cwd });
    assert.equal(code, 1);
    assert.match(stderr, /needs the file gosched-packages-\w+\.cjs.*Copy the whole output folder/);
  });
});

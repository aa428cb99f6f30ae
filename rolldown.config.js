import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

const root = import.meta.dirname;

/** Each entry becomes one file, so that a thread starts with a single load. Entries import each other as built. */
export const entries = {
  index: "src/index.ts",
  runtime: "src/runtime.ts",
  compiler: "src/compiler/compile.ts",
  register: "src/integrations/register.ts",
  "async-hooks": "src/integrations/async-hooks.ts",
  cli: "src/integrations/cli.ts",
};

function compilerVersion() {
  const digest = createHash("sha256");
  const files = readdirSync(resolve(root, "src/compiler"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  for (const file of ["../../package.json", "../abi.ts", ...files.sort()]) {
    digest.update(readFileSync(resolve(root, "src/compiler", file)));
  }
  return digest.digest("hex");
}

/**
 * The runtime is CommonJS. V8 treats functions as constants only inside another function, such as a CommonJS
 * wrapper, and a worker starts sooner without the ES module loader.
 */
function fileOf(name) {
  return name === "runtime" ? "runtime.cjs" : `${name}.js`;
}

const keepEntriesApart = {
  name: "keep-entries-apart",
  resolveId(specifier, importer) {
    if (importer === undefined) return null;
    if (!specifier.startsWith(".")) return { id: specifier, external: true };
    const path = resolve(importer, "..", specifier);
    const name = Object.keys(entries).find((entry) => resolve(root, entries[entry]) === path);
    return name === undefined ? null : { id: `./${fileOf(name)}`, external: "absolute" };
  },
};

export default Object.entries(entries).map(([name, input]) => ({
  input: resolve(root, input),
  platform: "node",
  plugins: [keepEntriesApart],
  transform: { define: { COMPILER_VERSION: JSON.stringify(compilerVersion()) } },
  output: {
    file: resolve(root, "dist", fileOf(name)),
    format: name === "runtime" ? "cjs" : "esm",
    strict: true,
    comments: false,
  },
}));

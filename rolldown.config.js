import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";

const inRoot = (...path) => resolve(import.meta.dirname, ...path);

/** What programs import. Each is also built for bundlers, with the runtime inside. */
const libraries = {
  index: "src/index.ts",
  sync: "src/sync.ts",
  debug: "src/debug.ts",
  precompiled: "src/integrations/precompiled.ts",
};
/** Each of these can be both imported and required. */
const exported = {
  ...libraries,
  register: "src/integrations/register.ts",
  plugin: "src/integrations/plugin.ts",
  jest: "src/integrations/jest.ts",
};
const internal = {
  compiler: "src/integrations/toolchain.ts",
  build: "src/integrations/build.ts",
  explain: "src/integrations/explain.ts",
  "async-hooks": "src/integrations/async-hooks.ts",
  cli: "src/integrations/cli.ts",
};

const TRACING = "src/diagnostics/report/commands.ts";

const RUNTIME = inRoot("src/integrations/launch/runtime-entry.ts");
const EMBEDDED = inRoot("src/integrations/launch/embedded.ts");
const INSTALLED = inRoot("src/integrations/launch/installed.ts");

function compilerVersion() {
  const digest = createHash("sha256");
  const files = readdirSync(inRoot("src/compiler"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  for (const file of [
    "../../package.json",
    "../abi.ts",
    "../integrations/toolchain.ts",
    "../integrations/tsconfig.ts",
    ...files.sort(),
  ]) {
    digest.update(readFileSync(inRoot("src/compiler", file)));
  }
  return digest.digest("hex");
}

const series = JSON.stringify(/^(0\.)*\d+/.exec(JSON.parse(readFileSync(inRoot("package.json"))).version)[0]);
const define = { COMPILER_VERSION: JSON.stringify(compilerVersion()), SERIES: series };

/** The runtime's chunk. It is built first. */
let runtime;

/** Each entry becomes one file, so that it takes a single load. `apart` maps sources to the files that hold them. */
function bundle(input, file, { apart = {}, plugins = [] } = {}) {
  const keepApart = {
    name: "keep-apart",
    resolveId(specifier, importer) {
      if (importer === undefined) return null;
      if (!specifier.startsWith(".") && !isAbsolute(specifier)) return { id: specifier, external: true };
      const built = apart[resolve(importer, "..", specifier)];
      return built === undefined ? null : { id: built, external: "absolute" };
    },
  };
  return {
    input: inRoot(input),
    platform: "node",
    plugins: [keepApart, ...plugins],
    transform: { define },
    treeshake: { moduleSideEffects: "no-external" },
    output: {
      file: inRoot("dist", file),
      format: file.endsWith(".cjs") ? "cjs" : "esm",
      strict: true,
      comments: false,
      topLevelVar: input === RUNTIME,
    },
  };
}

/** Outside its own bundle, an import of the runtime gets the exports of the one that `launcher` finds or starts. */
function launchedBy(launcher) {
  return {
    name: "launch-runtime",
    load(id) {
      if (id !== RUNTIME && id !== inRoot("src/runtime.ts")) return null;
      return `import { runtime } from ${JSON.stringify(launcher)};
        const exported = (name) => runtime[name];
        ${runtime.exports.map((name) => `export const ${name} = /* @__PURE__ */ exported("${name}");`).join("\n")}`;
    },
  };
}

/** One other character would make V8 keep the text, and copy it to each thread, at two bytes a character. */
function asAscii(code) {
  return code.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * The runtime is one function: only inside one does V8 treat the arena and the functions as constants. Its own
 * declarations become `var`, since each access to a `let` or a `const` checks that it has been initialised.
 */
const wrapRuntime = {
  name: "wrap-runtime",
  generateBundle(_options, chunks) {
    const [chunk] = Object.values(chunks);
    const code = `(function (IMAGE) { "use strict";
const exports = {}, __filename = IMAGE.filename, require = process.getBuiltinModule;
if (!IMAGE.inline) Object.defineProperty(globalThis, Symbol.for("gosched"), { value: { series: ${series}, exports } });
${asAscii(chunk.code)}})`;
    chunk.code = code;
    runtime = { code, exports: chunk.exports };
  },
};

/** Importing a built-in module reads all its exports, and those of node:fs and node:zlib load much more. */
const takeBuiltInsDirectly = {
  name: "take-built-ins-directly",
  renderChunk: (code) =>
    code.replace(/^import (\{[\w, ]+\}) from ("node:(?:fs|zlib)");$/gm, "const $1 = process.getBuiltinModule($2);"),
};

const embedRuntime = {
  name: "embed-runtime",
  banner: () => `const RUNTIME_TEXT = ${JSON.stringify(runtime.code)};`,
};

export default [
  bundle(RUNTIME, "runtime.cjs", { plugins: [wrapRuntime] }),
  ...Object.entries(exported).flatMap(([name, input]) =>
    [`${name}.js`, `${name}.cjs`].map((file) =>
      bundle(input, file, { plugins: [launchedBy(INSTALLED), takeBuiltInsDirectly] }),
    ),
  ),
  ...Object.entries(internal).map(([name, input]) =>
    bundle(input, `${name}.js`, {
      apart: {
        [inRoot(exported.register)]: "./register.js",
        [inRoot(internal.build)]: "./build.js",
        [inRoot(TRACING)]: "./tracing.js",
        [inRoot(internal.explain)]: "./explain.js",
      },
    }),
  ),
  bundle(TRACING, "tracing.js", { plugins: [launchedBy(INSTALLED)] }),
  bundle("src/diagnostics/report/page/main.ts", "report-page.js"),
  bundle(EMBEDDED, "embedded/runtime.js", { plugins: [embedRuntime] }),
  ...Object.entries(libraries).map(([name, input]) =>
    bundle(input, `embedded/${name}.js`, { apart: { [EMBEDDED]: "./runtime.js" }, plugins: [launchedBy(EMBEDDED)] }),
  ),
];

/** `gosched/jest`: a transform that runs another one first, which hoists `jest.mock` and writes CommonJS. */
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isOwnFile, isProjectFile } from "../linker/project.ts";
import { inputMapOf } from "./input-map.ts";
import { isCompiled } from "./loading.ts";
import { hereIn, precompile, registrarFrom, trailer } from "./precompile.ts";

export interface Options {
  /** The transform that runs first, with its options. The default is Jest's own, `babel-jest`. */
  transform?: string | [string, object];
}

export interface Context {
  config: { rootDir: string };
}

export interface Transformer {
  process(text: string, path: string, context: Context): { code: string; map?: unknown };
  getCacheKey?(text: string, path: string, context: Context): string;
}

/** A digest of the compiler and its dependencies, filled in by the build. */
declare const COMPILER_VERSION: string;

const REGISTRAR = fileURLToPath(new URL("precompiled.cjs", import.meta.url));

/** Jest supplies some modules that it cannot resolve, such as virtual mocks. Those count as the project's. */
const HERE = `{ location: __filename, resolve(name) { try { return require.resolve(name); } catch { return __filename; } } }`;

function load(name: string, options: object, rootDir: string): Transformer {
  // Jest's own dependency need not be visible from the project.
  const require = createRequire(name === "babel-jest" ? process.argv[1] : join(rootDir, "package.json"));
  const exports = require(name);
  const module = exports.default ?? exports;
  return module.createTransformer?.(options) ?? module;
}

export function createTransformer({ transform = "babel-jest" }: Options = {}): Transformer {
  const [name, options] = typeof transform === "string" ? [transform, {}] : transform;
  let loaded: Transformer | undefined;
  function first(context: Context): [Transformer, Context] {
    loaded ??= load(name, options, context.config.rootDir);
    // Jest adds its coverage counters afterwards, so they stay out of the code that goroutines run.
    return [loaded, Object.assign({ ...context }, { instrument: false, transformerConfig: options })];
  }

  return {
    getCacheKey(text, path, context) {
      const [transformer, inner] = first(context);
      const key = `${COMPILER_VERSION} ${REGISTRAR} ${transformer.getCacheKey?.(text, path, inner) ?? text}`;
      return process
        .getBuiltinModule("node:crypto")
        .hash("sha256", key + JSON.stringify([path, "instrument" in context && context.instrument]));
    },
    process(text, path, context) {
      const url = pathToFileURL(path).href;
      if (isOwnFile(url)) return { code: text };
      const [transformer, inner] = first(context);
      const lowered = transformer.process(text, path, inner);
      const { code, map: given } = lowered;
      if (!isProjectFile(url) || isCompiled(code)) return lowered;
      const json = typeof given === "string" ? given : JSON.stringify(given);
      const inputMap = given ? { json, url } : inputMapOf(code, url);
      const { body, format, map } = precompile({ text: code, path, url, format: undefined, inputMap });
      const sources = map.sources.map((source) => fileURLToPath(source as string));
      return {
        code: body + trailer(registrarFrom(REGISTRAR, format), format === "module" ? hereIn(format) : HERE),
        map: { ...map, sources },
      };
    },
  };
}

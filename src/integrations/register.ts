/** `node --import gosched/register`: compiles the project's files as Node loads them. */
import Module from "node:module";
import { pathToFileURL } from "node:url";
import { bootAhead, GoError, installSupport, onMain } from "../runtime.ts";
import { compileFile, shouldCompile } from "./loading.ts";
import { needsStripping, typeScriptSpecifier } from "./specifiers.ts";

/** The parts of the CommonJS loader that `module.register` does not reach. */
interface CommonJsLoader {
  prototype: { filename: string | null; _compile(source: string, path: string, format?: string): unknown };
  _resolveFilename(specifier: string, parent: { filename?: string } | undefined, ...rest: unknown[]): string;
}

function useSynchronousHooks(): void {
  Module.registerHooks({
    resolve: (specifier, context, next) => {
      const isRequire = [...context.conditions].includes("require");
      return next(typeScriptSpecifier(specifier, context.parentURL, isRequire), context);
    },
    load(url, context, next) {
      if (!shouldCompile(url)) return next(url, context);
      const loaded = next(url, needsStripping(new URL(url).pathname) ? { ...context, format: "module" } : context);
      const { code, format } = compileFile(url, loaded.source ?? "", loaded.format);
      return { format, source: code };
    },
  });
}

/** Without `registerHooks`, no hook sees the imports of an ES module that was loaded by `require`. */
function explainUnhookedImport(cause: unknown, path: string): unknown {
  const code = (cause as { code?: string } | undefined)?.code;
  if (code !== "ERR_MODULE_NOT_FOUND" && code !== "ERR_UNKNOWN_FILE_EXTENSION") return cause;
  return new GoError(
    "ERR_GO_UNSUPPORTED",
    `${path} was loaded by require(), so on Node ${process.versions.node} gosched cannot compile the files that it imports. ` +
      "Load it with `import`, or use Node 22.15 or later.",
    { cause },
  );
}

function useHooksThread(): void {
  Module.register("./async-hooks.js", import.meta.url);
  const loader = Module as unknown as CommonJsLoader;
  const { _resolveFilename: resolveFilename } = loader;
  const { _compile: compile } = loader.prototype;
  loader._resolveFilename = (specifier, parent, ...rest) => {
    const parentUrl = parent?.filename ? pathToFileURL(parent.filename).href : undefined;
    return resolveFilename.call(loader, typeScriptSpecifier(specifier, parentUrl, true), parent, ...rest);
  };
  loader.prototype._compile = function (source, path, format) {
    const url = pathToFileURL(path).href;
    // With no filename, the source is not that of the file at `path`.
    if (!this.filename || !shouldCompile(url)) return compile.call(this, source, path, format);
    const compiled = compileFile(url, source, format);
    try {
      return compile.call(this, compiled.code, path, compiled.format);
    } catch (error) {
      throw compiled.format === "module" ? explainUnhookedImport(error, path) : error;
    }
  };
}

// NODE_OPTIONS can bring this into gosched's own threads, whose code arrives compiled.
if (onMain) {
  bootAhead();
  installSupport();
  process.setSourceMapsEnabled(true);
  if ("registerHooks" in Module) useSynchronousHooks();
  else useHooksThread();
}

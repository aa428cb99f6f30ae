/** Hooks for `module.register`, on versions of Node that lack `registerHooks`. They run in a thread of Node's. */
import type { LoadHook, ResolveHook } from "node:module";
import { compileFile, shouldCompile } from "./loading.ts";
import { needsStripping, typeScriptSpecifier } from "./specifiers.ts";

export const resolve: ResolveHook = (specifier, context, next) =>
  next(typeScriptSpecifier(specifier, context.parentURL, false), context);

export const load: LoadHook = async (url, context, next) => {
  // Another hook, such as tsx, may have settled on CommonJS for a TypeScript file.
  if (!shouldCompile(url) || context.format === "commonjs") return next(url, context);
  const loaded = await next(url, needsStripping(new URL(url).pathname) ? { ...context, format: "module" } : context);
  if (loaded.format !== "module" || loaded.source === undefined) return loaded;
  const { code, format } = compileFile(url, loaded.source, loaded.format);
  // With no source, Node hands the file to its CommonJS loader, which has a hook of its own.
  return format === "module" ? { format, source: code } : { format };
};

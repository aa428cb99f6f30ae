/** webpack. The side file is one more entry, added once the program's modules are known. */
import { dirname } from "node:path";
import { promisify } from "node:util";
import { crc32 } from "node:zlib";
import { footer, type Host, type Package, sideFileOf } from "./host.ts";

/** As much of webpack's plugin interface as is used here. */
interface Compiler {
  context: string;
  options: {
    entry: unknown;
    output: { module?: boolean; filename?: unknown };
    optimization: { nodeEnv?: string | false };
    plugins: unknown[];
  };
  hooks: {
    initialize: { tap(name: string, callback: () => void): void };
    finishMake: { tapPromise(name: string, callback: (compilation: Compilation) => Promise<void>): void };
  };
  webpack: {
    BannerPlugin: new (options: object) => Applicable;
    DefinePlugin: new () => { definitions: object };
    EntryPlugin: { createDependency(request: string, options: object): unknown };
    library: { EnableLibraryPlugin: new (type: string) => Applicable };
  };
}

interface Applicable {
  apply(compiler: Compiler): void;
}

/** `buildInfo` is kept in webpack's cache, which skips the transform. */
interface Module {
  resource?: string;
  buildInfo: { goschedPackages?: Package[] };
}

interface Compilation {
  modules: Set<Module>;
  addEntry(context: string, dependency: unknown, options: object, done: (error?: Error) => void): void;
}

interface Context {
  getNativeBuildContext(): {
    loaderContext: { _module: Module; getResolve(options: object): (folder: string, name: string) => Promise<string> };
  };
}

function flatten(definitions: object, prefix = ""): [string, string][] {
  return Object.entries(definitions).flatMap(([name, value]): [string, string][] => {
    if (name.startsWith("typeof ") || typeof value === "function") return [];
    if (Array.isArray(value)) return [[prefix + name, `[${value}]`]];
    const isNested = typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
    if (isNested) return flatten(value, `${prefix}${name}.`);
    return typeof value === "object" && value !== null ? [] : [[prefix + name, String(value)]];
  });
}

export function webpackAdapter(): { host: Host<Context>; apply(compiler: Compiler): void } {
  const host: Host<Context> = {
    root: process.cwd(),
    define: {},
    async resolve(context, specifier, importer, isRequired) {
      const { loaderContext } = context.getNativeBuildContext();
      const resolve = loaderContext.getResolve({ dependencyType: isRequired ? "commonjs" : "esm" });
      const id = await resolve(dirname(importer), specifier).catch(() => undefined);
      return id ? { id, isExternal: false } : undefined;
    },
    addPackage(context, bundled) {
      const { buildInfo } = context.getNativeBuildContext().loaderContext._module;
      buildInfo.goschedPackages = [...(buildInfo.goschedPackages ?? []), bundled];
    },
  };

  function apply(compiler: Compiler): void {
    const { BannerPlugin, DefinePlugin, EntryPlugin, library } = compiler.webpack;
    const { entry, output, optimization, plugins } = compiler.options;
    const name = `gosched-packages-${crc32(JSON.stringify([entry, output.filename]).replaceAll(compiler.context, "")).toString(16)}`;
    let sideFiles: Record<string, string> = {};
    host.root = compiler.context;
    // Read late, since webpack applies its defaults after its plugins.
    Object.defineProperty(host, "define", {
      get: () =>
        Object.fromEntries([
          ...(optimization.nodeEnv ? [["process.env.NODE_ENV", JSON.stringify(optimization.nodeEnv)]] : []),
          ...plugins.flatMap((plugin) => (plugin instanceof DefinePlugin ? flatten(plugin.definitions) : [])),
        ]),
    });

    const libraryType = (): string => (output.module ? "module" : "commonjs2");
    compiler.hooks.initialize.tap("gosched", () => new library.EnableLibraryPlugin(libraryType()).apply(compiler));
    compiler.hooks.finishMake.tapPromise("gosched", async (compilation) => {
      const modules = [...compilation.modules];
      const resources = new Set(modules.map((module) => module.resource));
      // The resolver does not know of externals, so only now is it certain which packages are bundled.
      const bundled = modules
        .flatMap((module) => module.buildInfo?.goschedPackages ?? [])
        .filter(({ id }) => resources.has(id));
      const packages = new Map(bundled.map((found) => [found.key, found]));
      const filename = `${name}.${output.module ? "mjs" : "cjs"}`;
      sideFiles = Object.fromEntries([...packages.keys()].map((key) => [key, filename]));
      if (packages.size === 0) return;
      const request = `data:application/node;base64,${Buffer.from(sideFileOf(packages.values())).toString("base64")}`;
      const options = { name, filename, library: { type: libraryType() } };
      const addEntry = promisify(compilation.addEntry.bind(compilation));
      await addEntry(compiler.context, EntryPlugin.createDependency(request, options), options);
    });

    const banner = (): string => footer(output.module ? "module" : "commonjs", sideFiles);
    new BannerPlugin({ banner, raw: true, footer: true, test: /\.[cm]?js$/ }).apply(compiler);
  }
  return { host, apply };
}

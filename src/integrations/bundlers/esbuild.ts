/** esbuild. Its plugins cannot add entries, so the side file is a second build. */
import { dirname, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { footer, type Host, type Package, sideFileOf } from "./host.ts";

/** As much of esbuild's plugin interface as is used here. */
interface Build {
  initialOptions: {
    absWorkingDir?: string;
    bundle?: boolean;
    define?: Record<string, string>;
    entryPoints?: unknown;
    footer?: Record<string, string>;
    format?: string;
    outdir?: string;
    outfile?: string;
    platform?: string;
    plugins?: { name: string }[];
  };
  esbuild: { build(options: object): Promise<Result> };
  resolve(specifier: string, options: object): Promise<{ path: string; external: boolean; errors: unknown[] }>;
  onStart(callback: () => void): void;
  onEnd(callback: (result: Result) => Promise<void>): void;
}

interface Result {
  errors: unknown[];
  outputFiles?: unknown[];
}

/** `forSideFile` makes the plugin that knows stand-ins. Other plugins take part in the second build, but not its end. */
export function esbuildAdapter(forSideFile: () => object): { host: Host<unknown>; setup(build: Build): void } {
  const packages = new Map<string, Package>();
  let current: Build;

  const host: Host<unknown> = {
    root: process.cwd(),
    define: {},
    async resolve(_context, specifier, importer, isRequired) {
      if (!current.initialOptions.bundle) return { id: specifier, isExternal: true };
      const kind = isRequired ? "require-call" : "import-statement";
      const found = await current.resolve(specifier, { importer, kind, resolveDir: dirname(importer) });
      return found.errors.length > 0 ? undefined : { id: found.path, isExternal: found.external };
    },
    addPackage: (_context, bundled) => void packages.set(bundled.key, bundled),
  };

  function setup(build: Build): void {
    const { initialOptions: options } = build;
    const given = { ...options };
    if (options.platform !== "node") throw new Error('gosched runs on Node. Set esbuild\'s `platform` to "node".');
    const { outdir, outfile, entryPoints, bundle, format = bundle ? "cjs" : "esm", plugins = [] } = options;
    // Several builds may share a folder.
    const name = `gosched-packages-${crc32(JSON.stringify([entryPoints, outfile])).toString(16)}.cjs`;
    current = build;
    host.root = options.absWorkingDir ?? host.root;
    host.define = options.define ?? {};
    const js = (options.footer?.js ?? "") + footer(format === "esm" ? "module" : "commonjs", { "*": name });
    options.footer = { ...options.footer, js };

    build.onStart(() => packages.clear());
    build.onEnd(async (result) => {
      if (packages.size === 0 || result.errors.length > 0) return;
      const sorted = [...packages.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
      const others = plugins.filter((plugin) => plugin.name !== "gosched") as {
        name: string;
        setup(b: object): unknown;
      }[];
      const side = await build.esbuild.build({
        ...given,
        stdin: { contents: sideFileOf(sorted), resolveDir: host.root },
        outfile: resolve(host.root, outdir ?? dirname(outfile ?? "."), name),
        format: "cjs",
        ...{ entryPoints: undefined, outdir: undefined, splitting: false, entryNames: undefined },
        // What was written for an ES module may not run in CommonJS.
        ...(format === "esm" && {
          banner: { js: 'const __gosched_url = require("node:url").pathToFileURL(__filename).href;' },
          footer: undefined,
          define: { "import.meta.url": "__gosched_url", ...options.define },
        }),
        plugins: [
          forSideFile(),
          ...others.map(({ name, setup }) => ({
            name,
            setup: (inner: object) => setup({ ...inner, onStart() {}, onEnd() {}, onDispose() {} }),
          })),
        ],
      });
      result.outputFiles?.push(...(side.outputFiles ?? []));
    });
  }
  return { host, setup };
}

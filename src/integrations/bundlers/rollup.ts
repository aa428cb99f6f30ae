/** Rollup, Rolldown and Vite. Each bundled package is the entry of a chunk, whose code the program's chunks share. */
import type { Plugin, PluginContext } from "rolldown";
import { footer, HERE, type Host, type Package } from "./host.ts";

const ENTRY = "\0gosched-package:";

type Entry = Pick<Package, "key" | "id" | "isRequired">;

/** Other plugins would take an id that ends like a file's for that file. */
const entryOf = (id: string): Entry => JSON.parse(Buffer.from(id.slice(ENTRY.length), "hex").toString());

export function rollupHost(): Host<PluginContext> {
  return {
    root: process.cwd(),
    define: {},
    async resolve(context, specifier, importer) {
      const resolved = await context.resolve(specifier, importer);
      // What nothing resolves, Rollup leaves as an import.
      return resolved ? { id: resolved.id, isExternal: Boolean(resolved.external) } : { id: "", isExternal: true };
    },
    addPackage(context, { key, id, isRequired }) {
      const entry = ENTRY + Buffer.from(JSON.stringify({ key, id, isRequired })).toString("hex");
      context.emitFile({ type: "chunk", id: entry, name: "gosched-package", preserveSignature: "strict" });
    },
  };
}

export const rollupHooks: Omit<Plugin, "name"> = {
  /** A per-thread module imports itself. */
  onLog: (_level, { code, ids }) => (code === "CIRCULAR_DEPENDENCY" && new Set(ids).size === 1 ? false : undefined),
  resolveId: (id, importer) => (id.startsWith(ENTRY) || importer?.startsWith(ENTRY) ? id : null),
  load(entry) {
    if (!entry.startsWith(ENTRY)) return null;
    const { id, isRequired } = entryOf(entry);
    const value = isRequired
      ? `({ ...namespace, default: Reflect.get(namespace, "default") ?? namespace })`
      : "namespace";
    return `import * as namespace from ${JSON.stringify(id)}; export const load = () => ${value};`;
  },
  renderChunk(code, _chunk, { format }, { chunks }) {
    if (!code.includes(HERE)) return null;
    const sideFiles = Object.values(chunks).flatMap(({ facadeModuleId: id, fileName }) =>
      id?.startsWith(ENTRY) ? [[entryOf(id).key, fileName]] : [],
    );
    return { code: code + footer(format === "es" ? "module" : "commonjs", Object.fromEntries(sideFiles)), map: null };
  },
  /** Manual chunks can put a package beside the program, whose top level would then run on every thread. */
  generateBundle(_options, bundle) {
    const chunks = Object.values(bundle).filter((file) => file.type === "chunk");
    const reached = new Set(chunks.filter((chunk) => chunk.facadeModuleId?.startsWith(ENTRY)));
    for (const { code, fileName, imports } of reached) {
      if (code.includes(HERE)) {
        this.error(
          `The chunk ${fileName} holds the project's code, and a package that goroutines load needs it too. ` +
            "Keep packages in chunks of their own, or make them external.",
        );
      }
      for (const chunk of chunks) if (imports.includes(chunk.fileName)) reached.add(chunk);
    }
  },
};

interface ViteConfig {
  root: string;
  command: string;
  define?: Record<string, unknown>;
}

export function viteHooks(host: Host<PluginContext>): object {
  return {
    ...rollupHooks,
    // Code for the browser is left alone. Vitest runs that in Node too.
    applyToEnvironment: ({ config }: { config: { consumer: string } }) =>
      config.consumer === "server" || process.env.VITEST !== undefined,
    configResolved({ root, command, define = {} }: ViteConfig) {
      const replacements = Object.entries(define).filter(([, value]) => value !== undefined);
      host.root = root;
      host.isServing = command === "serve";
      host.define = Object.fromEntries(
        replacements.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
      );
    },
  };
}

import Module from "node:module";
import { fileURLToPath } from "node:url";

type Importer = (specifier: string, options?: ImportCallOptions) => Promise<object>;

const importers = new Map<string, Importer>();

/** An `import()` that resolves from `parent`. The public ways to get one need a flag, or print a warning. */
export function importerFor(parent: string): Importer {
  if (!importers.has(parent)) {
    const module = new Module(parent) as Module & { _compile(source: string, path: string): void };
    module._compile("module.exports = (specifier, options) => import(specifier, options);", fileURLToPath(parent));
    importers.set(parent, module.exports);
  }
  return importers.get(parent) as Importer;
}

/** `import()` and `require()` inside a goroutine. Project modules are refused: their top-level code would run again. */
import { createRequire } from "node:module";
import { GoError } from "../errors.ts";
import { entangle } from "./contact.ts";
import { noteImports, referenceInto } from "./packages.ts";

function resolvePackage(parent: string, specifier: string): string {
  const reference = referenceInto(createRequire(parent).resolve(specifier), []);
  if (reference !== undefined) return reference.url;
  throw new GoError(
    "ERR_GO_UNSUPPORTED",
    `A goroutine cannot load the project module "${specifier}" on demand yet. Import it at the top of the file.`,
  );
}

export function requireFrom(parent: string, specifier: string): unknown {
  entangle();
  const url = resolvePackage(parent, specifier);
  const exports: unknown = createRequire(parent)(specifier);
  noteImports(() => [{ exports, resolve: () => url }]);
  return exports;
}

export async function importFrom(parent: string, specifier: string, options?: ImportCallOptions): Promise<unknown> {
  entangle();
  return import(resolvePackage(parent, specifier), options);
}

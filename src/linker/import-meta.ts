/** `import.meta` as a whole, and its `resolve`, which only main's loader and hooks can answer for. */
import { PackageExport } from "../values/code.ts";
import { readOnMain } from "./binding.ts";
import { defineNamespace, defineScheme } from "./packages.ts";
import { Service } from "./requests.ts";

/** Followed by the address of the binding. */
const META = "gosched:import.meta/";

type Resolve = (specifier: string) => string;

const fields = new Service((binding: number) =>
  Object.entries(readOnMain(binding) as object).filter(([, value]) => Object(value) !== value),
);

const resolution = new Service(([binding, specifier]: [number, string]) => {
  const value = readOnMain(binding) as Resolve | { resolve: Resolve };
  return typeof value === "function" ? value(specifier) : value.resolve(specifier);
});

/** @returns Nothing for any other binding, such as `import.meta.url`, which is plain data. */
export function referenceToMeta(name: string, binding: number): PackageExport | undefined {
  if (name !== "import.meta" && name !== "import.meta.resolve") return undefined;
  return new PackageExport(META + binding, name.split(".").slice(2), true);
}

defineScheme(META, (url) => {
  const binding = Number(url.slice(META.length));
  const resolve = (specifier: unknown): string => resolution.askAndWait([binding, String(specifier)]);
  const meta = { ...Object.fromEntries(fields.askAndWait(binding)), resolve };
  defineNamespace(url, meta);
  return meta;
});

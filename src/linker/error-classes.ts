/**
 * A thread can trace only the packages that goroutines have imported there. So an error's class may be unknown to
 * the sender, as when it comes from a package's own dependency, and yet be one that the receiver has imported.
 * Such a class goes by its name and source text.
 */
import { type AnyFunction, PackageExport } from "../values/code.ts";
import { defineScheme, errorClassesNamed, follow } from "./packages.ts";

const SCHEME = "gosched:error-class/";

type Description = [lineage: [name: string, fingerprint: number][], url: string, path: string[]];

const fingerprints = new WeakMap<AnyFunction, number>();

function fingerprintOf(type: AnyFunction): number {
  let hash = fingerprints.get(type);
  if (hash !== undefined) return hash;
  const text = Function.prototype.toString.call(type);
  hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  fingerprints.set(type, hash);
  return hash;
}

/** @returns A reference to the first of `types` that the receiver knows, or else to `ancestor`. */
export function referenceToErrorClass(types: AnyFunction[], ancestor: PackageExport): PackageExport {
  const lineage = types.map((type): [string, number] => [type.name, fingerprintOf(type)]);
  const description: Description = [lineage, ancestor.url, ancestor.path];
  return new PackageExport(SCHEME + JSON.stringify(description), ["type"], ancestor.isThreadLocal);
}

defineScheme(SCHEME, (reference) => {
  const [lineage, url, path] = JSON.parse(reference.slice(SCHEME.length)) as Description;
  const ancestor = follow(url, path) as AnyFunction;
  for (const [name, fingerprint] of lineage) {
    const matches = errorClassesNamed(name).filter(
      (type) => fingerprintOf(type) === fingerprint && type.prototype instanceof ancestor,
    );
    if (matches.length === 1) return { type: matches[0] };
  }
  return { type: ancestor };
});

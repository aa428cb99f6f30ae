/** One module on its way into a bundler. */
import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Format } from "../../compiler/compile.ts";
import { isProjectFile } from "../../linker/project.ts";
import { toolchain } from "../cache.ts";
import { declaredFormat, inputFor, isCompiled } from "../loading.ts";
import { type Precompiled, precompile, REGISTRAR, registrarFrom, TRAILER_START, trailer } from "../precompile.ts";
import { isScript, relativeUrl } from "../specifiers.ts";
import { HERE, type Host } from "./host.ts";

const ownFile = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/**
 * Blanks keep the columns. The directive has done its work, and would draw a warning. Vitest wants `vi.mock` to be a
 * statement of its own, and no goroutine loads Vitest.
 */
function forBundler(body: string): string {
  const unwanted = /^(\$g\$self\(\);\s*)?"use per-thread";|\$g\$self\(\)\.noteSetup\("vitest", \d+\),/gm;
  return body.replace(unwanted, (text, before = "") => before.padEnd(text.length));
}

/** A precompiled library is the project's code too. */
function isProjectCode(path: string): boolean {
  if (!isAbsolute(path) || isProjectFile(pathToFileURL(path).href)) return true;
  return existsSync(path) && readFileSync(path, "utf8").includes(TRAILER_START);
}

async function findTargets<C>(host: Host<C>, context: C, path: string, body: string): Promise<Record<string, string>> {
  const { scan, mayNamePackage } = toolchain();
  const targets = new Map<string, string>();
  for (const { kind, specifier } of scan("module.js", body).requests) {
    if (kind === "import()" || targets.has(specifier) || !mayNamePackage(specifier)) continue;
    if (isBuiltin(specifier) || /^gosched(\/|$)/.test(specifier)) continue;
    const isRequired = kind === "require";
    const resolved = await host.resolve(context, specifier, path, isRequired);
    if (resolved === undefined || resolved.isExternal) continue;
    const file = resolved.id.replace(/^\0|\?.*/g, "");
    if (isProjectCode(file)) targets.set(specifier, "");
    else if (host.isServing) targets.set(specifier, pathToFileURL(file).href);
    else {
      const key = `${isRequired ? kind : ""}/${relative(host.root, file).replaceAll(sep, "/")}`;
      targets.set(specifier, key);
      host.addPackage(context, { key, id: resolved.id, importer: path, specifier, isRequired });
    }
  }
  return Object.fromEntries(targets);
}

async function trailerFor<C>(host: Host<C>, context: C, path: string, body: string, source?: string): Promise<string> {
  const targets = await findTargets(host, context, path, body);
  if (host.isServing) {
    // Not an import, since Vitest moves a mock's factory above those.
    const require = `process.getBuiltinModule("node:module").createRequire(${JSON.stringify(path)})`;
    const here = JSON.stringify({ location: path });
    return trailer(registrarFrom(ownFile("precompiled.cjs"), "commonjs", require), here, { targets });
  }
  const { requests, hasModuleSyntax } = toolchain().scan("module.js", body);
  const isCommonJs = !hasModuleSyntax && (requests.length > 0 || /\b(module\.|exports\b)/.test(body));
  const format: Format = isCommonJs ? "commonjs" : "module";
  // A workspace that does not use gosched itself may be unable to find it.
  const found = await host.resolve(context, REGISTRAR, path, isCommonJs);
  const registrar = found === undefined ? ownFile("embedded/precompiled.js") : REGISTRAR;
  return trailer(registrarFrom(registrar, format), `${HERE}()`, { source, targets });
}

/** @returns Undefined for a file that is left as it is. */
export async function transform<Context>(
  host: Host<Context>,
  context: Context,
  text: string,
  path: string,
): Promise<{ code: string; map?: Precompiled["map"] } | undefined> {
  if (!isAbsolute(path) || !isScript(path)) return undefined;
  // The bundle's folder stands for the project's, so that no path of this machine goes into it.
  const source = host.isServing ? undefined : relativeUrl(join(host.root, "bundle"), path);
  const trailerStart = text.indexOf(TRAILER_START);
  if (trailerStart >= 0) {
    const body = text.slice(0, trailerStart);
    return { code: body + (await trailerFor(host, context, path, body, source)) };
  }
  const url = pathToFileURL(path).href;
  if (!isProjectFile(url) || isCompiled(text)) return undefined;
  const input = inputFor(url, text, declaredFormat(path));
  const define = { ...host.define, ...input.options?.define };
  const options = Object.keys(define).length === 0 ? input.options : { ...input.options, define };
  const { body, map } = precompile({ ...input, options, sourceUrl: source });
  const code = forBundler(body) + (await trailerFor(host, context, path, body, source));
  return { code, map: { ...map, sources: [path], sourcesContent: [text] } };
}

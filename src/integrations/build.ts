/** `gosched build`: compiles a folder file by file, so that plain Node can run it. */
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import type { Format } from "../compiler/compile.ts";
import { toolchain } from "./cache.ts";
import { declaredFormat, inputFor, isCompiled, isInModulePackage } from "./loading.ts";
import { hereIn, precompile, REGISTRAR, registrarFrom, trailer } from "./precompile.ts";
import { findAnywhere, findFile, isRelative, isScript, needsStripping, relativeUrl } from "./specifiers.ts";
import type { Request } from "./toolchain.ts";

interface Module {
  text: string;
  format: Format;
  requests: Request[];
}

const SHEBANG = /^#!.*/;

function* filesIn(folder: string, output: string): Generator<string> {
  for (const name of readdirSync(folder).sort()) {
    const path = join(folder, name);
    if (name.startsWith(".") || name === "node_modules" || path === output) continue;
    if (statSync(path).isDirectory()) yield* filesIn(path, output);
    else yield path;
  }
}

/** @returns Undefined for a file that is only copied. */
function readModule(path: string): Module | undefined {
  if (!isScript(path) || /\.d\.[cm]?ts$/.test(path)) return undefined;
  const text = new TextDecoder().decode(readFileSync(path));
  if (isCompiled(text)) return undefined;
  const declared = /\.c[jt]s$/.test(path) ? "commonjs" : declaredFormat(path);
  const format = declared ?? toolchain().parse(inputFor(pathToFileURL(path).href, text, undefined)).format;
  return { text, requests: toolchain().scan(path, text).requests, format };
}

/** The extension is `.js` wherever Node will take that for the right format. */
function outputName(path: string, format: Format): string {
  const isPlain = !/\.[cm][jt]s$/.test(path) && isInModulePackage(path) === (format === "module");
  return path.replace(/\.\w+$/, isPlain ? ".js" : format === "module" ? ".mjs" : ".cjs");
}

/** Packages are left to Node. A linked file's imports start from where it really is. */
function fileFor(specifier: string, path: string): string | undefined {
  const find = isRelative(specifier) || specifier.startsWith("#") ? findAnywhere : findFile;
  return find(specifier, realpathSync(path)) ?? find(specifier, path);
}

/** Node knows nothing of TypeScript's specifiers, so each becomes the output's real name. */
function withRealSpecifiers(path: string, { text, requests }: Module, outputs: Map<string, string>): string {
  let rewritten = text;
  for (const { kind, specifier, start, end } of requests.toSorted((a, b) => b.start - a.start)) {
    const file = fileFor(specifier, path);
    if (file === undefined) continue;
    const output = outputs.get(realpathSync(file));
    if (output === undefined && needsStripping(file)) {
      throw new Error(
        `${path} imports ${file}, which is outside the folder, or has a dot at the start of a name. Build a folder that holds both.`,
      );
    }
    // What `#name` means can depend on who asks, so only the folder's own files are settled here.
    if (specifier.startsWith("#") && (output === undefined || (kind !== "require" && output.endsWith(".cjs"))))
      continue;
    const url = relativeUrl(outputs.get(path) as string, output ?? file);
    const real = JSON.stringify(kind === "require" ? decodeURIComponent(url) : url);
    rewritten = rewritten.slice(0, start) + real + rewritten.slice(end);
  }
  return rewritten;
}

function writeModule(path: string, module: Module, outputs: Map<string, string>): void {
  const { format } = module;
  const output = outputs.get(path) as string;
  const source = relativeUrl(output, path);
  const input = inputFor(pathToFileURL(path).href, withRealSpecifiers(path, module, outputs), format);
  const { body, map } = precompile({ ...input, url: pathToFileURL(output).href, sourceUrl: source });
  // The output is for plain Node, whatever ran the source.
  const hasShebang = SHEBANG.test(module.text);
  const mappings = (hasShebang ? ";" : "") + map.mappings;
  const code = body + trailer(registrarFrom(REGISTRAR, format), hereIn(format), { source });
  const comment = `//# source${"MappingURL"}=${encodeURIComponent(basename(output))}.map\n`;
  writeFileSync(output, (hasShebang ? "#!/usr/bin/env node\n" : "") + code + comment);
  writeFileSync(`${output}.map`, JSON.stringify({ ...map, mappings, sourcesContent: [module.text] }));
  if (hasShebang) chmodSync(output, 0o755);
}

/** An edit can change a module's format, and so its extension. What an earlier build left must not be run by mistake. */
function removeFormerOutputs(output: string, taken: Map<string, string>): void {
  for (const former of [".js", ".mjs", ".cjs"].map((ending) => output.replace(/\.\w+$/, ending))) {
    if (taken.has(former) || !existsSync(former) || !isCompiled(readFileSync(former, "utf8"))) continue;
    rmSync(former);
    rmSync(`${former}.map`, { force: true });
  }
}

/** Both folders are absolute. Other files than scripts are copied. @returns How many modules it has compiled. */
export function build(folder: string, outputFolder: string): number {
  const modules = new Map([...filesIn(folder, outputFolder)].map((path) => [path, readModule(path)]));
  const inOutput = (path: string): string => join(outputFolder, relative(folder, path));
  const outputs = new Map<string, string>();
  const taken = new Map<string, string>();
  const sources = new Map([...modules.keys()].map((path) => [realpathSync(path), path]));
  function checked(output: string): string {
    if (!existsSync(output) || !sources.has(realpathSync(output))) return output;
    throw new Error(
      `${output} leads to the source ${realpathSync(output)}. Remove the link, or use another --out-dir.`,
    );
  }
  // Copies come first, since a package.json among them decides the extensions.
  for (const [path, module] of modules) {
    mkdirSync(dirname(inOutput(path)), { recursive: true });
    if (module === undefined) copyFileSync(path, checked(inOutput(path)));
  }
  for (const [path, module] of modules) {
    const output = module === undefined ? inOutput(path) : outputName(inOutput(path), module.format);
    if (taken.has(output)) throw new Error(`${taken.get(output)} and ${path} would both become ${output}. Rename one.`);
    taken.set(checked(output), path);
    outputs.set(path, output);
  }
  for (const [real, path] of sources) if (!outputs.has(real)) outputs.set(real, outputs.get(path) as string);
  let count = 0;
  for (const [path, module] of modules) {
    if (module === undefined) continue;
    writeModule(path, module, outputs);
    removeFormerOutputs(outputs.get(path) as string, taken);
    count++;
  }
  return count;
}

/** Compiling ahead of time. The module's own text is the same for every tool; a trailer says where it is. */
import type { EncodedSourceMap } from "@jridgewell/trace-mapping";
import { Global, PREFIX } from "../abi.ts";
import type { Format } from "../compiler/compile.ts";
import { compileCached } from "./cache.ts";
import { decodeDataUrl, splitMapComment } from "./input-map.ts";
import { type Here, type Origin, STAMP } from "./origin.ts";
import type { Input } from "./toolchain.ts";

export interface Precompiled {
  /** It needs a trailer to run. */
  body: string;
  format: Format;
  map: EncodedSourceMap;
}

export const REGISTRAR = "gosched/precompiled";
/** A bundler puts another trailer on a precompiled library. */
export const TRAILER_START: string = `\n// ${STAMP}\n`;

const ORIGIN = `${PREFIX}origin`;

export function precompile(input: Input): Precompiled {
  const { code, format } = compileCached({ ...input, origin: `${ORIGIN}()` });
  const [body, map] = splitMapComment(code);
  return { body, format, map: JSON.parse(decodeDataUrl(map as string)) };
}

/** An expression for a `Here`, in a file of that format. */
export function hereIn(format: Format, sideFiles?: Here["sideFiles"]): string {
  const [location, resolver] = format === "module" ? ["import.meta.url", "import.meta"] : ["__filename", "require"];
  const rest = sideFiles === undefined ? "" : `, sideFiles: ${JSON.stringify(sideFiles)}`;
  return `{ location: ${location}, resolve: (specifier) => ${resolver}.resolve(specifier)${rest} }`;
}

/** Declares the function through which a module registers, in place of the hook's global. */
export function registrarFrom(specifier: string, format: Format, require = "require"): string {
  const name = JSON.stringify(specifier);
  if (format === "module") return `import { register as ${Global.module} } from ${name};`;
  return `function ${Global.module}(compiled) { return ${require}(${name}).register(compiled); }`;
}

/** Everything in it is hoisted: a circular import can call into a module before its first line has run. */
export function trailer(registrar: string, here: string, origin: Pick<Origin, "source" | "targets"> = {}): string {
  const data = JSON.stringify({ stamp: STAMP, ...origin });
  return `${TRAILER_START}${registrar}\nfunction ${ORIGIN}() { return { ...${data}, here: ${here} }; }\n`;
}

/** One runtime per thread, however many copies of gosched are installed or bundled. */
import type * as Runtime from "./runtime-entry.ts";

export type { Runtime };

/** The leading part of the version, up to the first number that is not 0. The build fills it in. */
declare const SERIES: string;

/** The runtime's launcher defines this global. */
export function sharedRuntime(): typeof Runtime | undefined {
  const shared: { series: string; exports: typeof Runtime } | undefined = Reflect.get(
    globalThis,
    Symbol.for("gosched"),
  );
  if (shared === undefined || shared.series === SERIES) return shared?.exports;
  throw new shared.exports.GoError(
    "ERR_GO_UNSUPPORTED",
    `This process has loaded both gosched ${shared.series} and gosched ${SERIES}, which cannot share a scheduler. ` +
      "Find them with `npm ls gosched`, and install one version.",
  );
}

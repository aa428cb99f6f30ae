/** Evaluating compiled text. Unlike node:vm, `eval` makes Node apply its source map to stack traces. */
import { PREFIX } from "../abi.ts";

// biome-ignore lint/security/noGlobalEval: see above
export let evaluate: (text: string) => unknown = globalThis.eval;

/** For an M that shares the main thread, whose globals belong to main's runtime. */
export function shadowGlobals(globals: Record<string, unknown>): void {
  const scope = evaluate(`(${Object.keys(globals)}) => (${PREFIX}text) => eval(${PREFIX}text)`);
  evaluate = Reflect.apply(scope as () => typeof evaluate, undefined, Object.values(globals));
}

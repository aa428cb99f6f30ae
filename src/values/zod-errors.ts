/**
 * The errors of zod 4 are instances of hidden classes. Their methods are installed by their constructor, and
 * `instanceof` looks into a field that cannot cross. So a copy has to be constructed, from the list of issues.
 */
import { addBuiltIn, BUILT_INS, builtInIndexes } from "./built-ins.ts";
import { linker } from "./code.ts";
import type { Encoder } from "./encoder.ts";
import { Wire } from "./wire.ts";

type ZodErrorClass = new (issues: unknown[]) => Error;

interface ZodError extends Error {
  issues: unknown[];
  _zod: { constr: ZodErrorClass; traits: Set<string> };
}

/** Its prototype only keeps its place among the built-ins. */
const type = { prototype: {} };

addBuiltIn({
  type,
  split: ({ _zod, issues, message, stack }: ZodError) => [_zod.constr, issues, message, stack],
  join: (Type: ZodErrorClass, issues: unknown[], message: string, stack: string) =>
    Object.assign(new Type(issues), { message, stack }),
  addedKeys: () => [],
});

export function isZodError(error: Error): error is ZodError {
  const internals: ZodError["_zod"] | undefined = Object.getOwnPropertyDescriptor(error, "_zod")?.value;
  return internals?.traits instanceof Set && internals.traits.has("$ZodError") && !!linker.exportOf(internals.constr);
}

export function writeZodError(encoder: Encoder, error: ZodError, omitted: string[]): void {
  const index = builtInIndexes.get(type.prototype) as number;
  const isAdded = (key: string): boolean => !/^(_zod|issues|message|stack)$/.test(key) && !omitted.includes(key);
  encoder.beginWith(Wire.BuiltIn, error, Object.getOwnPropertyNames(error).filter(isAdded));
  encoder.out.word(index);
  // A refusal of an issue has to lead back to the error.
  const { current } = encoder;
  encoder.current = encoder.visited.count - 1;
  encoder.list(BUILT_INS[index].split(error as never));
  encoder.current = current;
}

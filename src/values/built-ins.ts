/** The classes of the language and of Node whose state is a few primitives. */
import { FORMATTERS } from "./formatters.ts";
import { ownKeys } from "./inspection.ts";

export interface BuiltIn {
  readonly type: { prototype: object };
  split(value: never): unknown[];
  join(...parts: never[]): object;
  /** The properties that the program has put on it. */
  addedKeys(value: never): PropertyKey[];
  /** Whether using it changes it, which every goroutine on a thread would see. */
  isStateful?(value: never): boolean;
}

function boxed(type: { prototype: { valueOf(): unknown } }): BuiltIn {
  return {
    type,
    split: (value: object) => [type.prototype.valueOf.call(value)],
    join: Object,
    addedKeys(value: object) {
      const inherent = Object(type.prototype.valueOf.call(value));
      return ownKeys(value).filter((key) => !Object.hasOwn(inherent, key));
    },
  };
}

/** Node keeps state under symbols, so of its classes only string keys are the program's. */
export const BUILT_INS: BuiltIn[] = [
  { type: Date, split: (date: Date) => [date.getTime()], join: (time: number) => new Date(time), addedKeys: ownKeys },
  {
    type: RegExp,
    split: ({ source, flags, lastIndex }: RegExp) => [source, flags, Number(lastIndex)],
    join: (source: string, flags: string, lastIndex: number) => Object.assign(new RegExp(source, flags), { lastIndex }),
    addedKeys: (pattern: RegExp) => ownKeys(pattern).filter((key) => key !== "lastIndex"),
    isStateful: ({ global, sticky }: RegExp) => global || sticky,
  },
  { type: URL, split: (url: URL) => [url.href], join: (href: string) => new URL(href), addedKeys: Object.keys },
  {
    type: URLSearchParams,
    split: (parameters: URLSearchParams) => [parameters.toString()],
    join: (query: string) => new URLSearchParams(query),
    addedKeys: Object.keys,
  },
  { type: TextEncoder, split: () => [], join: () => new TextEncoder(), addedKeys: Object.keys },
  {
    type: TextDecoder,
    split: ({ encoding, fatal, ignoreBOM }: InstanceType<typeof TextDecoder>) => [encoding, fatal, ignoreBOM],
    join: (encoding: string, fatal: boolean, ignoreBOM: boolean) => new TextDecoder(encoding, { fatal, ignoreBOM }),
    addedKeys: Object.keys,
    // Decoding a stream leaves bytes in it.
    isStateful: () => true,
  },
  ...[Number, String, Boolean, BigInt].map(boxed),
  ...FORMATTERS,
];

export const builtInIndexes: Map<object, number> = new Map(BUILT_INS.map(({ type }, index) => [type.prototype, index]));

/** For the runtime's own classes. Call it while the runtime loads, so that every thread gives it the same index. */
export function addBuiltIn(builtIn: BuiltIn): void {
  builtInIndexes.set(builtIn.type.prototype, BUILT_INS.push(builtIn) - 1);
}

/** Intl's formatters have no state but their options, so another thread can make the same one from those. */
import type { BuiltIn } from "./built-ins.ts";
import { ownKeys } from "./inspection.ts";
import { Refusal } from "./refusal.ts";

type Formatter = { resolvedOptions(): { locale: string } };
type FormatterClass = new (locale: string, options: object) => Formatter;

const DATES = [Date.UTC(2001, 1, 3, 4, 5, 6, 7), Date.UTC(1969, 10, 23, 16, 45, 56), Date.UTC(2024, 6, 1)];
const NUMBERS = [0, 1, -2.5, 0.000123456, 12.345678, 1234.5678, 123456789.5];

/** The options that these report can stand for another pattern than the ones that they were given. */
const SAMPLES: Record<string, number[]> = { DateTimeFormat: DATES, NumberFormat: NUMBERS };

const NAMES = "Collator DateTimeFormat DisplayNames ListFormat NumberFormat PluralRules RelativeTimeFormat Segmenter";

/** V8 reports an `hour12` beside the `hourCycle` that it was given, and would let the first override the second. */
function optionsOf(formatter: Formatter): string {
  return JSON.stringify({ ...formatter.resolvedOptions(), hour12: undefined });
}

function behaviourOf(formatter: Formatter, name: string): string {
  const samples = SAMPLES[name]?.map((sample) => (formatter as Intl.NumberFormat).format(sample));
  return JSON.stringify([optionsOf(formatter), samples]);
}

/** A locale reports the fields of the pattern that it chose, which may not be those that lead to that pattern. */
function guessesFrom(reported: string): string[] {
  const named = reported.replace('"month":"numeric"', '"month":"long"');
  return [reported, reported.replaceAll('"2-digit"', '"numeric"'), named];
}

function describe(name: string): BuiltIn {
  const type: FormatterClass = Reflect.get(Intl, name);
  const known = new WeakMap<Formatter, string>();
  const join = (text: string): Formatter => {
    const options = JSON.parse(text);
    return new type(options.locale, options);
  };
  const findOptions = (formatter: Formatter): string => {
    const [reported, wanted] = [optionsOf(formatter), behaviourOf(formatter, name)];
    const found = guessesFrom(reported).find((options) => behaviourOf(join(options), name) === wanted);
    if (found !== undefined) return found;
    throw new Refusal(
      formatter,
      `an Intl.${name} that does not report the options that would make it again`,
      "Pass its locale and options, and create it inside the goroutine.",
    );
  };
  return {
    type,
    split(formatter: Formatter): unknown[] {
      if (!known.has(formatter)) known.set(formatter, findOptions(formatter));
      return [known.get(formatter)];
    },
    join,
    addedKeys: ownKeys,
  };
}

export const FORMATTERS: BuiltIn[] = typeof Intl === "undefined" ? [] : NAMES.split(" ").map(describe);

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { go } from "gosched";
import { ZodError, z } from "zod";
import * as mini from "zod/mini";
import { limit } from "./support/callers.js";
import { linesOf } from "./support/lines.js";

describe("a package's error keeps its class", limit, () => {
  const parse = () => z.object({ name: z.string() }).parse({ name: 1 });

  test("zod's, whose class is hidden", async () => {
    const [copy, original] = await Promise.all(
      [go(parse), (async () => parse())()].map((task) => task.catch((e) => e)),
    );
    assert.ok(copy instanceof ZodError && copy instanceof Error);
    assert.deepEqual(
      [copy.message, copy.issues, copy.flatten()],
      [original.message, original.issues, original.flatten()],
    );
    assert.match(copy.stack, /at parse .*package-values[\s\S]*goroutine started/);
    assert.equal(await go((error) => error instanceof ZodError, original), true);
    assert.ok((await go(() => z.string().safeParse(1))).error instanceof ZodError);
    await assert.rejects(
      go(() => mini.string().parse(1)),
      (error) => error instanceof mini.core.$ZodError,
    );
  });

  test("zod's, with fields and methods that the program has added", async () => {
    const error = await go(() => {
      const { error } = z.string().safeParse(1);
      error.flatten();
      return Object.assign(error, { status: 400, socket: new WeakMap() });
    });
    assert.deepEqual([error instanceof ZodError, error.status, "socket" in error], [true, 400, false]);
    assert.equal(error.flatten().formErrors.length, 1);
  });

  test("one that only the receiver has imported, and not another of its name", async () => {
    const lines = await linesOf({
      "app.js": `import { go } from "gosched";
        import { request } from "client";
        import { HttpError } from "errors";
        import { HttpError as Namesake } from "other";
        const error = await go(() => request()).catch((error) => error);
        console.log(error instanceof HttpError, error instanceof Namesake, error.describe());`,
      "node_modules/client/index.js": `const { HttpError } = require("errors");
        exports.request = () => { throw new (class Hidden extends HttpError {})("gone"); };`,
      "node_modules/errors/index.js": `exports.HttpError = class HttpError extends Error { describe() { return "it is " + this.message; } };`,
      "node_modules/other/index.js": "exports.HttpError = class HttpError extends Error {};",
    });
    assert.deepEqual(lines, ["true false it is gone"]);
  });
});

const price = new Intl.NumberFormat("de", { style: "currency", currency: "EUR" });
const formats = {
  time: new Intl.DateTimeFormat("en-GB", { hour: "numeric", minute: "numeric", timeZone: "Asia/Tokyo" }),
  order: new Intl.Collator("sv", { numeric: true }),
  list: new Intl.ListFormat("fr", { type: "disjunction" }),
  plural: new Intl.PluralRules("en", { type: "ordinal" }),
  ago: new Intl.RelativeTimeFormat("es", { numeric: "auto" }),
  words: new Intl.Segmenter("en", { granularity: "word" }),
  names: new Intl.DisplayNames("en", { type: "region" }),
};

describe("Intl's formatters", limit, () => {
  test("work as module-level constants", async () => {
    const use = () => [
      price.format(1234.5),
      formats.time.format(0),
      ["ä10", "z", "ä9"].sort(formats.order.compare),
      formats.list.format(["a", "b"]),
      formats.plural.select(2),
      formats.ago.format(-1, "day"),
      [...formats.words.segment("a b")].length,
      formats.names.of("DE"),
    ];
    assert.deepEqual(await go(use), use());
  });

  test("format as their originals do, or are refused", async () => {
    const dates = [{}, { hour: "numeric" }, { hour: "2-digit", hour12: false }, { year: "numeric", month: "long" }];
    const numbers = [{ notation: "compact" }, { style: "percent" }, { maximumSignificantDigits: 3 }];
    const formatters = ["en-US", "en-GB", "de", "ja", "ar-EG", "es"].flatMap((locale) => [
      ...dates.map((options) => new Intl.DateTimeFormat(locale, options)),
      ...numbers.map((options) => new Intl.NumberFormat(locale, options)),
    ]);
    const use = (formatter) => [1.7e12, 86_399_000, 999.5].map((value) => formatter.format(value));
    let refused = 0;
    for (const formatter of formatters) {
      try {
        assert.deepEqual(await go(use, formatter), use(formatter));
      } catch (error) {
        assert.match(error.message, /does not report the options/);
        refused++;
      }
    }
    assert.ok(refused <= 2, `${refused} were refused`);
  });
});

const { hasOwnProperty: has } = Object.prototype;
const borrowed = { root: Object.prototype, subarray: Int8Array.prototype.subarray, later: setImmediate, Headers };

test("methods of built-in prototypes, and Node's global functions, work as module-level constants", limit, async () => {
  const use = async () => [
    has.call({ a: 1 }, "a"),
    Object.getPrototypeOf({}) === borrowed.root,
    borrowed.subarray.call(Uint8Array.of(1, 2), 1),
    await new Promise((resolve) => borrowed.later(resolve, 1)),
    new borrowed.Headers({ a: "b" }).get("a"),
  ];
  assert.deepEqual(await go(use), await use());
});

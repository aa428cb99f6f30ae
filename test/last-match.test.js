import assert from "node:assert/strict";
import { test } from "node:test";
import { linesOf } from "./support/lines.js";

test("neither a preemption nor loading code changes RegExp.$1", { timeout: 30_000 }, async () => {
  const files = {
    "app.js": `import { go } from "gosched";
      import { basename } from "node:path";
      import { match, spin } from "./helpers.js";
      const matchHere = (text) => /(\\w+)/.test(text);
      const lastWord = () => RegExp.$1;
      function throughHelpers(word) { matchHere(word); spin(); return lastWord(); }
      function matchedElsewhere(word) { match(word); spin(); return RegExp.lastMatch; }
      for (const fn of [throughHelpers, matchedElsewhere])
        console.log(...(await Promise.all(["a", "b", "c"].map((word) => go(fn, word)))));
      const list = (...parts) => parts.join("|");
      const all = () => /(b)(x)?(c+)/.test("abccd") && list(basename(RegExp.$1), RegExp.$2, RegExp.$3, RegExp["$+"], RegExp["$&"], RegExp.leftContext, RegExp.rightContext);
      console.log(await go(all), all());`,
    "helpers.js": `export const match = (text) => /\\w+/.test(text);
      export function spin() { for (const end = Date.now() + 60; Date.now() < end; ); }`,
  };
  assert.deepEqual(await linesOf(files, { GOMAXPROCS: "1" }), ["a b c", "a b c", "b||cc|cc|bcc|a|d b||cc|cc|bcc|a|d"]);
});

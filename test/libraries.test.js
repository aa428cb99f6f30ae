import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { sha256, xxhash64 } from "hash-wasm";
import { marked } from "marked";
import { z } from "zod";
import { go, perThread } from "../dist/index.js";
import { linesOf } from "./support/lines.js";
import { root } from "./support/process.js";

const limit = { timeout: 60_000 };
const read = (path) => readFileSync(join(root, path), "utf8");

const inline = z.object({ id: z.number() });
const User = perThread(() =>
  z.object({ id: z.number().int(), email: z.email(), tags: z.array(z.string()).default([]) }),
);

/** Several at once, so that more than one thread loads the package. */
async function assertSameInGoroutines(fn, inputs) {
  const results = await Promise.all(inputs.map((input) => go(fn, input)));
  assert.deepEqual(results, await Promise.all(inputs.map((input) => fn(input))));
}

describe("packages give the same results in goroutines", limit, () => {
  test("marked", () =>
    assertSameInGoroutines(
      (text) => [marked.parse(text), marked.lexer(text).length],
      ["README.md", "docs/architecture.md", "node_modules/marked/README.md"].map(read),
    ));

  test("zod", async () => {
    const check = (input) => {
      const { data, error } = User.get().safeParse(input);
      return data ?? error.issues;
    };
    await assertSameInGoroutines(check, [{ id: 1, email: "a@example.test" }, { id: 1.5, email: "a" }, null]);
    await assert.rejects(
      go(() => inline.parse({})),
      { code: "ERR_GO_CAPTURE", message: /`inline`.*perThread/ },
    );
  });

  test("hash-wasm", () =>
    assertSameInGoroutines(
      async (bytes) => [await sha256(bytes), await xxhash64(bytes)],
      ["", "é", new Uint8Array(1e6).fill(7)],
    ));
});

const CANCELLED = `const started = shared(Int32Array, 1);
  const task = go(() => parseLong(() => Atomics.add(started, 0, 1)));
  while (Atomics.load(started, 0) === 0) await sleep(1);
  task.cancel();
  console.log(await task.catch((error) => error.name), started[0] < PARTS);`;

describe('libraries as project code, marked "use per-thread"', { ...limit, concurrency: 2 }, () => {
  for (const file of ["acorn.mjs", "acorn.js"]) {
    const copy = file.replace(/\.js$/, ".cjs");
    test(`${file} parses itself the same way in a goroutine, and is cancelled mid-parse`, async () => {
      const lines = await linesOf({
        "app.js": `import { go, shared, sleep } from "gosched";
          import { readFileSync } from "node:fs";
          import { isDeepStrictEqual } from "node:util";
          import ${file === copy ? "* as acorn" : "acorn"} from "./${copy}";
          const source = readFileSync("${copy}", "utf8");
          const options = { ecmaVersion: "latest", sourceType: "module", locations: true };
          const tree = await go(acorn.parse, source, options);
          console.log(isDeepStrictEqual(tree, acorn.parse(source, options)), tree instanceof acorn.Node);
          console.log(await go(() => acorn.parse("let let", options)).catch((error) => error instanceof SyntaxError && error.pos));
          const PARTS = 2e6;
          const parseLong = (onComment) => void acorn.parse("f(1);//\\n".repeat(PARTS), { ecmaVersion: 2020, onComment });
          ${CANCELLED}
          console.log(await go(() => acorn.parse("a", options).body.length));`,
        [copy]: `"use per-thread";\n${read(`node_modules/acorn/dist/${file}`)}`,
      });
      assert.deepEqual(lines, ["true true", "4", "AbortError true", "1"]);
    });
  }

  test("marked renders the same way in a goroutine", async () => {
    const lines = await linesOf({
      "app.js": `import { go } from "gosched";
        import { readFileSync } from "node:fs";
        import { marked } from "./marked.js";
        const text = readFileSync("page.md", "utf8");
        const html = marked.parse(text);
        console.log(html.includes("<table>"), (await go(marked, text)) === html, (await go(() => marked.parse(text))) === html);`,
      "marked.js": `"use per-thread";\n${read("node_modules/marked/lib/marked.esm.js")}`,
      "page.md": read("docs/architecture.md"),
    });
    assert.deepEqual(lines, ["true true true"]);
  });
});

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { runProject } from "./support/process.js";

const helpers = `import { go, sleep } from "gosched";
interface Unused { lines: "that the compiler drops" }
export async function inner(message: string): Promise<never> {
  await sleep(1);
  throw new Error(message);
}
export async function middle(message: string): Promise<void> {
  await inner(message);
}
export async function outer(message: string): Promise<void> {
  await sleep(1);
  await middle(message);
}
export async function parent(): Promise<void> {
  await go(inner, "nested");
}
`;

/** The stack's lines, with each position cut down to a file name and a line. */
async function stackOf(...lines) {
  const app = `import { go } from "gosched";\nimport { outer, parent } from "./my helpers.ts";\n${lines.join("\n")}`;
  const { stdout, stderr } = await runProject({ "app.ts": app, "my helpers.ts": helpers });
  assert.equal(stderr, "");
  return stdout
    .trim()
    .split("\n")
    .map((line) => line.trim().replace(/[^ (]*\/([^/]+:\d+):\d+/, "$1"));
}

describe("stack traces", { timeout: 30_000 }, () => {
  test("list the suspended callers, and end where the goroutine was started", async () => {
    assert.deepEqual(await stackOf('await go(outer, "boom").catch((error) => console.log(error.stack));'), [
      "Error: boom",
      "at inner (my helpers.ts:5)",
      "at middle (my helpers.ts:8)",
      "at outer (my helpers.ts:12)",
      "at goroutine started (app.ts:3)",
    ]);
  });

  test("continue through each goroutine that passes the error on", async () => {
    assert.deepEqual(await stackOf("await go(parent).catch((error) => console.log(error.stack));"), [
      "Error: nested",
      "at inner (my helpers.ts:5)",
      "at goroutine started (my helpers.ts:15)",
      "at parent (my helpers.ts:15)",
      "at goroutine started (app.ts:3)",
    ]);
  });

  test("tell apart two places that start the same function", async () => {
    const stack = await stackOf(
      'const first = go(outer, "a").catch((error) => error.stack);',
      'const second = go.with({ timeout: 9999 })(outer, "b").catch((error) => error.stack);',
      "console.log(await first);",
      "console.log(await second);",
    );
    assert.deepEqual(
      stack.filter((line) => line.includes("started")),
      ["at goroutine started (app.ts:3)", "at goroutine started (app.ts:4)"],
    );
  });

  test("on main, show none of the compiler's names", async () => {
    const app = `function Parser() {}
      const methods = Parser.prototype;
      methods.next = function () { return new Error().stack.split("\\n")[1]; };
      console.log(new Parser().next());`;
    assert.match((await runProject({ "app.js": app })).stdout, /^ +at (Parser\.)?(methods\.)?next \(/);
  });

  test("leave alone a message that looks like a stack", async () => {
    const stack = await stackOf(
      'await go(outer, "first\\n    at node:fake (node:fake)").catch((error) => console.log(error.stack));',
    );
    assert.deepEqual(stack.slice(0, 3), ["Error: first", "at node:fake (node:fake)", "at inner (my helpers.ts:5)"]);
  });
});

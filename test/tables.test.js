import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { linesOf } from "./support/lines.js";

/** Each declares `T`, says how to look at it, and changes it on main by a way round the compiler's proof. */
const CHANGES = {
  "a later top-level write": ["const T = [1];", "T[0]", "T[0] = 2;"],
  "a write in a function": ["const T = new Map(); const put = () => { T.set(1, 2); };", "T.get(1)", "put();"],
  "an alias made before": ["const T = [1]; const alias = T;", "T[0]", "alias[0] = 2;"],
  "an alias made after": ["const T = [1]; const give = () => ({ T });", "T[0]", "give().T[0] = 2;"],
  "a built-in": ["const T = {};", "T.a", "Object.assign(T, { a: 2 });"],
  "what a method returns": ["const T = new Set(); const same = T.add(1);", "T.size", "same.add(2);"],
  "a callback's argument": ["const T = [1];", "T[0]", "T.forEach((_, i, all) => all[i]++);"],
  "a pattern": ["const T = [1]; const put = () => { [T[0]] = [2]; };", "T[0]", "put();"],
  "a loop's variable": ["const T = [1]; const put = () => { for (T[0] of [2]); };", "T[0]", "put();"],
  "an optional chain": ["const T = { }; T.a = 1; const drop = () => delete T?.a;", "T.a", "drop();"],
  "an optional call": ["const T = [1]; const put = () => T?.push(2);", "T.length", "put();"],
  "a record's method": ["const T = {}; T.n = 1; T.get = function () { this.n++; };", "T.n", "T.get();"],
  "a buffer that it was made on": [
    "const B = new ArrayBuffer(1), T = new Uint8Array(B);",
    "T[0]",
    "new Uint8Array(B)[0] = 2;",
  ],
  "its buffer": [
    "const T = new Uint8Array(1); const view = () => new DataView(T.buffer);",
    "T[0]",
    "view().setUint8(0, 2);",
  ],
  "a subarray": ["const T = new Uint8Array(1), part = T.subarray(0);", "T[0]", "part[0] = 2;"],
  "an element": ["const T = [{ n: 1 }]; const bump = () => T[0].n++;", "T[0].n", "bump();"],
  "a builder's closure": [
    "let put; function build() { const t = [1]; put = () => { t[0] = 2; }; return t; } const T = build();",
    "T[0]",
    "put();",
  ],
  "a builder's variable": ["const kept = [1]; const build = () => kept; const T = build();", "T[0]", "kept[0] = 2;"],
  "a constant that a goroutine returns": ["const T = {};", "T.a", "(await go(() => T)).a = 2;"],
  "go.main": ["const T = [1]; const put = (t) => { t[0] = 2; };", "T[0]", "await go.main(() => put(T));"],
  "an importer": ["export const T = [1]; import * as own from import.meta.url;", "T[0]", "own.T[0] = 2;"],
};

/** Counts the passes over marked Maps, which is how main compares them. */
const COUNTED = `let reads = 0;
  const { entries } = Map.prototype;
  Map.prototype[Symbol.iterator] = function () { reads += this.has("marker") ? 1 : 0; return entries.call(this); };
  export const readsBy = async (action) => { await action(); const before = reads, task = action(), count = reads - before; await task; return count; };`;

describe("module-level tables", { timeout: 30_000, concurrency: 2 }, () => {
  test("no way of changing one goes unseen", async () => {
    const names = Object.keys(CHANGES);
    const files = Object.values(CHANGES).map(([declaration, look, change], index) => [
      `${index}.js`,
      `import { go } from "gosched";
      ${declaration.replace("import.meta.url", `"./${index}.js"`)}
      const look = () => ${look};
      const before = [await go(look), await go(look)];
      ${change}
      console.log(${JSON.stringify(names[index])}, (await go(look)) !== before[0]);`,
    ]);
    const app = files.map(([file]) => `await import("./${file}");`).join("");
    assert.deepEqual(
      await linesOf({ "app.js": app, ...Object.fromEntries(files) }),
      names.map((name) => `${name} true`),
    );
  });

  test("one that only top-level code has filled is not compared at each go", async () => {
    const lines = await linesOf({
      "app.js": `import { go } from "gosched";
        import { readsBy } from "./counted.js";
        const filled = new Map();
        for (const key of ["marker", "other"]) filled.set(key, 1);
        function build() { const table = new Map(); table.set("marker", 1); return table; }
        const built = build();
        const sizeOf = (table) => table.size;
        const look = () => filled.get("other") + sizeOf(built);
        console.log(filled.has("other"), await readsBy(() => go(look)));
        look();
        console.log(await readsBy(() => go(look)));`,
      "counted.js": COUNTED,
    });
    assert.deepEqual(lines, ["true 0", "1"]);
  });
});

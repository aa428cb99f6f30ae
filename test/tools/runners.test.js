import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { root } from "../support/process.js";
import { APP, limit, projectWith, runsApp, succeeds, tool } from "./support.js";

const TSC = join(root, "node_modules/typescript/bin/tsc");

const MODERN_IN_COMMONJS = {
  "node_modules/modern/package.json": '{ "main": "a.js" }',
  "node_modules/modern/a.js": `module.exports = (text) => text.toUpperCase();
    module.exports.Tally = class { #sum = 1; add(n) { return this.#sum += n; } };`,
};

describe("the hook", limit, () => {
  for (const type of ["module", "commonjs"]) {
    const files = { ...APP, "package.json": JSON.stringify({ type }) };
    // In CommonJS, tsx would rewrite a package of ES modules on main alone.
    const forTsx = type === "module" ? files : { ...files, ...MODERN_IN_COMMONJS };

    for (const [first, second] of [
      ["tsx", "gosched/register"],
      ["gosched/register", "tsx"],
    ]) {
      test(`${first}, then ${second}, in a ${type} package`, () =>
        runsApp(["--import", first, "--import", second, "src/app.ts"], projectWith(["tsx"], forTsx)));
    }

    test(`after tsc, in a ${type} package`, async () => {
      const compilerOptions = { module: "nodenext", target: "es2022", noCheck: true, sourceMap: true, rootDir: "src" };
      const cwd = projectWith([], { ...files, "tsconfig.json": JSON.stringify({ compilerOptions }) });
      await succeeds([TSC, "--outDir", "out"], cwd);
      await runsApp(["--import", "gosched/register", "out/app.js"], cwd);
    });
  }

  test("after esbuild has made one file of several", async () => {
    const { "src/counter.ts": _perThread, ...files } = APP;
    const cwd = projectWith(["esbuild"], {
      ...files,
      "src/counter.ts": "export const next = (): number => performance.now();",
      "bundle.js": `import { build } from "esbuild";
        await build({ entryPoints: ["src/app.ts"], outdir: "out", bundle: true, format: "esm", packages: "external",
          platform: "node", keepNames: true, sourcemap: "inline" });`,
    });
    await succeeds(["bundle.js"], cwd);
    await runsApp(["--import", "gosched/register", "out/app.js"], cwd);
  });

  const flag = "--experimental-strip-types";
  test("with Node's own type stripping", { skip: !process.allowedNodeEnvironmentFlags.has(flag) }, () =>
    runsApp([flag, "--no-warnings", "--import", "gosched/register", "src/app.ts"], projectWith([], APP)),
  );

  test("under nyc, whose counters are no captured writes", async () => {
    const cwd = projectWith([], {
      "app.cjs": `const { go } = require("gosched");
        function sum(n) { let total = 0; for (let i = 0; i < n; i++) total += i % 2 ? i : 0; return total; }
        go(sum, 10).then(console.log);`,
    });
    await succeeds([tool("nyc/bin/nyc.js"), "instrument", "app.cjs", "counted"], cwd);
    assert.match(readFileSync(join(cwd, "counted/app.cjs"), "utf8"), /cov_\w+\(\)\.s\[\d+]\+\+/);
    await runsApp(["--import", "gosched/register", "counted/app.cjs"], cwd, "25\n");
  });
});

const suite = (imports) => `${imports}
import { threadId } from "node:worker_threads";
import { go } from "gosched";
import legacy from "legacy";
import { Circle, fail } from "./shapes";

test("closures, classes, packages and built-ins", async () => {
  const radius = 2;
  const helper = (n: number) => new Circle(n * radius);
  const made = await go(() => ({ circle: helper(1), list: [legacy("a")], map: new Map([[1, new Date(5)]]) }));
  expect(made).toStrictEqual({ circle: new Circle(2), list: ["a.b"], map: new Map([[1, new Date(5)]]) });
  expect(await go((circle: Circle) => circle.area(), made.circle)).toBe(12);
  expect(await go((bytes: Buffer) => bytes.toString(), Buffer.from("text"))).toBe("text");
});

test("another thread", async () => {
  expect(await go(() => threadId)).not.toBe(threadId);
});

test("errors", async () => {
  const error = await go(fail, 1).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Error);
  expect(error.stack).toMatch(/shapes\\.ts.*:12:/);
  const list: number[] = [];
  await expect(go(() => list.push(1))).rejects.toThrow(/\`list\`/);
});
`;

const mocking = (imports, mocker) => `${imports}
import { go } from "gosched";
import { price } from "./price";
import { total } from "./total";

${mocker}.mock("./price", () => ({ price: ${mocker}.fn(() => 5) }));
${mocker}.mock("main-only", () => ({ mainOnly: () => "mocked" }));

test("mocks", async () => {
  expect(await go(total, 2)).toBe("10 mocked");
  expect(price).toHaveBeenCalledTimes(1);
});
`;

const RUNNERS = {
  Vitest: {
    tools: ["vitest", "@vitest/coverage-istanbul"],
    command: [tool("vitest/vitest.mjs"), "run"],
    imports: 'import { expect, test, vi } from "vitest";',
    mocker: "vi",
    files: {
      "vitest.config.js": `import { gosched } from "gosched/plugin";
        export default { plugins: [gosched.vite()], test: { coverage: { provider: "istanbul", reporter: "json" } } };`,
    },
  },
  Jest: {
    tools: ["@babel/preset-typescript", "@babel/plugin-transform-modules-commonjs"],
    command: [tool("jest/bin/jest.js"), "--cacheDirectory=.cache"],
    imports: "",
    mocker: "jest",
    files: {
      "package.json": JSON.stringify({
        jest: { transform: { "\\.[jt]s$": "gosched/jest" }, coverageReporters: ["json"] },
        babel: { presets: ["@babel/preset-typescript"], plugins: ["@babel/plugin-transform-modules-commonjs"] },
      }),
    },
  },
};

for (const [name, { tools, command, imports, mocker, files }] of Object.entries(RUNNERS)) {
  describe(name, limit, () => {
    const project = () =>
      projectWith(tools, {
        ...APP,
        ...files,
        "src/threads.test.ts": suite(imports),
        "src/mocks.test.ts": mocking(imports, mocker),
        "src/price.ts": "export const price = (): number => 1;",
        "src/total.ts": `import { mainOnly } from "main-only"; import { price } from "./price";
          export const total = (count: number): string => count * price() + " " + mainOnly();`,
      });

    test("runs goroutines, with coverage on", async () => {
      const cwd = project();
      const { stdout, stderr } = await succeeds([...command, "threads.test", "--coverage"], cwd);
      assert.match(stdout + stderr, /3 passed/);
      const covered = JSON.parse(readFileSync(join(cwd, "coverage/coverage-final.json")));
      assert.ok(Object.values(covered[join(cwd, "src/shapes.ts")].s).some((count) => count > 0));
    });

    test("honours mocks with GOMAXPROCS=0", async () => {
      const { stdout, stderr } = await succeeds([...command, "mocks.test"], project(), { GOMAXPROCS: "0" });
      assert.match(stdout + stderr, /1 passed/);
    });
  });
}

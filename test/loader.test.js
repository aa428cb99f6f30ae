import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { describe, test } from "node:test";
import { makeProject, root, runNode, runProject, scratchFolder } from "./support/process.js";

const limit = { timeout: 60_000, concurrency: 2 };
const timeout = 15_000;
const CLI = join(root, "dist/cli.js");
const HELLO = 'import { go } from "gosched";\nconsole.log(await go((n: number) => n + 1, 1));\n';

const cli = (cwd, args, env) => runNode([CLI, ...args], { cwd, env, timeout });

async function prints(running, expected) {
  const { code, stdout, stderr } = await running;
  assert.deepEqual({ code, stdout, stderr }, { code: 0, stdout: `${expected}\n`, stderr: "" });
}

/** Node picks its loader for the entry differently under the command and under `--import`. */
async function printsBothWays(files, expected) {
  await prints(cli(makeProject(files), [Object.keys(files)[0]]), expected);
  await prints(runProject(files, { timeout }), expected);
}

describe("the command", limit, () => {
  test("explains itself", async () => {
    assert.match((await cli(root, ["--help"])).stdout, /^Usage: gosched <file>/);
    await prints(cli(root, ["--version"]), JSON.parse(readFileSync(join(root, "package.json"))).version);
  });

  test("exits with 2 on bad usage", async () => {
    for (const [args, message] of [
      [[], /^Usage/],
      [["--fast"], /unknown option --fast/],
      [["absent.ts"], /no file .*absent\.ts/],
    ]) {
      const { code, stderr } = await cli(root, args);
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
  });

  test("passes on arguments and the exit code", async () => {
    const cwd = makeProject({
      "app.ts": `import { go } from "gosched";
        console.log(process.argv[1] === import.meta.filename, await go(() => process.argv.slice(2).join("|")));
        process.exitCode = 7;`,
    });
    const { code, stdout } = await cli(cwd, ["app.ts", "--help", "a b", ""]);
    assert.deepEqual([code, stdout], [7, "true --help|a b|\n"]);
  });

  test("lets a signal reach the program, and end it", async () => {
    const cwd = makeProject({
      "app.js": `import { go, sleep } from "gosched";
        go(sleep, 1e6);
        const terminate = () => process.kill(process.pid, "SIGTERM");
        process.once("SIGTERM", () => process.stdout.write("heard", terminate));
        terminate();`,
    });
    const { signal, stdout } = await cli(cwd, ["app.js"]);
    assert.deepEqual([signal, stdout], ["SIGTERM", "heard"]);
  });

  test("compiles forked children too", () => {
    const cwd = makeProject({
      "app.ts": 'import { fork } from "node:child_process"; fork("child.ts");',
      "child.ts": HELLO,
    });
    return prints(cli(cwd, ["app.ts"]), 2);
  });

  test("without the hook, go fails at once with the command", async () => {
    const cwd = makeProject({ "my app.js": 'import { go } from "gosched"; go(() => 1); console.log("went on");' });
    const { code, stdout, stderr } = await runNode(["my app.js"], { cwd, timeout });
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /npx gosched "my app\.js"\n {2}node --import gosched\/register "my app\.js"/);
  });
});

describe("languages and formats", limit, () => {
  test("TypeScript that is more than types", () =>
    prints(
      runProject({
        "app.ts": `import { go, type Task } from "gosched";
          import { Shape, Level } from "./types.js";
          enum Colour { Red, Green = "g" }
          namespace Units { export const scale = 2; export function scaled(n: number) { return n * scale; } }
          abstract class Base<T> { constructor(protected readonly size: T) {} }
          class Box extends Base<number> implements Shape { declare tag: string; area() { return this.size! ** 2; } }
          const task = go((box: Box) => [Colour[0], Colour.Green, Level.High, Units.scaled(box.area())].join(), new Box(3));
          console.log(await (task satisfies Task<string>));`,
        "types.ts": "export interface Shape { area(): number }\nexport const enum Level { High = 5 }",
      }),
      "Red,g,5,18",
    ));

  test("every extension, and TypeScript's specifiers", () =>
    printsBothWays(
      {
        "app.mts": `import { go } from "gosched";
          import a from "./a.mjs"; import b from "./b.cjs"; import c from "./c.cjs"; import d from "./d.js";
          import e from "./e.service"; import f from "./f"; import g from "./g.ts"; import h from "./h.js";
          console.log(await go(() => [a, b, c, d, e, f, g, h].map((fn) => fn()).join("")));`,
        "a.mts": 'export default (): string => "a";',
        "b.cts": 'import inner = require("./inner.cjs");\nexport = (): string => inner.b();',
        "inner.cts": 'exports.b = (): string => "b";',
        "c.cjs": 'module.exports = () => "c";\nreturn;',
        "d.js": 'export default () => "d";',
        "e.service.ts": 'export default (): string => "e";',
        "f/index.ts": 'export default (): string => "f";',
        "g.ts": 'export default (): string => "g";',
        "h.ts": 'export default (): string => "h";',
      },
      "abcdefgh",
    ));

  const REQUIRING =
    'const { go } = require("gosched");\ngo(() => 2).then((n) => console.log(require.main === module ? n : "not main"));';
  const entries = {
    "app.ts": HELLO,
    "required.js": REQUIRING,
    "required.ts": REQUIRING.replace("(n)", "(n: number)"),
    "required.cts": REQUIRING.replace("(n)", "(n: number)"),
  };
  for (const [name, text] of Object.entries(entries)) {
    test(`${name}, in a package with no "type"`, () => printsBothWays({ [name]: text, "package.json": "{}" }, 2));
  }

  test('app.js with import syntax, in a package with no "type"', () => {
    const files = { "app.js": HELLO.replace(": number", ""), "package.json": "{}" };
    // Node itself warns about such a file.
    return prints(runProject(files, { env: { NODE_NO_WARNINGS: "1" } }), 2);
  });

  test("TypeScript with import syntax, in a CommonJS package", () =>
    printsBothWays({ "app.ts": HELLO, "package.json": '{ "type": "commonjs" }' }, 2));

  test("TypeScript with no import or export is still a module if its package says so", () =>
    prints(
      runProject({ "app.ts": "const n: number = 1;\nconsole.log(n, typeof require, this);" }),
      "1 undefined undefined",
    ));

  test("CommonJS requires an ES module in TypeScript, whose own imports need a recent Node", async () => {
    const { stdout, stderr } = await runProject({
      "app.cjs": `console.log(require("./two.ts").two);
        require("gosched").go(require("./work.ts").work).then(console.log);`,
      "work.ts": 'import { three } from "./three.js";\nexport const work = (): number => three;',
      "two.ts": "export const two: number = 2;",
      "three.ts": "export const three: number = 3;",
    });
    if ("registerHooks" in Module) assert.equal(stdout, "2\n3\n", stderr);
    else assert.match(stdout + stderr, /^2\n.*work\.ts was loaded by require\(\).*Load it with `import`/s);
  });

  test("a BOM, a shebang, CRLF and non-Latin names", () => {
    const text =
      '#!/usr/bin/env gosched\nimport { go } from "gosched";\nconst 値 = `😀\n`;\nconst длина = () => 値.length;\nconsole.log(await go(длина));';
    return prints(runProject({ "app.ts": `\ufeff${text.replaceAll("\n", "\r\n")}` }), 3);
  });

  test("spaces, # and % in paths", () =>
    printsBothWays(
      {
        "a b#c%20é/app.ts": `import { go } from "gosched"; import { one } from "./x%23.js"; import two from "./two.cjs";
          console.log(await go(() => one() + two()));`,
        "a b#c%20é/x#.ts": "export const one = (): number => 1;",
        "a b#c%20é/two.cts": 'module.exports = require("./100%#");',
        "a b#c%20é/100%#.ts": "module.exports = (): number => 2;",
        "package.json": "{}",
      },
      3,
    ));

  test("a linked entry, and a workspace linked into node_modules", () => {
    const cwd = makeProject({
      "src/app.ts": 'import { go } from "gosched"; import { work } from "lib"; console.log(await go(work));',
      "lib/package.json": '{ "type": "module", "exports": "./index.ts" }',
      "lib/index.ts": 'console.log("once"); export const work = (): number => 2;',
    });
    symlinkSync(join(cwd, "lib"), join(cwd, "node_modules/lib"), "junction");
    symlinkSync(join(cwd, "src/app.ts"), join(cwd, "link.ts"));
    return prints(cli(cwd, ["link.ts"]), "once\n2");
  });
});

describe("tsconfig.json", limit, () => {
  const tsconfig = (compilerOptions, rest) => JSON.stringify({ compilerOptions, ...rest });
  const ALIASED = {
    "app.ts": `import { go } from "gosched"; import { one } from "@/one.js"; import two from "#two"; import { three } from "lib";
      console.log(await go(async () => one() + two() + three() + (await import("@/one")).one()));`,
    "src/one.ts": 'console.log("once"); export const one = (): number => 1;',
    "two.cts": 'const { zero } = require("@/zero.cjs"); export = (): number => 2 + zero;',
    "src/zero.cts": "exports.zero = 0 as number;",
    "lib/index.ts": "export const three = (): number => 3;",
  };
  const paths = { "@/*": ["./src/*"], "#two": ["./two.cts"], "*": ["./*"] };

  test("paths, through extends and comments", () =>
    printsBothWays(
      { ...ALIASED, "base.json": tsconfig({ paths }), "tsconfig.json": '\ufeff{ /* c */ "extends": "./base.json", }' },
      "once\n7",
    ));

  test("paths of a referenced project", () =>
    prints(
      runProject({
        ...ALIASED,
        "tsconfig.json": tsconfig({}, { files: [], references: [{ path: "./tsconfig.app.json" }] }),
        "tsconfig.app.json": tsconfig({ paths }),
      }),
      "once\n7",
    ));

  test("useDefineForClassFields, and a change to it despite the cache", async () => {
    const cwd = makeProject({
      "app.ts": `import { go } from "gosched";
        class Base { name = "base"; }
        class Derived extends Base { name!: string; }
        console.log(new Derived().name, await go(() => new Derived().name));`,
    });
    for (const [options, name] of [
      [{ target: "es2022" }, undefined],
      [{ target: "es2020" }, "base"],
      [{}, undefined],
      [{ target: "esnext", useDefineForClassFields: false }, "base"],
    ]) {
      writeFileSync(join(cwd, "tsconfig.json"), tsconfig(options));
      await prints(cli(cwd, ["app.ts"]), `${name} ${name}`);
    }
  });

  test("experimentalDecorators", () =>
    prints(
      runProject({
        "app.ts": `import { go } from "gosched";
          const seen: string[] = [];
          const note = (label: string) => (_target: object, key?: string, detail?: unknown) => {
            seen.push([label, key, typeof detail].join(":"));
          };
          function doubled(_target: object, _key: string, { value, ...rest }: PropertyDescriptor) {
            return { ...rest, value(n: number) { return 2 * value.call(this, n); } };
          }
          @note("outer") @note("inner") class Sum {
            @note("field") base = 1;
            @doubled @note("method") add(@note("parameter") n: number) { return this.base + n; }
          }
          console.log(seen.join(" "), new Sum().add(2), await go(() => new Sum().add(2)));`,
        "tsconfig.json": tsconfig({ experimentalDecorators: true, emitDecoratorMetadata: true }),
      }),
      "field:base:undefined parameter:add:number method:add:object inner::undefined outer::undefined 6 6",
    ));

  for (const [options, imports] of [
    [{ jsx: "react", jsxFactory: "h" }, 'import { jsx as h } from "view/jsx-runtime";'],
    [{ jsx: "react-jsx", jsxImportSource: "view" }, ""],
  ]) {
    test(`jsx: ${options.jsx}`, () =>
      prints(
        runProject({
          "app.tsx": `import { go } from "gosched"; ${imports} console.log(await go(() => <b id="x" />));`,
          "tsconfig.json": tsconfig(options),
          "node_modules/view/package.json": '{ "type": "module", "exports": { "./jsx-runtime": "./jsx.js" } }',
          "node_modules/view/jsx.js": "export const jsx = (tag, props) => tag + props.id;",
        }),
        "bx",
      ));
  }

  test("one that cannot be used is named", async () => {
    const { code, stderr } = await runProject({ "app.ts": HELLO, "tsconfig.json": '{ "extends": "./absent.json" }' });
    assert.equal(code, 1);
    assert.match(stderr, /cannot use .*tsconfig\.json.*absent\.json/);
  });
});

test("a file whose source map is missing or damaged still runs", limit, async () => {
  for (const reference of ["absent.map", "package.json", "data:application/json;base64,AAAA"])
    await prints(runProject({ "app.js": `${HELLO.replace(": number", "")}//# source${"MappingURL"}=${reference}` }), 2);
});

describe("failures", limit, () => {
  for (const name of ["app.ts", "app.cjs"]) {
    test(`a syntax error in ${name} names its line`, async () => {
      const { code, stderr } = await runProject({ [name]: "\n\nconst x = ;\n" });
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(`SyntaxError[^]*${name}:3`));
    });
  }

  test("decorators are refused with their line and a way out", async () => {
    for (const text of ["@mark class A {}", "class A { @mark m() {} }", "class A { m(@mark n: number) {} }"]) {
      const { stderr } = await runProject({ "app.ts": `type Gone = 1;\nconst mark = () => {};\n${text}` }, { timeout });
      assert.match(stderr, /app\.ts:3 uses a decorator.*tsc or esbuild/);
    }
  });

  test("`using` runs", async () => {
    const { stdout, stderr } = await runProject({ "app.ts": "using none = null;\nconsole.log(none);" }, { timeout });
    assert.equal(stdout, "null\n", stderr);
  });

  test("stack traces point at the TypeScript line, on main and in a goroutine", async () => {
    const { code, stdout, stderr } = await runProject({
      "app.ts": `import { go } from "gosched";
        interface Gone {
          when: "stripped";
        }
        function fail(rounds: number): never {
          for (let i = 0; i < rounds; i++);
          throw new Error("here");
        }
        console.log(await go(fail, 3).catch((error) => error.stack));
        fail(0);`,
    });
    assert.equal(code, 1);
    for (const trace of [stdout, stderr]) assert.match(trace, /Error: here\n +at .*app\.ts:7:17/);
  });
});

test("threads have no globals that a plain module lacks", limit, () =>
  prints(
    runProject({
      "app.js": `import { go } from "gosched";
        const names = () => Object.getOwnPropertyNames(globalThis);
        console.log((await go(names)).filter((name) => !names().includes(name)).length);`,
    }),
    0,
  ),
);

describe("the cache", limit, () => {
  const entriesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));

  test("is used, invalidated by an edit, and repaired", async () => {
    const cwd = makeProject({ "app.ts": 'console.log("first" as string);' });
    const folder = scratchFolder();
    const run = () => cli(cwd, ["app.ts"], { GOSCHED_CACHE: folder });
    await prints(run(), "first");
    const entry = entriesIn(folder).find((file) => readFileSync(file).includes('"first" as'));
    const { ino } = statSync(entry);
    await prints(run(), "first");
    assert.equal(statSync(entry).ino, ino);
    writeFileSync(join(cwd, "app.ts"), 'console.log("other" as string);');
    await prints(run(), "other");
    const sound = readFileSync(entry, "latin1");
    for (const damaged of ["", sound.slice(0, -40), sound.replace('"other")', '"wrong")')]) {
      assert.notEqual(damaged, sound);
      writeFileSync(entry, damaged, "latin1");
      await prints(run(), "other");
      assert.equal(readFileSync(entry, "latin1"), sound);
    }
  });

  test("survives damage to the runtime's bytecode", async () => {
    const cwd = makeProject({ "app.ts": HELLO });
    const folder = scratchFolder();
    await prints(cli(cwd, ["app.ts"], { GOSCHED_CACHE: folder }), 2);
    const entry = entriesIn(folder).find((file) => readFileSync(file).includes("runtime.cjs"));
    const damaged = readFileSync(entry).fill(7, 1000, 5000);
    writeFileSync(entry, damaged);
    await prints(cli(cwd, ["app.ts"], { GOSCHED_CACHE: folder }), 2);
    assert.notDeepEqual(readFileSync(entry), damaged);
  });

  test("may be impossible to write", () => {
    const cwd = makeProject({ "app.ts": HELLO });
    // Permissions do not stop root, but a file in place of the folder stops everyone.
    return prints(cli(cwd, ["app.ts"], { GOSCHED_CACHE: join(cwd, "app.ts/cache") }), 2);
  });
});

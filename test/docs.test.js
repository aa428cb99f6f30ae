// Every `ts` block in the manual is a program. A comment after a `console.log(…);` is a line that it must print.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { makeProject, root, runNode } from "./support/process.js";

const FENCED = /^```(.*)\n([\s\S]*?)^```$/gm;

const read = (path) => readFileSync(join(root, path), "utf8").replaceAll("\r\n", "\n");
const proseOf = (page) => read(page).replace(FENCED, "");
const firstGroups = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

function filesIn(folder, extension) {
  const names = readdirSync(join(root, folder), { recursive: true });
  return names.filter((name) => name.endsWith(extension)).map((name) => join(folder, name));
}

function programsIn(page) {
  const text = read(page);
  const blocks = [...text.matchAll(FENCED)].filter(([, language]) => language === "ts");
  return blocks.map(({ 2: source, index }) => {
    const place = `${page}:${text.slice(0, index).split("\n").length}`;
    return { place, source, file: `${place.replace(/\W/g, "-")}.ts` };
  });
}

/** As GitHub derives them from headings. */
function anchorsIn(page) {
  const headings = firstGroups(proseOf(page), /^#+ (.*)/gm);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

const pages = ["README.md", ...filesIn("docs", ".md")];

describe("the manual's programs", { concurrency: 3, timeout: 120_000 }, () => {
  const programs = pages.flatMap(programsIn);
  assert.notEqual(programs.length, 0);
  const compilerOptions = { strict: true, noEmit: true, target: "ES2023", module: "NodeNext", types: ["node"] };
  const cwd = makeProject({
    ...Object.fromEntries(programs.map(({ file, source }) => [file, source])),
    ...Object.fromEntries(filesIn("examples", ".ts").map((path) => [path, read(path)])),
    "tsconfig.json": JSON.stringify({ compilerOptions }),
  });
  symlinkSync(join(root, "node_modules/@types"), join(cwd, "node_modules/@types"), "junction");

  test("type-check, and so do the examples", async () => {
    const { stdout, code } = await runNode([join(root, "node_modules/typescript/bin/tsc")], { cwd });
    assert.deepEqual({ stdout, code }, { stdout: "", code: 0 });
  });

  for (const { place, source, file } of programs) {
    test(place, async () => {
      const { stdout, stderr, code } = await runNode(["--import", "gosched/register", file], { cwd });
      assert.equal(code, 0, stderr);
      const promised = firstGroups(source, /console\.log\(.*\); \/\/ (.*)/g);
      const printed = stdout.split("\n").filter((line) => promised.includes(line));
      assert.deepEqual(printed, promised, `It printed:\n${stdout}`);
    });
  }
});

test("relative links lead to a file, and to a heading in it", () => {
  const broken = pages.flatMap((page) =>
    firstGroups(proseOf(page).replace(/`.*?`/g, ""), /\]\((?!\w+:)([^)\s]+)\)/g)
      .filter((link) => {
        const [path, anchor] = link.split("#");
        const target = path === "" ? page : join(dirname(page), path);
        return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsIn(target).includes(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("the catalogue has the error codes that the source declares and raises, and no page names another", () => {
  const codesIn = (paths) => [...new Set(paths.flatMap((path) => read(path).match(/ERR_GO_[A-Z_]+/g) ?? []))].sort();
  const declaration = join("src", "errors.ts");
  const catalogue = firstGroups(read("docs/errors.md"), /^## `(ERR_GO_\w+)`$/gm);
  assert.deepEqual(codesIn([declaration]), catalogue);
  assert.deepEqual(codesIn(filesIn("src", ".ts").filter((path) => path !== declaration)), catalogue);
  assert.deepEqual(codesIn(pages), catalogue);
});

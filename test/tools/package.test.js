import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { root, scratchFolder } from "../support/process.js";
import { runsApp, succeeds, tool } from "./support.js";

const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd, timeout: 240_000, killSignal: "SIGKILL" })).stdout;

/** A repository of the files as they are now, with nothing built or installed. */
async function cleanRepository() {
  const folder = scratchFolder();
  const files = await run(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\0")) {
    if (file !== "" && existsSync(join(root, file))) cpSync(join(root, file), join(folder, file));
  }
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "Test"]]) await run(folder, "git", ...args);
  return folder;
}

async function installsAndRuns(specifier) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  await run(cwd, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", specifier);
  cpSync(join(root, "examples/wordcount.ts"), join(cwd, "wordcount.ts"));
  const { version } = JSON.parse(readFileSync(join(root, "package.json")));
  assert.equal(await run(cwd, "npx", "--no", "--", "gosched", "--version"), `${version}\n`);
  assert.match(await run(cwd, "npx", "--no", "gosched", "wordcount.ts", join(root, "src"), "1"), /[1-9]\d* files/);

  writeFileSync(
    join(cwd, "both.cjs"),
    `(async () => {
      for (const [path, name] of [["", "go"], ["/sync", "Mutex"]])
        console.log(require("gosched" + path)[name] === (await import("gosched" + path))[name]);
      console.log(await require("gosched").go(() => 2), typeof require("gosched/plugin").gosched.vite);
    })();`,
  );
  await runsApp(["--no-warnings", "--require", "gosched/register", "both.cjs"], cwd, "true\ntrue\n2 function\n");
}

describe("the package", { timeout: 300_000, concurrency: 2 }, () => {
  let tarball;
  before(async () => {
    // Packing the checkout itself would build it again, under the other tests.
    const folder = scratchFolder();
    for (const name of ["dist", "README.md", "LICENSE"])
      cpSync(join(root, name), join(folder, name), { recursive: true });
    const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(join(root, "package.json")));
    writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
    tarball = join(folder, (await run(folder, "npm", "pack", "--silent")).trim());
  });

  test("installs from a git URL", async () => installsAndRuns(`git+${pathToFileURL(await cleanRepository())}`));

  test("installs from a tarball", () => installsAndRuns(tarball));

  test("publint has nothing to object to", () =>
    succeeds([tool("publint/src/cli.js"), "run", tarball, "--strict"], root));

  test("its types resolve as its code does", () =>
    succeeds([tool("@arethetypeswrong/cli/dist/index.js"), tarball, "--profile", "node16"], root));
});

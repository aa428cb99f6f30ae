import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { UsageError } from "./usage-error.js";

export const benchDirectory = fileURLToPath(new URL("..", import.meta.url));

const SET_UP_TIMEOUT_MS = 300_000;

function runTool(tool, args, cwd, howToInstall) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === "win32" && tool === "npm";
  const { error, status, stdout, stderr } = spawnSync(tool, args, {
    cwd,
    shell,
    encoding: "utf8",
    timeout: SET_UP_TIMEOUT_MS,
  });
  if (error?.code === "ENOENT") {
    throw new UsageError(`\`${tool}\` is not on PATH. ${howToInstall}, or skip the peers with --only gosched.`);
  }
  if (status !== 0) throw new UsageError(`\`${tool} ${args.join(" ")}\` failed in ${cwd}:\n${error ?? stderr}`);
  return stdout;
}

function prepareGo() {
  const go = (...args) =>
    runTool("go", args, join(benchDirectory, "go"), "Install Go 1.19 or later from https://go.dev/dl");
  const version = go("env", "GOVERSION").trim().replace(/^go/, "Go ");
  const directory = mkdtempSync(join(tmpdir(), "gosched-bench-"));
  process.on("exit", () => rmSync(directory, { recursive: true, force: true }));
  const binary = join(directory, process.platform === "win32" ? "bench.exe" : "bench");
  go("build", "-buildvcs=false", "-o", binary, ".");
  return { label: "Go", version, command: (program) => [binary, program] };
}

function preparePiscina() {
  const directory = join(benchDirectory, "peers");
  const manifest = join(directory, "node_modules", "piscina", "package.json");
  if (!existsSync(manifest)) {
    console.error("Installing piscina");
    runTool("npm", ["ci"], directory, "Install npm");
  }
  const { version } = JSON.parse(readFileSync(manifest, "utf8"));
  return {
    label: "piscina",
    version: `piscina ${version}`,
    command: (program) => [process.execPath, `peers/${program}.js`],
  };
}

/** Each entry readies a contender and says how to start one of its programs from `benchDirectory`. */
const preparers = {
  gosched: () => ({
    label: "gosched",
    command: (program) => [process.execPath, "--import", "gosched/register", `gosched/${program}.ts`],
  }),
  go: prepareGo,
  piscina: preparePiscina,
  port: () => ({ label: "MessagePort", command: (program) => [process.execPath, `port/${program}.js`] }),
  plain: () => ({ label: "plain JavaScript", command: (program) => [process.execPath, `plain/${program}.js`] }),
};

export const contenderNames = Object.keys(preparers);

/** Readies only the named contenders, so that a run without Go does not need it installed. */
export function prepare(names) {
  return new Map([...names].map((name) => [name, preparers[name]()]));
}

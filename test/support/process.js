import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const root = join(import.meta.dirname, "../..");

const scratch = mkdtempSync(join(tmpdir(), "gosched-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function scratchFolder() {
  return mkdtempSync(join(scratch, "case-"));
}

/** Runs Node, and kills it after `timeout` ms, in which case `code` is null. */
export function runNode(args, { cwd = root, env = {}, timeout = 30_000 } = {}) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, GOSCHED_CACHE: join(scratch, "cache"), ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout,
    killSignal: "SIGKILL",
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  return new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ ...output, code, signal }));
  });
}

/** Makes a user's project from `{ path: text }`, with the package in the folder `gosched` installed. */
export function makeProject(files, gosched = root) {
  const folder = scratchFolder();
  for (const [path, text] of Object.entries({ "package.json": '{ "type": "module" }', ...files })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  mkdirSync(join(folder, "node_modules"), { recursive: true });
  symlinkSync(gosched, join(folder, "node_modules/gosched"), "junction");
  return folder;
}

/** Runs the first of `files` under the hook, in a new project. */
export function runProject(files, { gosched, args = [], ...options } = {}) {
  const cwd = makeProject(files, gosched);
  return runNode(["--import", "gosched/register", Object.keys(files)[0], ...args], { cwd, ...options });
}

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { makeProject } from "../../test/support/process.js";
import { makeVariant } from "../../test/support/variant.js";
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
  return { version, command: (program) => [binary, program] };
}

/** The packages under peers/ are installed at their first use. */
function versionOf(name) {
  const directory = join(benchDirectory, "peers");
  const manifest = join(directory, "node_modules", name, "package.json");
  if (!existsSync(manifest)) {
    console.error("Installing the peers");
    runTool("npm", ["ci"], directory, "Install npm");
  }
  return `${name} ${JSON.parse(readFileSync(manifest, "utf8")).version}`;
}

const plainNode = (folder) => (program) => [process.execPath, `${folder}/${program}.js`];

const underHook =
  (...flags) =>
  (program) => [process.execPath, "--import", "gosched/register", ...flags, `gosched/${program}.ts`];

/** The pools share their programs. */
const preparePool = (name) => ({ version: versionOf(name), env: { BENCH_POOL: name }, command: plainNode("peers") });

/** A copy of the build in which V8 can drop every tracing hook. */
function prepareHookless() {
  const cwd = makeProject({}, makeVariant(["function isTracing() {", "function isTracing() { return false;"]));
  for (const folder of ["gosched", "common"])
    cpSync(join(benchDirectory, folder), join(cwd, folder), { recursive: true });
  return { cwd, command: underHook() };
}

/** `prepare` readies a contender, and says how to start one of its programs: by default, from `benchDirectory`. */
const contenders = {
  gosched: { label: "gosched", prepare: () => ({ command: underHook() }) },
  go: { label: "Go", prepare: prepareGo },
  piscina: { label: "piscina", prepare: () => preparePool("piscina") },
  tinypool: { label: "tinypool", prepare: () => preparePool("tinypool") },
  effect: { label: "Effect", prepare: () => ({ version: versionOf("effect"), command: plainNode("peers/effect") }) },
  port: { label: "MessagePort", prepare: () => ({ command: plainNode("port") }) },
  plain: { label: "plain Node", prepare: () => ({ command: plainNode("plain") }) },
  traced: { label: "tracing on", prepare: () => ({ command: underHook("--import", "./gosched/start-trace.js") }) },
  hookless: { label: "no hooks", prepare: prepareHookless },
};

export const contenderNames = Object.keys(contenders);

/** The subject and then the peers, each with all that it takes to run it. */
export function sidesOf(workload) {
  return [workload.subject ?? "gosched", ...workload.peers].map((side) => {
    const own = typeof side === "string" ? { contender: side } : side;
    return { program: workload.name, ...workload, label: contenders[own.contender].label, ...own };
  });
}

/** Readies only the named contenders, so that a run without Go does not need it installed. */
export function prepare(names) {
  return new Map([...names].map((name) => [name, contenders[name].prepare()]));
}

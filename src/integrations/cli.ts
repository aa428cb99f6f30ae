#!/usr/bin/env node
/** `gosched app.ts [arguments]`. The program runs in this process, so its signals and exit code need no relay. */
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { runMain } from "node:module";
import { join, resolve, sep } from "node:path";
import { parseArgs } from "node:util";

const USAGE = `Usage: gosched <file> [arguments]
       gosched build <folder> [--out-dir <folder>]
       gosched trace [--out <trace.json>] [--events <count>] <file> [arguments]
       gosched report <trace.json>
       gosched explain <file>

The first runs a TypeScript or JavaScript program with gosched's compiler.
It is the same as: node --import gosched/register <file> [arguments]

The second compiles a folder ahead of time, for plain node (default output: dist).

trace runs a program, and writes a trace for Perfetto and an HTML report beside it.
report makes that page from a trace that exists.
explain says how each function that goroutines reach is scheduled, without running any.

Options:
  -h, --help     Print this text
  -v, --version  Print the version

Environment:
  GOMAXPROCS     How many goroutines run at once (default: the number of cores)
  GOSCHED_CACHE  The folder for compiled modules (default: ~/.cache/gosched)`;

function fail(message: string): void {
  console.error(message);
  process.exitCode = 2;
}

async function runBuild(args: string[]): Promise<void> {
  const options = { "out-dir": { type: "string", default: "dist" }, help: { type: "boolean", short: "h" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  if (positionals.length !== 1 || !statSync(positionals[0], { throwIfNoEntry: false })?.isDirectory())
    return fail("gosched build takes the folder that holds the sources, as in: gosched build src --out-dir dist");
  const [folder, output] = [realpathSync(positionals[0]), resolve(values["out-dir"])];
  if (existsSync(output) && `${folder}${sep}`.startsWith(join(realpathSync(output), sep)))
    return fail(`gosched build: ${output} holds the sources. Choose another folder with --out-dir.`);
  const { build } = await import("./build.ts");
  console.log(`Compiled ${build(folder, output)} module(s) into ${values["out-dir"]}`);
}

async function runProgram([file, ...args]: string[]): Promise<void> {
  await import("./register.ts");
  // `fork` and `cluster` pass these on to their children.
  process.execArgv.push("--import", new URL("register.js", import.meta.url).href);
  process.argv = [process.argv[0], resolve(file), ...args];
  runMain();
}

/** @returns The program to run, if there is one. */
async function runTracing(command: "trace" | "report", args: string[]): Promise<string[] | undefined> {
  if (args[0] === "--help" || args[0] === "-h") return void console.log(USAGE);
  const { runReport, runTrace } = await import("../diagnostics/report/commands.ts");
  try {
    return command === "trace" ? runTrace(args) : void runReport(args);
  } catch (error) {
    return void fail(`gosched ${command}: ${(error as Error).message}`);
  }
}

async function runExplain(args: string[]): Promise<void> {
  if (args.length !== 1 || !statSync(args[0], { throwIfNoEntry: false })?.isFile())
    return fail("gosched explain takes the file that a program starts in, as in: gosched explain app.ts");
  const { explainFile } = await import("./explain.ts");
  console.log(explainFile(args[0]));
}

const [file, ...args] = process.argv.slice(2);

if (file === "--help" || file === "-h") {
  console.log(USAGE);
} else if (file === "--version" || file === "-v") {
  console.log(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
} else if (file === undefined) {
  fail(USAGE);
} else if (file === "build" || file === "explain") {
  await (file === "build" ? runBuild : runExplain)(args).catch((error) => {
    console.error(`gosched ${file}: ${error.message}`);
    process.exitCode = error.code?.startsWith("ERR_PARSE_ARGS") ? 2 : 1;
  });
} else if (file === "trace" || file === "report") {
  const program = await runTracing(file, args);
  if (program !== undefined) await runProgram(program);
} else if (!existsSync(file)) {
  fail(
    file.startsWith("-") ? `gosched: unknown option ${file}\n\n${USAGE}` : `gosched: there is no file ${resolve(file)}`,
  );
} else {
  await runProgram([file, ...args]);
}

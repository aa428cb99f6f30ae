#!/usr/bin/env node
/** `gosched app.ts [arguments]`. The program runs in this process, so its signals and exit code need no relay. */
import { existsSync, readFileSync } from "node:fs";
import { runMain } from "node:module";
import { resolve } from "node:path";

const USAGE = `Usage: gosched <file> [arguments]

Runs a TypeScript or JavaScript program with gosched's compiler.
The same as: node --import gosched/register <file> [arguments]

Environment:
  GOMAXPROCS     How many goroutines run at once (default: the number of cores)
  GOSCHED_CACHE  The folder for compiled modules (default: ~/.cache/gosched)`;

function fail(message: string): void {
  console.error(message);
  process.exitCode = 2;
}

const [file, ...args] = process.argv.slice(2);

if (file === "--help" || file === "-h") {
  console.log(USAGE);
} else if (file === "--version" || file === "-v") {
  console.log(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
} else if (file === undefined) {
  fail(USAGE);
} else if (!existsSync(file)) {
  fail(
    file.startsWith("-") ? `gosched: unknown option ${file}\n\n${USAGE}` : `gosched: there is no file ${resolve(file)}`,
  );
} else {
  await import("./register.ts");
  // `fork` and `cluster` pass these on to their children.
  process.execArgv.push("--import", new URL("register.js", import.meta.url).href);
  process.argv = [process.argv[0], resolve(file), ...args];
  runMain();
}

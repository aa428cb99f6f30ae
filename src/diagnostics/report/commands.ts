/** `gosched trace` and `gosched report`. */
import { statSync, writeFileSync, writeSync } from "node:fs";
import { format, parse, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { passive } from "../../host/passive-listeners.ts";
import { beginTrace } from "../trace/trace.ts";
import { analyse } from "./analyse.ts";
import { renderReport } from "./html.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** @returns The path of the report, which is beside the trace. */
function writeReport(tracePath: string): string {
  const { dir, name, ext } = parse(tracePath);
  const path = format({ dir, name: ext === ".json" ? name : name + ext, ext: ".html" });
  writeFileSync(path, renderReport(analyse(tracePath)));
  return path;
}

/** Traces until the process exits or is told to, and then writes the trace and its report. */
function traceThisProcess(output: string, maxEvents: number | undefined): void {
  const [path, folder] = [resolve(output), process.cwd()];
  const steps = beginTrace(path, maxEvents);

  function finish(): void {
    process.off("exit", finish);
    for (const signal of SIGNALS) process.off(signal, onSignal);
    let message: string;
    try {
      Array.from(steps);
      message = `wrote ${relative(folder, path)} and ${relative(folder, writeReport(path))}`;
    } catch (error) {
      message = (error as Error).message;
      process.exitCode ||= 1;
    }
    writeSync(2, `gosched trace: ${message}\n`);
  }

  /** It runs first and removes itself, so the program's own listeners find things as they would be without it. */
  const onSignal = passive((signal: NodeJS.Signals): void => {
    finish();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  });

  process.on("exit", finish);
  for (const signal of SIGNALS) process.on(signal, onSignal);
}

/** Starts the trace. @returns The program and its own arguments, which follow the options. */
export function runTrace(args: string[]): string[] {
  const options = { out: { type: "string", default: "trace.json" }, events: { type: "string" } } as const;
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const program = tokens.find(({ kind }) => kind === "positional")?.index ?? args.length;
  const { out, events } = parseArgs({ args: args.slice(0, program), options }).values;
  if (program === args.length) throw new Error("Name the program to run, as in: gosched trace app.ts");
  if (!statSync(args[program], { throwIfNoEntry: false }))
    throw new Error(`There is no file ${resolve(args[program])}`);
  if (resolve(out) === resolve(args[program])) throw new Error("--out is the program itself. Name another file.");
  traceThisProcess(out, events === undefined ? undefined : Number(events));
  return args.slice(program);
}

export function runReport(args: string[]): void {
  const { positionals } = parseArgs({ args, allowPositionals: true });
  if (positionals.length !== 1) throw new Error("Name one trace file, as in: gosched report trace.json");
  console.log(`Wrote ${writeReport(positionals[0])}`);
}

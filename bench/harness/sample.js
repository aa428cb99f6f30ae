import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { benchDirectory } from "./contenders.js";

const RUN_TIMEOUT_MS = 120_000;

async function execute([file, ...args], cwd, env) {
  const running = promisify(execFile)(file, args, {
    cwd,
    env: { ...process.env, ...env, BENCH_NODE: process.execPath },
    timeout: RUN_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  const kill = () => running.child.kill("SIGKILL");
  process.on("exit", kill);
  try {
    return (await running).stdout;
  } catch (error) {
    throw error.killed ? new Error(`still running after ${RUN_TIMEOUT_MS / 1000} s\n${error.stderr}`) : error;
  } finally {
    process.off("exit", kill);
  }
}

async function runOnce({ command, cwd = benchDirectory, env }, side, defaultProcs) {
  const { program, warmUp, size, variant, procs = defaultProcs } = side;
  const args = [String(warmUp), String(size), ...(variant ? [variant] : [])];
  const stdout = await execute([...command(program), ...args], cwd, { ...env, GOMAXPROCS: String(procs) });
  const expected = typeof side.expected === "function" ? side.expected(size) : side.expected;
  const lastLine = stdout.trim().split("\n").at(-1);
  if (!lastLine.startsWith("{")) throw new Error(`printed no measurement\n${stdout}`);
  const measurement = JSON.parse(lastLine);
  if (measurement.result !== expected) throw new Error(`computed ${measurement.result} instead of ${expected}`);
  return measurement;
}

/**
 * Runs a workload in fresh processes, one at a time. The sides take turns, and the order flips every round, so that
 * drift in the machine's load falls on all of them. A side that fails once keeps none of its measurements.
 */
export async function sample(sides, { contenders, runs, procs }) {
  const samples = new Map(sides.map((side) => [side, []]));
  const failures = new Map();
  for (let round = 0; round < runs; round++) {
    for (const side of round % 2 === 0 ? sides : sides.toReversed()) {
      if (failures.has(side)) continue;
      try {
        if (round === 0 && side.needsWarmCache) await runOnce(contenders.get(side.contender), side, procs);
        samples.get(side).push(await runOnce(contenders.get(side.contender), side, procs));
      } catch (error) {
        failures.set(side, error);
        samples.delete(side);
      }
    }
  }
  return { samples, failures };
}

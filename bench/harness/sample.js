import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { benchDirectory } from "./contenders.js";

const RUN_TIMEOUT_MS = 120_000;

async function execute([file, ...args], procs) {
  const running = promisify(execFile)(file, args, {
    cwd: benchDirectory,
    env: { ...process.env, GOMAXPROCS: String(procs), BENCH_NODE: process.execPath },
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

async function runOnce(contender, { name, warmUp, size, kernel, variant = kernel, expected }, procs) {
  const args = [String(warmUp), String(size), ...(variant ? [variant] : [])];
  const stdout = await execute([...contender.command(name), ...args], procs);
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
export async function sample(workload, sides, { contenders, runs, procs }) {
  const samples = new Map(sides.map((side) => [side, []]));
  const failures = new Map();
  for (let round = 0; round < runs; round++) {
    for (const side of round % 2 === 0 ? sides : sides.toReversed()) {
      if (failures.has(side)) continue;
      try {
        if (round === 0 && workload.needsWarmCache) await runOnce(contenders.get(side), workload, procs);
        samples.get(side).push(await runOnce(contenders.get(side), workload, procs));
      } catch (error) {
        failures.set(side, error);
        samples.delete(side);
      }
    }
  }
  return { samples, failures };
}

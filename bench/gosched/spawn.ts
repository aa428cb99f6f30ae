import { go, type Task } from "gosched";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { double } from "../common/tiny-task.js";

async function spawnAndJoin(count: number): Promise<number> {
  const tasks: Task<number>[] = [];
  for (let i = 0; i < count; i++) tasks.push(go(double, i));
  let sum = 0;
  for (const task of tasks) sum += await task;
  return sum;
}

report(await go(measure, spawnAndJoin, readArguments()));

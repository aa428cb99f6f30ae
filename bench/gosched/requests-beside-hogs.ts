import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { go } from "gosched";
import { reportBesideHogs } from "../common/hogs.js";
import { double } from "../common/tiny-task.js";
import { hogRuntime } from "./hog-runtime.ts";

async function serveClient(count: number): Promise<object> {
  const client = spawn(process.execPath, ["common/client.js", String(count)], { stdio: ["pipe", "pipe", "inherit"] });
  for await (const line of createInterface(client.stdout)) {
    if (line.startsWith("{")) {
      client.stdin.end();
      return JSON.parse(line);
    }
    go(double, Number(line)).then((answer) => client.stdin.write(`${line} ${answer}\n`));
  }
  throw new Error("The client ended without a measurement");
}

await reportBesideHogs(hogRuntime, serveClient);

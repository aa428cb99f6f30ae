// A worker posts each message as it makes it. A port has no capacity, so the sender never waits.
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";

/**
 * Runs `program` on main and in a worker, and reports the sum of what main reads.
 *
 * @param {string} program
 * @param {(index: number) => unknown} messageAt
 * @param {(message: any) => number} read
 */
export async function stream(program, messageAt, read) {
  if (!isMainThread) {
    parentPort.on("message", (count) => {
      for (let i = 0; i < count; i++) parentPort.postMessage(messageAt(i));
      parentPort.postMessage(null);
    });
    return;
  }
  const producer = new Worker(new URL(program), { argv: process.argv.slice(2) });
  const consume = (count) =>
    new Promise((resolve) => {
      let sum = 0;
      producer.removeAllListeners("message").on("message", (message) => {
        if (message === null) resolve(sum);
        else sum += read(message);
      });
      producer.postMessage(count);
    });
  report(await measure(consume, readArguments()));
  await producer.terminate();
}

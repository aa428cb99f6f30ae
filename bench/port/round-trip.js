import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { oneAtATime } from "../common/submit.js";
import { double } from "../common/tiny-task.js";

if (isMainThread) {
  let answer;
  const worker = new Worker(new URL(import.meta.url)).on("message", (result) => answer(result));
  const submit = (n) =>
    new Promise((resolve) => {
      answer = resolve;
      worker.postMessage(n);
    });
  report(await measure((count) => oneAtATime(submit, count), readArguments()));
  await worker.terminate();
} else {
  parentPort.on("message", (n) => parentPort.postMessage(double(n)));
}

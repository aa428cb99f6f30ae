// A worker posts each order as it makes it. A port has no capacity, so the sender never waits.
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { measure } from "../common/measure.js";
import { checksumOf, orderOf } from "../common/orders.js";
import { readArguments, report } from "../common/protocol.js";

function produce(count) {
  for (let i = 0; i < count; i++) parentPort.postMessage(orderOf(i));
  parentPort.postMessage(null);
}

function consume(producer, count) {
  return new Promise((resolve) => {
    let sum = 0;
    producer.removeAllListeners("message").on("message", (order) => {
      if (order === null) resolve(sum);
      else sum += checksumOf(order);
    });
    producer.postMessage(count);
  });
}

if (isMainThread) {
  const producer = new Worker(new URL(import.meta.url));
  report(await measure((count) => consume(producer, count), readArguments()));
  await producer.terminate();
} else {
  parentPort.on("message", produce);
}

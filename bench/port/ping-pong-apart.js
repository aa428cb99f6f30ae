import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { measure } from "../common/measure.js";
import { readArguments, report } from "../common/protocol.js";
import { record, total } from "../common/tally.js";

const tally = new Map();

function rally(partner, rounds) {
  tally.clear();
  return new Promise((resolve) => {
    partner.removeAllListeners("message").on("message", (ball) => {
      if (typeof ball === "object") return resolve(rounds + total(tally) + ball.hits);
      record(tally, ball);
      partner.postMessage(ball < rounds ? ball : null);
    });
    partner.postMessage(0);
  });
}

function returnBall(ball) {
  if (ball === 0) tally.clear();
  if (ball !== null) record(tally, ball);
  parentPort.postMessage(ball === null ? { hits: total(tally) } : ball + 1);
}

if (isMainThread) {
  const partner = new Worker(new URL(import.meta.url));
  report(await measure((rounds) => rally(partner, rounds), readArguments()));
  await partner.terminate();
} else {
  parentPort.on("message", returnBall);
}

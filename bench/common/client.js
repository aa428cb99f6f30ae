// The client of requests-beside-hogs, the same for every side. It writes a number per line, reads "<number> <answer>"
// lines in any order, and ends with a line of JSON. Its argument is how many to send.
import { createInterface } from "node:readline";
import { measureLatency } from "./latency.js";
import { report } from "./protocol.js";

const waiting = new Map();
const replies = createInterface(process.stdin).on("line", (line) => {
  const [n, answer] = line.split(" ").map(Number);
  waiting.get(n)(answer);
});

function request(n) {
  console.log(String(n));
  return new Promise((resolve) => waiting.set(n, resolve));
}

report(await measureLatency(request, (sent) => sent < Number(process.argv[2])));
replies.close();

// An HTTP server that stays quick under heavy requests, and stops working for a client that has hung up.
// Usage: gosched examples/server.ts [port]
//   curl 'localhost:8080/primes?below=1e9'   computes until you press Ctrl-C
//   curl localhost:8080/status               answers at once, however many of those are running
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { go, maxProcs, stats } from "gosched";

const HOST = "127.0.0.1";

function isPrime(n: number): boolean {
  for (let divisor = 2; divisor * divisor <= n; divisor++) if (n % divisor === 0) return false;
  return true;
}

/** A plain loop. It never yields and never looks at a signal. */
function countPrimes(id: number, below: number): { primes: number } {
  let primes = 0;
  try {
    console.log(`request ${id} started`);
    for (let n = 2; n < below; n++) if (isPrime(n)) primes++;
    return { primes };
  } finally {
    console.log(`request ${id} ended after ${primes} primes`);
  }
}

function status(): object {
  return { procs: maxProcs(), otherGoroutines: stats().goroutines - 1 };
}

let lastId = 0;

async function route(target: string, signal: AbortSignal): Promise<[code: number, body: object]> {
  const [path, query] = target.split("?");
  if (path === "/status") return [200, await go(status)];
  if (path !== "/primes") return [404, { error: "Try /status or /primes?below=1000000" }];
  const below = Number(new URLSearchParams(query).get("below") ?? Number.NaN);
  if (!Number.isSafeInteger(below)) return [400, { error: "`below` must be a whole number" }];
  return [200, await go.with({ signal })(countPrimes, ++lastId, below)];
}

const server = createServer(async (request, response) => {
  const hangUp = new AbortController();
  response.on("close", () => hangUp.abort());
  try {
    const [code, body] = await route(request.url ?? "/", hangUp.signal);
    response.writeHead(code, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
  } catch (error) {
    if (hangUp.signal.aborted) return;
    console.error(error);
    response.writeHead(500).end();
  }
});

server.listen(Number(process.argv[2] ?? 8080), HOST, () => {
  console.log(`Listening on http://${HOST}:${(server.address() as AddressInfo).port}`);
});

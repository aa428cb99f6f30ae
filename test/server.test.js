import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { root, scratchFolder } from "./support/process.js";

const PROCS = 2;
const HEAVY = 3 * PROCS;
const options = { timeout: 30_000 };

async function startServer(t) {
  const child = spawn(process.execPath, ["dist/cli.js", "examples/server.ts", "0"], {
    cwd: root,
    env: { ...process.env, GOMAXPROCS: String(PROCS), GOSCHED_CACHE: scratchFolder() },
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  const [origin] = (await nextLine()).match(/http:\/\/127\.0\.0\.1:\d+/);
  async function get(path, signal) {
    const response = await fetch(origin + path, { signal });
    return { code: response.status, ...(await response.json()) };
  }
  return { get, nextLine };
}

test("the server answers, and refuses bad requests", options, async (t) => {
  const { get } = await startServer(t);
  assert.deepEqual(await get("/primes?below=100000"), { code: 200, primes: 9592 });
  assert.equal((await get("/primes?below=many")).code, 400);
  assert.equal((await get("/primes")).code, 400);
  assert.equal((await get("/other")).code, 404);
});

test(
  "the server stays responsive under heavy requests, and cancels each when its client leaves",
  options,
  async (t) => {
    const { get, nextLine } = await startServer(t);
    const clients = [];
    for (let id = 1; id <= HEAVY; id++) {
      const client = new AbortController();
      // This would take years, so only cancellation can end it.
      const answer = get("/primes?below=1e15", client.signal).catch((error) => error.name);
      clients.push({ id, client, answer });
      assert.equal(await nextLine(), `request ${id} started`);
    }
    for (let i = 0; i < 20; i++) {
      assert.deepEqual(await get("/status"), { code: 200, procs: PROCS, otherGoroutines: HEAVY });
    }
    for (const { id, client, answer } of clients) {
      client.abort();
      assert.equal(await answer, "AbortError");
      assert.match(await nextLine(), new RegExp(`^request ${id} ended`));
      // The line is printed by `finally`, just before the goroutine ends.
      while ((await get("/status")).otherGoroutines !== HEAVY - id);
    }
  },
);

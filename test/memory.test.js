// Reclamation and limits. STRESS=1 runs the workloads at full size.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { chan, go, sleep } from "../dist/index.js";
import { root, runNode, runProject } from "./support/process.js";
import { makeVariant } from "./support/variant.js";

const limit = { timeout: 30_000 };
const MB = 2 ** 20;

for (const thread of ["main", "machine"]) {
  test(`a collection that is asked for during another still reaches the ${thread} thread`, limit, async () => {
    const args = ["--import", "gosched/register", "test/programs/memory/overlapping-collections.js", thread];
    const { stdout, stderr } = await runNode(args, { env: { GOMAXPROCS: "1" }, timeout: 20_000 });
    assert.deepEqual({ stdout, stderr }, { stdout: "2\n", stderr: "" });
  });
}

describe("memory stays flat", () => {
  const timeout = process.env.STRESS ? 600_000 : 60_000;
  /** The size of one of ten rounds, quick and full, and how many MB the later rounds may add. A leak would add more. */
  const workloads = {
    goroutines: ["short-lived goroutines and channels", 500_000, 1_000_000, 64],
    replies: ["throwaway reply channels, with a collection during a pending reply", 150_000, 150_000, 64],
    tasks: ["tasks that other goroutines await", 200, 2000, 200],
    signals: ["signals that have crossed threads", 400, 4000, 200],
    locks: ["locks that have crossed threads", 40_000, 200_000, 40],
    groups: ["groups that fail", 200, 2000, 200],
    payloads: ["payloads of one size", 100 * MB, 1024 * MB, 128],
    varied: ["payloads of every size", 100 * MB, 1024 * MB, 128],
    abandoned: ["messages left in dropped channels", 100 * MB, 1024 * MB, 200],
    arrays: ["shared arrays", 120 * MB, 1024 * MB, 200],
  };
  for (const [name, [title, quick, full, allowance]] of Object.entries(workloads)) {
    test(`over ${title}`, { timeout }, async (context) => {
      const size = process.env.STRESS ? full : quick;
      const program = join(root, "test/programs/memory/churn.js");
      // V8 enlarges each thread's young generation over several rounds, which would look like a leak.
      const flags = ["--max-semi-space-size=8", "--import", "gosched/register"];
      const { stdout, stderr } = await runNode([...flags, program, name, `${size}`], { timeout });
      assert.equal(stderr, "");
      const rounds = JSON.parse(stdout);
      assert.ok(rounds.every(({ done }) => done === size));
      const rss = rounds.map(({ rssMb }) => rssMb);
      context.diagnostic(`RSS in MB after each round: ${rss.join(" ")}`);
      assert.ok(Math.min(...rss.slice(8)) - Math.max(...rss.slice(0, 5)) < allowance, rss.join(" "));
    });
  }
});

test("a reply arrives after everything else has been collected", limit, async () => {
  const collect = () => {
    setFlagsFromString("--expose-gc");
    runInNewContext("gc")();
  };
  const requests = chan(100);
  const replies = Array.from({ length: 100 }, (_, n) => {
    const reply = chan();
    requests.trySend({ n, reply });
    return reply.recv();
  });
  requests.close();
  collect();
  await sleep(5);
  await go(async () => {
    for await (const { n, reply } of requests) {
      if (n % 25 === 0) collect();
      // Would take over the memory of a channel that had been freed too soon.
      chan().close();
      await reply.send(n);
    }
  });
  assert.deepEqual(await Promise.all(replies), [...replies.keys()]);
});

describe("an arena of 256 MiB", limit, () => {
  const gosched = makeVariant(["MAX_ARENA_BYTES = 2 ** 32", "MAX_ARENA_BYTES = 2 ** 28"]);

  async function outputOf(program) {
    const prelude = `
      import { chan, go } from "gosched";
      const MB = 2 ** 20;
      function fill(channel, value) {
        try {
          while (channel.trySend(value));
        } catch (error) {
          return error.code;
        }
      }
      async function drain(channel) {
        while (channel.length > 0) await channel.recv();
      }`;
    const { stdout, stderr } = await runProject({ "app.js": prelude + program }, { gosched });
    assert.equal(stderr, "");
    return stdout.trim().split("\n");
  }

  test("refuses when it is full, and then serves any size with what another gave back", async () => {
    const lines = await outputOf(`
      const channel = chan(1e6);
      for (const size of [1000, 20 * MB, 3 * MB, 300, 50_000, 20 * MB]) {
        console.log(await go(fill, channel, new ArrayBuffer(size)), channel.length * size > 100 * MB);
        await go(drain, channel);
      }`);
    assert.deepEqual(lines, new Array(6).fill("ERR_GO_LIMIT true"));
  });

  test("collects what main has dropped before it refuses, with no turn of the event loop", async () => {
    const lines = await outputOf(`
      let made = 0;
      for (; made < 30; made++) chan(1).trySend(new ArrayBuffer(20 * MB));
      console.log(made);`);
    assert.deepEqual(lines, ["30"]);
  });

  test("collects what an idle thread has dropped before it refuses", async () => {
    const lines = await outputOf(`
      const message = new ArrayBuffer(20 * MB);
      const channel = chan(100);
      // Memory that has come and gone puts off the next collection.
      fill(channel, message);
      await drain(channel);
      await go(() => fill(chan(100), new ArrayBuffer(20 * MB)));
      console.log(channel.trySend(message));`);
    assert.deepEqual(lines, ["true"]);
  });
});

describe("limits", limit, () => {
  test("a message of over 1 GiB is refused, and the channel still works", async () => {
    const channel = chan(1);
    const tooLarge = { code: "ERR_GO_LIMIT", message: /at most 1 GiB/ };
    await assert.rejects(channel.send([channel, new ArrayBuffer(2 ** 30)]), tooLarge);
    await assert.rejects(
      go(() => new Uint8Array(2 ** 31)),
      tooLarge,
    );
    await go(() => channel.trySend("small"));
    assert.equal(await channel.recv(), "small");
  });

  test("messages are intact at the top of the arena", async () => {
    const { stdout, stderr } = await runProject({
      "app.js": `
        import { isDeepStrictEqual } from "node:util";
        import { chan, go } from "gosched";
        const value = ["é".repeat(9000), "語".repeat(99), "short", Buffer.alloc(5000, "ab"), [0.5, 1], [1, 2], { x: 0.5 }];
        const ballast = Array.from({ length: 14 }, () => chan(2 ** 25));
        console.log(isDeepStrictEqual(await go((copy) => copy, value), value), ballast.length);`,
    });
    assert.deepEqual([stdout, stderr], ["true 14\n", ""]);
  });
});

test("threads that come and go leave nothing in the arena", { timeout: 60_000 }, async () => {
  const program = join(root, "test/programs/memory/restarts.js");
  const { stdout, stderr } = await runNode(["--expose-gc", "--import", "gosched/register", program]);
  assert.equal(stderr, "");
  const [before, after] = JSON.parse(stdout);
  // A second M may first start in the later series. One thread's share is under 200 bytes, and there are eight restarts.
  assert.ok(after - before < 400, stdout);
});

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { after, chan, go, select, shared, stats, transfer, trySelect } from "../dist/index.js";
import { fromEveryCaller } from "./support/callers.js";
import { runProject } from "./support/process.js";

const limit = { timeout: 15_000 };
const MB = 2 ** 20;

const filled = (size, byte = 7) => new Uint8Array(size).fill(byte);
const summary = (bytes) => [bytes.length, bytes[0], bytes.at(-1)];

/** Runs `action`, and checks that the runtime copied less than a megabyte meanwhile. */
async function withoutCopying(action) {
  const before = stats().bytesCopied;
  const result = await action();
  assert.ok(stats().bytesCopied - before < MB, `${stats().bytesCopied - before} bytes were copied`);
  return result;
}

describe("a transferred buffer moves", limit, () => {
  test("as a result of 64 MB, which is otherwise copied", async () => {
    const bytes = await withoutCopying(() => go(() => transfer(filled(64 * MB))));
    assert.deepEqual(summary(bytes), [64 * MB, 7, 7]);
    const before = stats().bytesCopied;
    await go(() => filled(64 * MB));
    assert.ok(stats().bytesCopied - before >= 64 * MB);
  });

  test("as an argument, and is detached at the call", async () => {
    const bytes = filled(8 * MB);
    await withoutCopying(async () => {
      const task = go(summary, transfer(bytes));
      assert.equal(bytes.length, 0);
      assert.deepEqual(await task, [8 * MB, 7, 7]);
    });
    assert.throws(() => go(summary, bytes), { code: "ERR_GO_UNSENDABLE", message: /detached/ });
  });

  test("through a pipeline of goroutines, and back to main", async () => {
    async function stage(input, output) {
      const left = [];
      for await (const bytes of input) {
        bytes[0]++;
        await output.send(transfer(bytes));
        left.push(bytes.length);
      }
      output.close();
      return left;
    }
    const channels = [chan(20), chan(), chan(1), chan(), chan(2)];
    const stages = channels.slice(1).map((output, index) => go(stage, channels[index], output));
    await withoutCopying(async () => {
      for (let n = 0; n < 20; n++) await channels[0].send(transfer(filled(MB, n)));
      channels[0].close();
      let n = 0;
      for await (const bytes of channels.at(-1)) assert.deepEqual(summary(bytes), [MB, n + 4, n++]);
      assert.equal(n, 20);
    });
    assert.deepEqual((await Promise.all(stages)).flat(), new Array(80).fill(0));
  });

  test("inside a message, with its other views and its class", async () => {
    const floats = new Float64Array(MB).fill(0.5);
    const resizable = new ArrayBuffer(MB, { maxByteLength: 2 * MB });
    const message = { floats: transfer(floats), part: floats.subarray(8, 16), more: [transfer(resizable)] };
    message.text = transfer(Buffer.alloc(MB, "a"));
    const seen = await withoutCopying(() =>
      go(
        ({ floats, part, more, text }) => [part.buffer === floats.buffer, part[0], more[0].maxByteLength, `${text}`[9]],
        message,
      ),
    );
    assert.deepEqual(seen, [true, 0.5, 2 * MB, "a"]);
    assert.deepEqual([floats.length, resizable.byteLength, message.text.length], [0, 0, 0]);
  });

  test("by a trySend that succeeds", async () => {
    const channel = chan(1);
    const bytes = filled(2 * MB);
    await withoutCopying(() => assert.ok(channel.trySend(transfer(bytes))));
    assert.deepEqual([bytes.length, await go(async () => summary(await channel.recv()))], [0, [2 * MB, 7, 7]]);
  });

  test("however small it is", async () => {
    const bytes = filled(4);
    assert.deepEqual([await go(summary, transfer(bytes)), bytes.length], [[4, 7, 7], 0]);
  });

  test("before there is any thread", async () => {
    const { stdout, stderr } = await runProject({
      "app.js": `
        import { chan, go, transfer } from "gosched";
        const channel = chan(2);
        for (const n of [1, 2]) channel.trySend(transfer(new Uint8Array(1e6).fill(n)));
        console.log((await channel.recv())[9], await go(async () => (await channel.recv())[9]));`,
    });
    assert.deepEqual([stdout, stderr], ["1 2\n", ""]);
  });
});

describe("a send that does not happen detaches nothing", limit, () => {
  const attempts = {
    "a losing select case": (full, bytes) => select({ send: full.sending(bytes), timeout: after(1) }),
    "a trySelect with no ready case": (full, bytes) => trySelect({ send: full.sending(bytes) }),
    "a failed trySend": (full, bytes) => assert.ok(!full.trySend(bytes)),
    "a trySend on a closed channel": (full, bytes) => {
      full.close();
      assert.throws(() => full.trySend(bytes), { code: "ERR_GO_CLOSED" });
    },
    "a refused message": (full, bytes) =>
      assert.rejects(full.send([bytes, [new WeakMap()]]), { code: "ERR_GO_UNSENDABLE" }),
    "an aborted send": (full, bytes) => {
      const controller = new AbortController();
      const sent = full.send(bytes, { signal: controller.signal });
      controller.abort();
      return assert.rejects(sent, { name: "AbortError" });
    },
  };
  async function survives(attempt) {
    const bytes = transfer(filled(MB));
    await attempt(chan(), bytes);
    return summary(bytes);
  }
  for (const [name, attempt] of Object.entries(attempts)) {
    test(name, async () => {
      assert.deepEqual(await survives(attempt), [MB, 7, 7]);
      assert.deepEqual(await go(survives, attempt), [MB, 7, 7]);
    });
  }

  test("but a select case that wins does, and so does an abortable send that completes", async () => {
    async function offer(taken, ignored) {
      const [winner, loser, abortable] = [1, 2, 3].map((byte) => transfer(filled(MB, byte)));
      await select({ winner: taken.sending(winner), loser: ignored.sending(loser) });
      await taken.send(abortable, { signal: new AbortController().signal });
      return [winner.length, loser.length, abortable.length];
    }
    const taken = chan();
    const left = go(offer, taken, chan());
    assert.deepEqual([(await taken.recv())[9], (await taken.recv())[9], await left], [1, 3, [0, MB, 0]]);
  });
});

const TABLE = new Uint8Array(8);

describe("what cannot move", limit, () => {
  test("a view of part of a buffer, and a pooled Buffer, are copied", async () => {
    const bytes = filled(MB);
    const pooled = Buffer.from("abc");
    assert.deepEqual(await go(summary, transfer(bytes.subarray(1))), [MB - 1, 7, 7]);
    assert.equal(await go(String, transfer(pooled)), "abc");
    assert.deepEqual([bytes.length, `${pooled}`], [MB, "abc"]);
  });

  test("WebAssembly's memory is copied", async () => {
    const bytes = new Uint8Array(new WebAssembly.Memory({ initial: 2 }).buffer).fill(7);
    assert.deepEqual([await go(summary, transfer(bytes)), bytes.length], [[2 ** 17, 7, 7], 2 ** 17]);
  });

  test("shared memory stays shared", async () => {
    const cells = shared(Int32Array, 1);
    await go((view) => view.fill(3), transfer(cells));
    assert.equal(cells[0], 3);
  });

  test("a read-only snapshot is refused", async () => {
    await assert.rejects(
      go(() => transfer(TABLE)),
      { code: "ERR_GO_CAPTURE", message: /`TABLE`/ },
    );
  });

  test("bad arguments", () => {
    for (const value of [undefined, null, "text", [1], { byteLength: 1 }])
      assert.throws(() => transfer(value), { code: "ERR_GO_ARGUMENT" });
  });
});

fromEveryCaller(
  "a transferred result reaches a select, and every holder of its task",
  Array(8).fill(2 ** 17),
  async () => {
    const make = () => transfer(new Uint8Array(2 ** 17));
    const lengthOf = async (task) => (await task).length;
    const lengths = [];
    for (const spawn of [go.with({ name: "maker" }), go.blocking]) {
      const [selected, handed] = [spawn(make), spawn(make)];
      const holders = [go(lengthOf, handed), go(lengthOf, handed)];
      lengths.push((await select({ selected })).value.length, await go(lengthOf, selected));
      lengths.push(...(await Promise.all(holders)));
    }
    return lengths;
  },
);

fromEveryCaller("a task that has won a select gives the same transferred result again", [2 ** 17, true], async () => {
  const task = go(() => transfer(new Uint8Array(2 ** 17)));
  const { value } = await select({ task });
  return [value.length, value === (await task)];
});

fromEveryCaller("trySend moves a buffer to a receiver that waits on the same thread", [true, 0, 2 ** 17], async () => {
  await go(() => {});
  const [channel, bytes] = [chan(), new Uint8Array(2 ** 17)];
  const received = channel.recv();
  return [channel.trySend(transfer(bytes)), bytes.length, (await received).length];
});

fromEveryCaller(
  "a select on a task that has ended moves nothing, and the task can still cross",
  Array(3).fill(2 ** 17),
  async () => {
    const task = go(() => new Uint8Array(2 ** 17));
    const bytes = transfer(await task);
    const lengths = [(await select({ task })).value.length, bytes.length];
    return [...lengths, await go(async (handed) => (await handed).length, task)];
  },
);

import assert from "node:assert/strict";
import { createHash, createSecretKey, generateKeyPairSync, sign, subtle, verify } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { openAsBlob } from "node:fs";
import { opendir, readFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import path from "node:path";
import { describe, test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { runInNewContext } from "node:vm";
import { after, chan, GoError, go, gosched, select, shared, sleep, stats, trySelect } from "../dist/index.js";
import { runProject } from "./support/process.js";

const limit = { timeout: 15_000 };
const identity = (value) => value;
const echo = (value) => go(identity, value);

describe("round trips", limit, () => {
  test("a NaN with any bits stays NaN", async () => {
    const [nan] = new Float64Array(new Int32Array([5, -1]).buffer);
    assert.deepEqual([await echo(nan), await echo([nan])], [Number.NaN, [Number.NaN]]);
  });

  test("strings of every length and width, alone, in records, in arrays and as keys", async () => {
    const lengths = [...Array(40).keys(), 127, 128, 129, 511, 512, 513, 2000];
    const texts = ["a", "\0", "é", "\ud800", "字"].map((unit) => lengths.map((length) => `k${unit.repeat(length)}`));
    for (const strings of [...texts, texts.flat(), ["", "\0", "\0\0", ...texts[0]], Array(300).fill("")]) {
      const entries = strings.map((string, index) => [string, index % 2 ? index : { string }]);
      const message = [strings, new Set(strings), new Map(entries), Object.fromEntries(entries)];
      const copy = await echo(message);
      assert.deepEqual(copy, message);
      assert.deepEqual([...copy[2].keys()], [...message[2].keys()]);
      const box = chan(1);
      for (const value of strings.flatMap((text) => [text, { text, after: 0.5 }])) {
        box.trySend(value);
        assert.deepEqual(await box.recv(), value);
      }
    }
  });

  test("more keys than a thread remembers, which differ in one character", async () => {
    const keys = Array.from({ length: 100_000 }, (_, n) => n.toString(36).padStart(4 + (n % 10), "_"));
    for (const order of [keys, keys.toReversed()]) assert.deepEqual([...(await echo(new Set(order)))], order);
  });

  test("a Map that a getter changes while it is copied", async () => {
    const map = new Map([["first", 1]]);
    map.set("second", Object.defineProperty({}, "x", { get: () => map.delete("third"), enumerable: true }));
    map.set("third", 3);
    assert.deepEqual(Object.fromEntries(await echo(map)), { first: 1, second: { x: true }, third: 3 });
  });

  test("bytes of every size and alignment", async () => {
    const source = Buffer.from(Array.from({ length: 20_000 }, (_, index) => index % 251));
    for (const size of [0, 1, 63, 2047, 2048, 4097, 9000]) {
      const views = [source.subarray(3, 3 + size), new Uint8Array(source.subarray(5, 5 + size))];
      assert.deepEqual(await echo(views), views);
    }
  });

  test("a revoked Proxy is refused with its path", () => {
    for (const target of [{}, [], () => {}]) {
      const { proxy, revoke } = Proxy.revocable(target, {});
      revoke();
      const code = "ERR_GO_UNSENDABLE";
      assert.throws(() => chan(1).trySend(proxy), { code, message: /it is a revoked Proxy/ });
      assert.throws(() => echo(proxy), { code, message: /argument 1 .* it is a revoked Proxy/ });
      assert.throws(() => echo({ list: [proxy] }), { code, message: /its \.list\[0\] is a revoked Proxy/ });
    }
  });

  test("a case made by after() keeps its deadline", async () => {
    const [soon, late] = [after(20), after(60_000)];
    assert.equal(await go(async () => (await select({ late, soon })).key), "soon");
    assert.equal(trySelect(await echo({ late, soon })).key, "soon");
  });

  test("a handle in JSON is its name", () => {
    assert.equal(JSON.stringify({ reply: chan() }), '{"reply":"[Chan]"}');
  });

  test("types that structuredClone loses", async () => {
    const values = [Buffer.from("bytes"), new URL("https://example.test/a?b#c"), Object.create(null), new Date(1)];
    assert.deepEqual(await echo(values), values);
    assert.equal((await echo(Object.assign(/a/g, { lastIndex: 3 }))).lastIndex, 3);
    const decoder = await echo(new TextDecoder("utf-16le", { fatal: true }));
    assert.deepEqual([decoder.encoding, decoder.fatal], ["utf-16le", true]);
  });

  test("symbol keys, hidden properties and properties of collections", async () => {
    const key = Symbol("key");
    const record = Object.defineProperty({ [key]: [1] }, "hidden", { value: 2 });
    const [copy, map, array] = await echo([
      record,
      Object.assign(new Map(), { n: 3 }),
      Object.assign([], { [key]: 4 }),
    ]);
    assert.deepEqual([copy[key], copy.hidden, Object.keys(copy), map.n, array[key]], [[1], 2, [], 3, 4]);
  });

  test("symbols keep their identity, whichever thread made them", async () => {
    const symbols = [Symbol("a:b"), Symbol("a:b"), Symbol(), Symbol.for("x"), Symbol.iterator, Symbol.dispose];
    assert.deepEqual(await echo(symbols), symbols);
    const made = await go(() => Symbol("theirs"));
    assert.equal(made.description, "theirs");
    assert.equal(await echo(made), made);
  });

  test("objects of the language and of Node stand for the receiver's own", async () => {
    for (const value of [Math, JSON, path, process.env, Map, readFile]) assert.equal(await echo(value), value);
  });

  test("aliases and cycles hold across arguments and captures", async () => {
    const node = { members: new Set() };
    node.members.add(node);
    const check = (a, b) => [a === node, b.get(a) === a, a.members.has(a)];
    assert.deepEqual(await go(check, node, new Map([[node, node]])), [true, true, true]);
    const { buffer } = new Uint8Array(8);
    const [low, high] = await echo([new Uint8Array(buffer, 0, 4), new DataView(buffer, 4)]);
    assert.equal(low.buffer, high.buffer);
  });

  test("the copy is made at the call", async () => {
    const numbers = [3, 1, 2];
    const sorted = go((list) => list.sort(), numbers);
    numbers.push(0);
    assert.deepEqual(
      [await sorted, numbers],
      [
        [1, 2, 3],
        [3, 1, 2, 0],
      ],
    );
  });

  test("depth needs no stack", async () => {
    let list = null;
    for (let i = 0; i < 100_000; i++) list = { next: list };
    let length = 0;
    for (let node = await echo(list); node !== null; node = node.next) length++;
    assert.equal(length, 100_000);
  });

  test("large values", async () => {
    const value = {
      bytes: Buffer.alloc(20_000_001, "abc"),
      text: "é語".repeat(1_000_001),
      numbers: Array.from({ length: 300_000 }, (_, i) => i / 2),
      sparse: Object.assign([], { 4000000000: 1 }),
    };
    const copy = await echo(value);
    assert.ok(copy.bytes.equals(value.bytes) && copy.text === value.text);
    assert.ok(isDeepStrictEqual(copy.numbers, value.numbers));
    assert.deepEqual(Object.entries(copy.sparse), [["4000000000", 1]]);
  });
});

class Registry extends Map {
  #writes = 0;
  label = "registry";
  set(key, value) {
    this.#writes++;
    return super.set(key, value);
  }
  get writes() {
    return this.#writes;
  }
}
class Point {
  x = 1;
}
class Tags extends Set {}
class Stack extends Array {
  get top() {
    return this.at(-1);
  }
}

describe("objects", limit, () => {
  test("a getter in a message is read once, whether or not its shape is frequent", async () => {
    const channel = chan(1);
    let reads = 0;
    for (let n = 1; n <= 600; n++) {
      const field = n % 2 ? n : [n];
      channel.trySend({
        get counted() {
          reads++;
          return field;
        },
      });
      assert.deepEqual([Object.getOwnPropertyDescriptor(await channel.recv(), "counted").value, reads], [field, n]);
    }
  });

  test("a getter can send a message of its own", async () => {
    const inner = chan(1);
    const value = {
      list: [
        { a: 1 },
        {
          get b() {
            return inner.trySend([{ a: 2 }, { c: 3 }]);
          },
        },
        { a: 4 },
      ],
    };
    assert.deepEqual(await echo(value), { list: [{ a: 1 }, { b: true }, { a: 4 }] });
    assert.deepEqual(await inner.recv(), [{ a: 2 }, { c: 3 }]);
  });

  test("a getter in a captured variable is refused, since the goroutine expects it to run", () => {
    const clock = {
      get now() {
        return Date.now();
      },
    };
    assert.throws(() => go(() => clock.now), { code: "ERR_GO_CAPTURE", message: /getter or setter of its own, `now`/ });
  });

  test("one that only looks like a frequent shape keeps what sets it apart", async () => {
    const channel = chan(1);
    const pass = (value) => channel.trySend(value) && channel.recv();
    for (let n = 0; n < 500; n++) await pass({ x: n });
    const key = Symbol.for("key");
    for (const value of [{ x: 1, [key]: 2 }, new Point(), { __proto__: null, x: 1 }, { x: 1n }, { y: 1 }])
      assert.deepEqual(await pass(value), value);
    assert.equal((await pass(Object.defineProperty({ x: 1 }, "hidden", { value: 2 }))).hidden, 2);
    assert.ok(Object.isFrozen(await pass(Object.freeze({ x: 1 }))));
    assert.throws(() => pass(new Proxy({ x: 1 }, {})), { code: "ERR_GO_UNSENDABLE" });
  });

  test("instanceof holds for a class that is declared in a function", async () => {
    const declare = () => class Local extends Error {};
    const [Local, Other] = [declare(), declare()];
    class Derived extends Local {}
    const kinds = (value) => [Local, Derived, Other].map((type) => value instanceof type);
    assert.deepEqual(kinds(await go(() => new Derived())), [true, true, false]);
    assert.deepEqual(kinds(await echo(await echo(new Local()))), [true, false, false]);
    const channel = chan(1);
    channel.trySend(new Derived());
    assert.deepEqual(await go(async () => kinds(await channel.recv())), [true, true, false]);
  });

  test("more shapes than a thread remembers", async () => {
    const records = Array.from({ length: 12_000 }, (_, n) => ({ [`k${n % 6000}`]: n, shared: [n] }));
    assert.deepEqual(await echo(records), records);
  });

  test("frozen, sealed and inextensible ones stay so", async () => {
    const levels = (value) => [Object.isFrozen(value), Object.isSealed(value), Object.isExtensible(value)];
    const makers = [
      () => ({ a: [1] }),
      () => [1, 2],
      () => [{}],
      () => new Map(),
      () => new Registry(),
      () => new Error(),
    ];
    const values = [Object.freeze, Object.seal, Object.preventExtensions].flatMap((lock) =>
      makers.map((make) => lock(make())),
    );
    assert.deepEqual((await echo(values)).map(levels), values.map(levels));
    assert.deepEqual(await go(() => values.map(levels)), values.map(levels));
  });

  test("subclasses of Map, Set and Array, without running their code", async () => {
    const stack = Stack.of(1, { a: 2 });
    stack.length = 3;
    const values = [new Registry().set("a", 1), new Tags(["x"]), stack];
    const copies = await echo(values);
    assert.deepEqual(copies, values);
    assert.deepEqual([copies[0].writes, copies[2].length], [1, 3]);
    assert.equal(await go((copy) => copy.top, Stack.of(4, 5)), 5);
  });

  test("those of another realm become this realm's", async () => {
    const source =
      "({ list: [1, {}], map: new Map([[1, new Set()]]), at: new Date(5), bytes: new Uint8Array(2), re: /a/ })";
    assert.deepEqual(await echo(runInNewContext(source)), new Function(`return ${source}`)());
    assert.ok((await echo(runInNewContext("new RangeError()"))) instanceof RangeError);
  });

  test("named properties of arrays, typed arrays, URLs and boxes", async () => {
    const bare = [
      [1],
      new Array(500).fill(1),
      new Uint8Array(2),
      new Float32Array(500),
      Buffer.from("a"),
      Object("ab"),
    ];
    for (const value of [...bare, new DataView(new ArrayBuffer(1)), new URL("a:b"), new URLSearchParams("a=b")])
      assert.deepEqual((await echo(Object.assign(value, { note: ["kept"] }))).note, ["kept"]);
    assert.throws(() => echo(Object.assign(new Uint8Array(2 ** 21), { note: 1 })), { code: "ERR_GO_UNSENDABLE" });
  });
});

describe("buffers and views", limit, () => {
  test("a small view leaves a large buffer behind", async () => {
    const big = Float64Array.from({ length: 2 ** 20 }, (_, index) => index);
    const before = stats().bytesCopied;
    const views = [big.subarray(5, 8), big.subarray(8, 9), new DataView(big.buffer, 801, 3)];
    assert.deepEqual(await echo(views), views);
    assert.ok(stats().bytesCopied - before < 10_000);
  });

  test("views that overlap, or that come with their buffer, still share their bytes", async () => {
    const big = new Uint8Array(2 ** 20);
    const text = Buffer.from("hello");
    const overwrite = (first, second) => {
      first.fill(9);
      return new Uint8Array(second.buffer ?? second)[first.byteOffset + 1];
    };
    for (const pair of [
      [big.subarray(4, 8), big.subarray(5, 6)],
      [big.subarray(4, 8), big.buffer],
      [big.subarray(4, 8), big],
      [text, text.subarray(1)],
    ])
      assert.equal(await go(overwrite, ...pair), 9);
  });

  test("a view that grows with its buffer still does, and a fixed one does not", async () => {
    for (const [Type, grow] of [
      [ArrayBuffer, "resize"],
      [SharedArrayBuffer, "grow"],
    ]) {
      const buffer = new Type(8, { maxByteLength: 16 });
      const views = await echo([new Int16Array(buffer), new Int16Array(buffer, 0, 4), new DataView(buffer, 2)]);
      views[0].buffer[grow](16);
      assert.deepEqual(
        views.map((view) => view.byteLength),
        [16, 8, 14],
      );
    }
  });

  test("a view that its buffer has shrunk away from is refused", () => {
    const buffer = new ArrayBuffer(8, { maxByteLength: 8 });
    const views = [new Uint8Array(buffer, 4, 4), new DataView(buffer, 4, 4)];
    buffer.resize(2);
    for (const view of views) assert.throws(() => echo(view), { code: "ERR_GO_UNSENDABLE", message: /shrunk/ });
  });

  test("bytes at every alignment", async () => {
    const bytes = Buffer.from(Array.from({ length: 300 }, (_, index) => index));
    for (let start = 0; start < 9; start++)
      for (const lead of ["", "ab"])
        assert.deepEqual(await echo([lead, bytes.subarray(start)]), [lead, bytes.subarray(start)]);
  });
});

describe("Node's own objects", limit, () => {
  test("a Blob, in both directions", async () => {
    const shout = async (blob) => new Blob([(await blob.text()).toUpperCase()], { type: blob.type });
    const blob = await go(shout, new Blob(["quiet"], { type: "text/plain" }));
    assert.deepEqual([await blob.text(), blob.type], ["QUIET", "text/plain"]);
  });

  test("keys", async () => {
    const { publicKey, privateKey } = generateKeyPairSync("ed25519");
    const data = Buffer.from("data");
    assert.ok(verify(null, data, publicKey, await go((key) => sign(null, data, key), privateKey)));
    assert.equal(`${(await go(() => createSecretKey("secret"))).export()}`, "secret");
    const key = await subtle.generateKey({ name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
    assert.ok(await subtle.verify("HMAC", key, await go(() => subtle.sign("HMAC", key, data)), data));
  });

  test("a WebAssembly module, and shared WebAssembly memory", async () => {
    const empty = new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0));
    assert.deepEqual(await go((module) => WebAssembly.Module.exports(module), empty), []);
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
    await go((copy) => new Uint8Array(copy.buffer).fill(5), memory);
    assert.equal(new Uint8Array(memory.buffer)[9], 5);
  });

  test("one that would arrive hollow is refused", async () => {
    const values = [
      await openAsBlob(import.meta.filename),
      Object.assign(new Blob([]), { note: 1 }),
      new WebAssembly.Memory({ initial: 1 }),
    ];
    for (const value of values) assert.throws(() => echo(value), { code: "ERR_GO_UNSENDABLE" });
  });

  const live = {
    Hash: [() => createHash("md5"), (hash) => hash.update("a").digest("hex").slice(0, 4), "0cc1"],
    Dir: [() => opendir(import.meta.dirname), (dir) => dir.close().then(() => "closed"), "closed"],
    Socket: [
      async () => {
        const server = createServer((socket) => socket.end("hello", () => server.close())).listen(0, "127.0.0.1");
        await once(server, "listening");
        return connect(server.address().port, "127.0.0.1");
      },
      async (socket) => `${await socket.toArray()}`,
      "hello",
    ],
  };
  for (const [name, [open, use, expected]] of Object.entries(live)) {
    test(`a ${name} works across an await, and cannot be sent`, async () => {
      const [refusal, result] = await go(async () => {
        const held = await open();
        await gosched();
        await sleep(2);
        const error = await chan(1).send({ held }).catch(identity);
        return [error, await use(held)];
      });
      assert.match(refusal.message, new RegExp(`its .held is an instance of ${name}`));
      assert.equal(result, expected);
    });
  }
});

const DONE = {};
const STOP = Symbol("stop");
const STATES = Object.freeze({ idle: Object.freeze({ name: "idle" }) });

test("module-level sentinels compare equal on every thread", limit, async () => {
  const channel = chan(3);
  const matches = async () => [
    DONE === (await channel.recv()),
    STOP === (await channel.recv()),
    STATES.idle === (await channel.recv()),
  ];
  const sendAll = () => [DONE, STOP, STATES.idle].every((sentinel) => channel.trySend(sentinel));
  sendAll();
  assert.deepEqual(await go(matches), [true, true, true]);
  await go(sendAll);
  assert.deepEqual(await matches(), [true, true, true]);
  await go(sendAll);
  assert.deepEqual(await go(matches), [true, true, true]);
});

test("so do those that no function mentions", limit, async () => {
  const { stdout, stderr } = await runProject({
    "app.js": `import { go } from "gosched";
      const STOP = {};
      const RED = Object.freeze({ n: 1 });
      class State { static IDLE = Object.freeze(new State()); }
      const names = new Map([[RED, "red"]]);
      const echo = (value) => value;
      console.log((await go(echo, STOP)) === STOP, await go((key) => names.get(key), RED));
      console.log((await go(echo, State.IDLE)) === State.IDLE);`,
  });
  assert.equal(stdout, "true red\ntrue\n", stderr);
});

describe("refusals", limit, () => {
  class Cache extends WeakMap {}
  const refused = {
    "an instance of WeakMap": () => new WeakMap(),
    "an instance of Hash": () => createHash("sha256"),
    "an instance of EventEmitter": () => new EventEmitter(),
    "an instance of Cache, a subclass of WeakMap": () => new Cache(),
    "an instance of Symbol": () => Object(Symbol()),
    "a promise. Await": () => Promise.resolve(),
    "a generator": () => (function* () {})(),
    "an AbortController": () => new AbortController(),
    "a Proxy": () => new Proxy({}, {}),
    "a function (bound identity)": () => identity.bind(null),
    "an object that inherits from another object": () => Object.create({ inherited: 1 }),
  };
  for (const [reason, make] of Object.entries(refused)) {
    test(reason, () => {
      const expected = `argument 2 of the goroutine to another thread: its .list[1]["a b"].get('k') is ${reason}`;
      assert.throws(
        () => go(identity, 0, { list: [0, { "a b": new Map([["k", make()]]) }] }),
        (error) => error.code === "ERR_GO_UNSENDABLE" && error.message.includes(expected),
      );
    });
  }

  test("a refused result rejects the Task", async () => {
    await assert.rejects(
      go(() => ({ items: (function* () {})() })),
      { code: "ERR_GO_UNSENDABLE", message: /its \.items is/ },
    );
  });

  test("a refused message leaves the channel as it was", async () => {
    const channel = chan(1);
    await assert.rejects(channel.send([new WeakSet()]), { code: "ERR_GO_UNSENDABLE", message: /sent on a channel/ });
    await assert.rejects(
      go(async () => await channel.send(new WeakSet())),
      { code: "ERR_GO_UNSENDABLE" },
    );
    assert.equal(channel.length, 0);
  });
});

describe("shared arrays", limit, () => {
  test("a SharedArrayBuffer of the program's own, and a channel, deep inside a message", async () => {
    const [memory, reply, requests] = [new SharedArrayBuffer(4), chan(1), chan(1)];
    await requests.send({ jobs: new Map([[reply, [memory]]]) });
    await go(async () => {
      const [[channel, [buffer]]] = (await requests.recv()).jobs;
      await channel.send({ view: new Int32Array(buffer).fill(6) });
    });
    assert.deepEqual([(await reply.recv()).view.buffer === memory, new Int32Array(memory)[0]], [true, 6]);
  });

  test("from main, as an argument, a capture and a subarray", async () => {
    const cells = shared(Int32Array, 4);
    await go((view) => view.fill(7), cells.subarray(2));
    await go(() => cells[0]++);
    assert.deepEqual([...cells], [1, 0, 7, 7]);
    assert.equal((await echo(cells)).buffer, cells.buffer);
  });

  test("from a goroutine to main and back", async () => {
    const cells = await go(() => shared(Float64Array, 2).fill(0.5));
    cells[1] = 2;
    assert.equal(await go(() => cells[0] + cells[1]), 2.5);
  });

  test("between goroutines, through a channel that outlives the sender", async () => {
    const channel = chan(50);
    const kept = await go(() => {
      const arrays = Array.from({ length: 50 }, (_, i) => shared(Int32Array, 1).fill(i));
      for (const array of arrays) channel.trySend(array);
      channel.close();
      return arrays;
    });
    const bump = async () => {
      for await (const array of channel) array[0]++;
    };
    await Promise.all([go(bump), go(bump), go(bump)]);
    assert.deepEqual(
      kept.map(([n]) => n),
      Array.from({ length: 50 }, (_, i) => i + 1),
    );
  });

  test("a Buffer and a DataView over shared memory", async () => {
    const memory = new SharedArrayBuffer(4);
    await go((bytes, view) => view.setUint8(0, bytes.write("ab")), Buffer.from(memory, 1), new DataView(memory));
    assert.deepEqual([...new Uint8Array(memory)], [2, 97, 98, 0]);
  });

  test("bad arguments", () => {
    for (const args of [[Array, 1], [undefined, 1], [Int32Array, -1], [Int32Array, 1.5], [Int32Array]])
      assert.throws(() => shared(...args), { code: "ERR_GO_ARGUMENT" });
  });
});

class HttpError extends RangeError {
  name = "HttpError";
  constructor(status, options) {
    super(`status ${status}`, options);
    this.status = status;
  }
}

describe("errors", limit, () => {
  const failureOf = (task) => task.then(assert.fail, identity);

  test("keep their class, fields, cause and stack through nested goroutines", async () => {
    function fail() {
      throw new HttpError(503, { cause: new AggregateError([new TypeError("inner")], "several") });
    }
    const error = await failureOf(go(async () => await go(fail)));
    assert.ok(error instanceof HttpError && error.cause.errors[0] instanceof TypeError);
    assert.deepEqual([error.message, { ...error }], ["status 503", { name: "HttpError", status: 503 }]);
    assert.match(error.stack, /at .*fail .*values\.test\.js/);
  });

  test("are instances of their class in the parent goroutine too", async () => {
    const parent = async () => {
      try {
        await go(() => Promise.reject(new HttpError(404)));
      } catch (error) {
        return [error instanceof HttpError, error instanceof RangeError, error.status];
      }
    };
    assert.deepEqual(await go(parent), [true, true, 404]);
  });

  test("keep their code and cause beside a function, whether or not that can cross", async () => {
    const fail = (isBound) => {
      const retry = () => "again";
      throw Object.assign(new Error("real", { cause: "why" }), {
        code: "E",
        retry: isBound ? retry.bind(null) : retry,
      });
    };
    const [plain, bound] = await Promise.all([false, true].map((isBound) => failureOf(go(fail, isBound))));
    assert.deepEqual([plain.message, plain.code, plain.cause, plain.retry()], ["real", "E", "why", "again"]);
    assert.deepEqual([bound.message, bound.code, bound.cause, bound.retry], ["real", "E", "why", undefined]);
  });

  test("from Node, from the platform and from gosched", async () => {
    const missing = await failureOf(go(readFile, "no such file"));
    assert.deepEqual([missing.code, missing.syscall], ["ENOENT", "open"]);
    const invalid = await failureOf(go(() => Buffer.alloc(-1)));
    assert.deepEqual([invalid instanceof RangeError, invalid.code], [true, "ERR_OUT_OF_RANGE"]);
    const platform = await failureOf(go(() => atob("*")));
    assert.deepEqual([platform instanceof DOMException, platform.name], [true, "InvalidCharacterError"]);
    assert.ok((await failureOf(go(() => chan(-1)))) instanceof GoError);
  });

  test("a field that cannot cross never hides the error", async () => {
    const error = await failureOf(
      go(() => {
        const error = Object.assign(new Error("real"), { code: "E", socket: { state: new WeakMap() } });
        throw Object.defineProperty(error, "broken", { enumerable: true, get: () => assert.fail("getter") });
      }),
    );
    assert.deepEqual([error.message, { ...error }], ["real", { code: "E" }]);
  });

  test("a class that cannot cross gives way to its ancestor, under its own name", async () => {
    class Guarded extends TypeError {
      #state = { name: "Guarded", seen: new WeakSet() };
      get name() {
        return this.#state.name;
      }
    }
    const error = await echo(new Guarded("text"));
    assert.deepEqual([error.constructor, error.name, error.message], [TypeError, "Guarded", "text"]);
  });

  test("any value can be thrown", async () => {
    for (const value of [undefined, "text", { code: 1 }]) {
      assert.deepEqual(await failureOf(go((reason) => Promise.reject(reason), value)), value);
    }
  });
});

describe("extremes", limit, () => {
  test("a detached buffer is refused, and an empty one is not", async () => {
    const buffer = new ArrayBuffer(8);
    const values = [buffer, new Uint8Array(buffer), new DataView(buffer), Buffer.from(buffer)];
    structuredClone(buffer, { transfer: [buffer] });
    for (const value of values)
      assert.throws(() => echo({ value }), { code: "ERR_GO_UNSENDABLE", message: /\.value is .* detached/ });
    assert.deepEqual(await echo(new Uint8Array(0)), new Uint8Array(0));
  });

  test("a chain of closures crosses up to its limit, and is refused beyond it", async () => {
    const chain = (length) =>
      Array.from({ length }).reduce(
        (inner) => () => inner() + 1,
        () => 0,
      );
    assert.equal((await echo(chain(499)))(), 499);
    assert.throws(() => echo(chain(20_000)), { code: "ERR_GO_LIMIT", message: /chain of more than 500 closures/ });
  });

  test("more distinct keys than a receiver remembers", async () => {
    const record = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`k${index}`, index]));
    assert.deepEqual(await echo(record), record);
  });
});

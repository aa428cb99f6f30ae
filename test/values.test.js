import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { EventEmitter } from "node:events";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { describe, test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { chan, GoError, go, shared } from "../dist/index.js";

const limit = { timeout: 15_000 };
const identity = (value) => value;
const echo = (value) => go(identity, value);

function seededRandom(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

const NUMBERS = [0, -0, 1, -1, 2 ** 31 - 1, 2 ** 31, -(2 ** 31), 0.1, 5e-324, Number.NaN, 1 / 0, -1 / 0];
const OTHERS = [undefined, null, true, false, 0n, -1n, 2n ** 200n];
const KEYS = ["a", "b", "", "0", "7", "__proto__", "constructor", "length", "ключ"];
const VIEWS = [Int8Array, Uint8ClampedArray, Uint16Array, Int32Array, Float64Array, BigInt64Array, DataView];

/** Earlier objects are reused, which gives aliases and cycles. */
function generate(random, depth, earlier) {
  const pick = (list) => list[random(list.length)];
  const child = () => generate(random, depth - 1, earlier);
  const filled = (object, add) => {
    earlier.push(object);
    for (let left = random(5); left > 0; left--) add(object);
    return object;
  };
  const leaves = [
    () => pick(NUMBERS),
    () => pick(OTHERS),
    () => pick(["a", "ÿ", "\0", "語", "\ud800", "😀"]).repeat(pick([0, 1, 2, 31, 32, 33, 34, 35, 99])),
    () => new Date(random(2 ** 40)),
    () => new RegExp(pick(["a+", "/", "\\n"]), pick(["", "gi", "uy"])),
    () => new (pick(VIEWS))(Uint8Array.from({ length: 32 }, () => random(100)).buffer, 8, random(3)),
    () => pick(earlier),
  ];
  const field = () => ({ value: child(), enumerable: true, writable: true, configurable: true });
  const containers = [
    () => filled({}, (object) => Object.defineProperty(object, pick(KEYS), field())),
    () => filled([], (array) => array.push(child())),
    () => filled([], (array) => Reflect.set(array, pick([1, 5, 90, "named"]), child())),
    () => filled(new Map(), (map) => map.set(random(9), child())),
    () => filled(new Set(), (set) => set.add(pick(NUMBERS))),
  ];
  return pick(depth > 0 && random(4) > 0 ? containers : leaves)();
}

describe("round trips", limit, () => {
  test("generated values equal their structured clones, as results and as messages", async () => {
    const there = chan();
    const back = chan();
    const relay = go(async () => {
      for await (const value of there) await back.send(value);
    });
    for (let seed = 1; seed <= 400; seed++) {
      const value = generate(seededRandom(seed * 7919), 4, []);
      const expected = structuredClone(value);
      assert.ok(isDeepStrictEqual(await echo(value), expected), `result, seed ${seed}`);
      await there.send(value);
      assert.ok(isDeepStrictEqual(await back.recv(), expected), `message, seed ${seed}`);
    }
    there.close();
    await relay;
  });

  test("a NaN with any bits stays NaN", async () => {
    const [nan] = new Float64Array(new Int32Array([5, -1]).buffer);
    assert.deepEqual([await echo(nan), await echo([nan])], [Number.NaN, [Number.NaN]]);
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

describe("refusals", limit, () => {
  class Registry extends WeakMap {}
  const refused = {
    "an instance of WeakMap": () => new WeakMap(),
    "an instance of Hash": () => createHash("sha256"),
    "an instance of EventEmitter": () => new EventEmitter(),
    "an instance of Registry, a subclass of WeakMap": () => new Registry(),
    "an instance of Symbol": () => Object(Symbol()),
    "a promise. Await": () => Promise.resolve(),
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

import assert from "node:assert/strict";
import { exec } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { open, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename } from "node:path";
import { describe, test } from "node:test";
import { inherits, inspect, promisify } from "node:util";
import zlib from "node:zlib";
import { chan, go, gosched, shared, sleep, stats } from "../dist/index.js";
import { runProject } from "./support/process.js";

const limit = { timeout: 20_000 };
const identity = (value) => value;

/** The refusal may come at the `go` or from the Task. */
function refuses(start, message, code = "ERR_GO_CAPTURE") {
  return assert.rejects(async () => await start(), { code, message });
}

const Kind = { Add: "add", Sum: "sum", Half: 2 };
const UNNAMED = Symbol();
const handlers = {
  [Kind.Add]: (n) => n + 1,
  async [Kind.Sum](n) {
    let sum = 0;
    for (let i = 0; i <= n; i++) sum += await i;
    return sum;
  },
  [Kind.Half]: function (n) {
    return n / this[UNNAMED]();
  },
  [UNNAMED]: () => 2,
  *[Symbol.iterator]() {
    yield* [1, 2];
  },
};
const namesIn = (table) => Reflect.ownKeys(table).map((key) => table[key].name);

describe("functions under computed keys", limit, () => {
  test("cross as module-level data, as an argument and alone, with their names", async () => {
    const use = async (table) => [table.add(1), await table.sum(4), table[2](6), [...table], namesIn(table)];
    const expected = [2, 10, 3, [1, 2], ["2", "add", "sum", "", "[Symbol.iterator]"]];
    assert.deepEqual(await use(handlers), expected);
    assert.deepEqual(await go(() => use(handlers)), expected);
    assert.deepEqual(await go(use, handlers), expected);
    assert.equal(await go(handlers.sum, 3), 6);
  });

  test("come back from a goroutine that made them", async () => {
    const make = async (key, step) => ({
      [key]: (n) => n + step,
      [await `${key}2`](n) {
        return n * step;
      },
      last: await step,
    });
    const tables = await go(async () => [await make("a", 2), await make("b", 3)]);
    const [{ a, a2 }, { b, b2 }] = tables;
    assert.deepEqual(
      [a, a2, b, b2].map((fn) => [fn.name, fn(5)]),
      [
        ["a", 7],
        ["a2", 10],
        ["b", 8],
        ["b2", 15],
      ],
    );
  });
});

describe("closures", limit, () => {
  test("read locals, sibling functions and imports, also through a wrapper", async () => {
    const spawn = (fn) => go(fn);
    const folder = "/a/b";
    const isEven = (n) => n === 0 || isOdd(n - 1);
    const isOdd = (n) => n !== 0 && isEven(n - 1);
    assert.deepEqual(await spawn(() => [basename(folder), isEven(10), isOdd(10)]), ["b", true, false]);
  });

  test("take their snapshot at the go", async () => {
    let count = 0;
    const list = [];
    const tasks = [];
    for (let i = 0; i < 3; i++) {
      tasks.push(go(() => [i, count, list.length]));
      count += 10;
      list.push(i);
    }
    assert.deepEqual((await Promise.all(tasks)).join(" "), "0,0,0 1,10,1 2,20,2");
  });

  test("come back from a goroutine, and go out again", async () => {
    const addFive = await go((a) => (b) => a + b, 5);
    assert.deepEqual([addFive(1), await go(addFive, 2)], [6, 7]);
    assert.equal(await go(identity, identity), identity);
  });

  test("keep `this` in an arrow, and refuse to lose it", async () => {
    class Counter {
      n = 2;
      double() {
        return go(() => this.n * 2);
      }
      bump() {
        return go(() => this.n++);
      }
      increment() {
        this.n++;
      }
      bumpByMethod() {
        return go(() => this.increment());
      }
    }
    const counter = new Counter();
    assert.equal(await counter.double(), 4);
    await refuses(() => counter.bump(), /change `this`/);
    await refuses(() => counter.bumpByMethod(), /change `this`/);
    await refuses(() => go(counter.double), /go\(\(\) => object\.method/, "ERR_GO_ARGUMENT");
  });

  test("go(f(x)) gets a hint", () => {
    assert.throws(() => go(identity(1)), { code: "ERR_GO_ARGUMENT", message: /not go\(f\(x\)\)/ });
  });

  test("a live object is refused with the variable, the line and the fix", async () => {
    const server = createServer();
    await refuses(
      () => go(() => server.close()),
      /`server`, captured by .*captures\.test\.js:\d+.*inside the goroutine/,
    );
  });

  test("an HTTP handler can use a part of its request, but not its response", async (t) => {
    const server = createServer(async (req, res) => {
      const path = await go(() => basename(req.url));
      try {
        await go(() => res.end());
      } catch (error) {
        res.end(`${path} ${error.message}`);
      }
    }).listen(0, "127.0.0.1");
    t.after(() => server.close());
    await once(server, "listening");
    const response = await fetch(`http://127.0.0.1:${server.address().port}/a/b`);
    assert.match(await response.text(), /^b .*`res`, captured by .*captures\.test\.js:\d+.*Pass only the plain data/);
  });

  test("a variable with no value yet is refused", async () => {
    await refuses(() => go(() => late), /no value yet.*late/, "ERR_GO_UNSENDABLE");
    const late = 1;
  });
});

describe("writes to a snapshot", limit, () => {
  const append = (target) => target.push(1);
  const writes = {
    assignment: (data) => () => (data.inner.n = 1),
    increment: (data) => () => data.inner.n++,
    delete: (data) => () => delete data.inner.n,
    destructuring: (data) => () => ([data.inner.n] = [1]),
    "Object.assign": (data) => () => Object.assign(data.inner, { n: 1 }),
    "a helper": (data) => () => append(data.list),
    sort: (data) => () => data.list.sort(),
    "Map.set": (data) => () => data.map.set(1, 1),
    "a typed array": (data) => () => (data.bytes[0] = 1),
    "a subarray": (data) => () => data.bytes.subarray(0).subarray(0).fill(1),
    "a slice of a Buffer": (data) => () => data.buffer.slice(0).write("a"),
    "a URL's parameters": (data) => () => data.url.searchParams.append("a", "b"),
    "Date.setTime": (data) => () => data.date.setTime(1),
    "a callback": (data) => () => [1].forEach(() => void data.list.push(1)),
  };
  for (const [name, makeWriter] of Object.entries(writes)) {
    test(name, async () => {
      const data = {
        inner: { n: 0 },
        list: [],
        map: new Map(),
        bytes: new Uint8Array(1),
        date: new Date(),
        buffer: Buffer.alloc(1),
        url: new URL("https://example.test"),
      };
      await refuses(() => go(makeWriter(data)), /change `data`, captured by/);
    });
  }

  test("a captured variable", async () => {
    let total = 0;
    await refuses(() => go(() => total++), /change `total`/);
  });

  test("a copy of a snapshot is writable, and so is a snapshot that is passed on", async () => {
    const list = [2, 1];
    assert.deepEqual(await go(async () => [[...list].sort(), await go(append, list)]), [[1, 2], 3]);
  });
});

let level = 1;
let unread;
const state = { items: [{ tags: ["a"] }], count: 0 };
const item = state.items[0];
const settings = { limits: [1], names: new Map(), bytes: new Uint8Array(1), failure: new Error("a") };
const { limits } = settings;
const services = { cache: new WeakMap(), port: 80 };
const indexes = Array.from({ length: 1000 }, (_, index) => index);
const tables = {
  numbers: indexes.slice(),
  names: indexes.map(String),
  map: new Map(indexes.entries()),
  set: new Set(indexes),
  rows: indexes.map((id) => ({ id })),
  frozen: Object.freeze([Object.freeze({ inner: [] })]),
  frozenMap: Object.freeze(new Map()),
};
const flags = shared(Int32Array, 1);
const DONE = {};
const Colour = Object.freeze({ red: Object.freeze({ hex: "f00" }) });
const STOP = Symbol("stop");
const WORD = /\w+/g;
const gzip = promisify(zlib.gzip);
const random = promisify(randomBytes);
const run = promisify(exec);
const exists = promisify(fs.exists);
const encoder = new TextEncoder();
const decoder = new TextDecoder();
const { env } = process;

describe("module-level data", limit, () => {
  test("is read-only", async () => {
    await refuses(() => go(() => level++), /module-level `level` \(.*captures\.test\.js:\d+\)/);
    await refuses(() => go(() => settings.limits.push(1)), /module-level `settings`/);
  });

  test("main's changes between goroutines are seen", async () => {
    const read = () => [
      level,
      ...limits,
      settings.names.size,
      settings.bytes[0],
      settings.failure.message,
      settings[STOP],
    ];
    const changes = [
      () => level++,
      () => limits.push(2),
      () => settings.names.set("a", 1),
      () => settings.bytes[0]++,
      () => Reflect.set(settings.failure, "message", "b"),
      () => Reflect.set(settings, STOP, 1),
    ];
    await go(read);
    for (const change of changes) {
      change();
      assert.deepEqual(await Promise.all([go(read), go(read), go(read)]), [read(), read(), read()]);
      assert.ok(await go(() => settings.limits === limits));
    }
  });

  /** Runs `act` while a goroutine that reaches `read` is parked. @returns What that goroutine then reads. */
  async function whileReading(read, act) {
    const gate = chan(1);
    const reader = go(async () => (await gate.recv()) ?? read());
    try {
      await act();
    } finally {
      await gate.send();
    }
    return reader;
  }

  test("every kind of assignment under a running reader throws, and has no effect", async () => {
    const before = level;
    const assignments = [
      () => level++,
      () => (level = -1),
      () => (level *= 2),
      () => (level &&= -1),
      () => ([level] = [-1]),
      () => ({ level = -1 } = {}),
      () => {
        for (level of [-1]);
      },
    ];
    const act = () => {
      level = before;
      level ??= -1;
      for (const assign of assignments)
        assert.throws(assign, { code: "ERR_GO_CAPTURE", message: /assign to the module-level `level` \(.*:\d+\)/ });
    };
    assert.deepEqual([await whileReading(() => level, act), level], [before, before]);
    level = await go(() => level + 1);
    assert.equal(await go(() => level), before + 1);
  });

  test("a variable that no running goroutine reads can be assigned, even if it equals one that is read", async () => {
    unread = level;
    await whileReading(
      () => level,
      () => unread++,
    );
    assert.equal(await go(() => unread), level + 1);
  });

  test("a reader that has ended does not count, even before main's event loop has turned", async () => {
    const reader = go(() => level);
    const before = level;
    for (const deadline = Date.now() + 10_000; level === before && Date.now() < deadline; ) {
      try {
        level++;
      } catch {}
    }
    assert.deepEqual([await reader, level], [before, before + 1]);
  });

  test("a change through the variable under a running reader throws, and has no effect", async () => {
    const read = () => [settings.limits.length, settings.names.size, settings.failure.message, flags[0]];
    const before = read();
    const changes = [
      () => limits.push(0),
      () => settings.names.clear(),
      () => (settings.failure.message = "c"),
      () => settings.limits.length--,
      () => delete settings.names,
    ];
    const act = () => {
      for (const change of changes)
        assert.throws(change, { code: "ERR_GO_CAPTURE", message: /tried to change the module-level/ });
      flags.fill(1);
    };
    assert.deepEqual(await whileReading(read, act), [...before.slice(0, 3), 1]);
    assert.deepEqual(read().slice(0, 3), before.slice(0, 3));
  });

  test("any other change inside an object under a running reader is refused at the next go, and at its read", async () => {
    const changed = /Main has changed the module-level `limits`/;
    const change = () => {
      identity(limits).push(0);
      return refuses(() => go(() => limits), changed);
    };
    await assert.rejects(
      whileReading(() => limits, change),
      changed,
    );
  });

  test("a child that outlives the goroutine that main started is a reader too", async () => {
    const [gate, results] = [chan(), chan()];
    async function child() {
      await gate.recv();
      await results.send(level);
      try {
        await results.send(limits.length);
      } catch (error) {
        results.close(error);
      }
    }
    await go(() => void go(child));
    assert.throws(() => level++, { code: "ERR_GO_CAPTURE", message: /assign to the module-level `level`/ });
    identity(limits).push(0);
    assert.throws(() => go(() => limits), { code: "ERR_GO_CAPTURE", message: /has changed the module-level `limits`/ });
    await gate.send();
    assert.equal(await results.recv(), level);
    await assert.rejects(results.recv(), /has changed the module-level `limits`/);
    while (stats().goroutines > 0) await sleep(1);
  });

  test("a function that is sent on a channel never reads a value that main has replaced", async () => {
    const [jobs, results] = [chan(), chan()];
    const worker = go(async () => {
      let job;
      for await (const message of jobs) {
        job = message ?? job;
        try {
          results.trySend(job());
        } catch (error) {
          results.trySend(error.message);
        }
      }
    });
    const read = () => level + limits.length;
    const run = async (message) => (await Promise.all([results.recv(), jobs.send(message)]))[0];
    for (const change of [() => {}, () => level++, () => limits.push(0)]) {
      change();
      assert.equal(await run(read), read());
    }
    level++;
    assert.match(await run(undefined), /`level`.*main has changed since/);
    assert.equal(await run(read), read());
    jobs.close();
    await worker;
  });

  test("a change to any one part of a large table is seen", async () => {
    const read = () => [
      tables.numbers[0],
      tables.numbers.at(-1),
      tables.names.at(-1),
      [...tables.map].at(-1),
      [...tables.set].at(-1),
      tables.rows.at(-1),
      tables.frozen[0].inner,
      tables.frozenMap.size,
    ];
    const changes = [
      () => tables.numbers.fill(-0, 0, 1),
      () => tables.numbers.fill(0.5, -1),
      () => tables.numbers.fill("text", -1),
      () => tables.names.fill(undefined, -1),
      () => tables.map.set(999, 0),
      () => tables.map.delete(999) && tables.map.set("other", 0),
      () => tables.set.delete(0) && tables.set.add(0),
      () => tables.rows.at(-1).id++,
      () => Object.setPrototypeOf(tables.rows.at(-1), null),
      () => delete tables.rows.at(-1).id,
      () => tables.frozen[0].inner.push(1),
      () => tables.frozenMap.set(1, 1),
    ];
    await go(read);
    for (const change of changes) {
      change();
      assert.deepEqual(await go(read), read());
    }
  });

  test("each goroutine has its own position in a /g pattern", async () => {
    const wordsOf = async (text) => {
      const found = [];
      for (let match = WORD.exec(text); match !== null && found.length < 9; match = WORD.exec(text)) {
        found.push(match[0]);
        await gosched();
      }
      WORD.test(text);
      return found.join(" ");
    };
    const texts = Array.from({ length: 24 }, (_, n) => `${"a".repeat(n + 1)} b c`);
    assert.deepEqual(await Promise.all(texts.map((text) => go(wordsOf, text))), texts);
  });

  test("a reader of one part does not mind changes to the rest, and the part keeps its identity", async () => {
    const look = () => [state.count, state.items[0] === item, item.tags.length];
    await go(() => state.count);
    await whileReading(
      () => item,
      async () => {
        for (const count of [1, 2]) {
          state.count = count;
          assert.deepEqual(await go(look), [count, true, 1]);
        }
      },
    );
    item.tags.push("b");
    assert.deepEqual(await go(look), [2, true, 2]);
  });

  test("a live object fails only when it is read, and only while it is there", async () => {
    const port = (isRead) => isRead && services.port;
    assert.equal(await go(port, false), false);
    await refuses(() => go(port, true), /module-level `services`.*its \.cache is an instance of WeakMap/);
    delete services.cache;
    assert.equal(await go(port, true), 80);
  });

  test("sentinels keep their identity, even if sent before any goroutine reads them", async () => {
    const channel = chan(3);
    for (const sentinel of [DONE, Colour.red, STOP]) await channel.send({ sentinel });
    const matches = await go(async () => {
      const found = [];
      for (const expected of [DONE, Colour.red, STOP]) found.push((await channel.recv()).sentinel === expected);
      return found;
    });
    assert.deepEqual(matches, [true, true, true]);
    assert.equal(await go(() => DONE), DONE);
    assert.equal(await go(async () => await go(() => Colour.red)), Colour.red);
    assert.deepEqual(await go((fresh) => Object.assign(fresh, { n: 1 }), {}), { n: 1 });
  });

  test("stateless built-ins work", async () => {
    const text = await go(async () =>
      decoder.decode(zlib.gunzipSync(await gzip(encoder.encode("é".match(WORD) ?? "é")))),
    );
    assert.equal(text, "é");
    assert.deepEqual(
      await go(async () => [(await random(3)).length, await exists("."), (await run("echo a")).stdout.trim()]),
      [3, true, "a"],
    );
    assert.equal((await go(random, 2)).length, 2);
    assert.equal(await go(() => env.PATH), env.PATH);
  });
});

class Shape {
  static #sides = 7;
  sides() {
    return Shape.#sides;
  }
}
class Plain {
  static unit = "cm";
  static made = 0;
  get label() {
    return `${this.area} ${Plain.unit}`;
  }
}
class Square extends Plain {
  constructor(side) {
    super();
    this.side = side;
  }
  get area() {
    return this.side ** 2;
  }
  *[Symbol.iterator]() {
    yield this.side;
  }
}
function Point(x) {
  this.x = x;
}
Point.prototype.double = function () {
  return new Point(this.x * 2);
};
function Pixel() {}
inherits(Pixel, Point);
function Lazy() {}
Lazy.prototype = {
  get value() {
    return this.x;
  },
};
function Alias() {}
Alias.prototype = Point.prototype;
function Mixed() {}
Object.setPrototypeOf(Mixed.prototype, { greet() {} });
function Old() {}
class Keyed {
  static [STOP] = 2;
  [STOP]() {
    return 1;
  }
}
class Shown {
  [inspect.custom]() {
    return "shown";
  }
  [Symbol.for("size")]() {
    return 3;
  }
}
class Unsteady {
  [level]() {}
}
const waitAt = (gate) => gate.recv();
waitAt.label = "waits";
class Timeout extends Error {}
class Target {
  one() {
    return 1;
  }
  two() {
    return 2;
  }
}
function selfAware() {
  return selfAware.n;
}
function helper() {
  return 1;
}

describe("classes", limit, () => {
  test("instances keep methods, getters and instanceof, both ways", async () => {
    const larger = await go((shape) => shape instanceof Plain && new Square([...shape][0] + 1), new Square(2));
    assert.ok(larger instanceof Square);
    assert.equal(await go(() => larger.label), "9 cm");
    assert.deepEqual(await go((point) => point.double(), new Point(1)), new Point(2));
  });

  test("statics are module-level data", async () => {
    assert.equal(await go(() => new Shape().sides()), 7);
    Plain.unit = "mm";
    assert.equal(await go(() => Square.unit), "mm");
    await refuses(() => go(() => Plain.made++), /change .*Plain/);
    await refuses(() => go(() => (Plain.prototype.extra = identity(1))), /change .*Plain/);
    await refuses(() => go(() => void Object.assign(Plain.prototype, { extra: 1 })), /change .*Plain/);
  });

  test("what cannot be rebuilt is refused when it is used", async () => {
    await refuses(() => go(() => new Lazy().value), /`value` of Lazy .* accessor .*Object\.defineProperty/);
    await refuses(() => go(() => new Alias() instanceof Point), /prototype of Alias .* another function's/);
    await refuses(() => go(() => new Mixed().greet()), /prototype of Mixed .* set by hand/);
  });

  test("inheritance that was made by hand works, and its instances cross", async () => {
    const pixel = await go(() => Object.assign(new Pixel(), { x: 2 }));
    assert.ok(pixel instanceof Pixel);
    assert.deepEqual(await go(() => [pixel instanceof Point, pixel.double().x, Pixel.super_ === Point]), [
      true,
      4,
      true,
    ]);
  });

  /** Each changes a module-level function, and says how to see that. */
  const alterations = {
    "an accessor": [
      () =>
        Object.defineProperty(Target.prototype, "x", {
          get() {
            return this.stored + 1;
          },
          set(value) {
            this.stored = value;
          },
        }),
      () => Object.assign(new Target(), { x: 1 }).x,
    ],
    "a symbol key": [
      () => {
        Target.prototype[Symbol.iterator] = function* () {
          yield 1;
        };
      },
      () => Array.from(new Target()),
    ],
    "hidden static data": [
      () => Object.defineProperty(Target, "N", { value: 3 }),
      () => [Target.N, Object.keys(Target)],
    ],
    "an error's name": [
      () => Object.defineProperty(Timeout.prototype, "name", { value: "Timeout" }),
      () => [String(new Timeout("a")), Reflect.set(new Timeout(), "name", "b")],
    ],
    "a function's name": [() => Object.defineProperty(Target, "name", { value: "Renamed" }), () => Target.name],
    "a replaced method": [() => (Target.prototype.one = Target.prototype.two), () => new Target().one()],
    "a deleted method": [() => delete Target.prototype.two, () => "two" in new Target()],
    "a new parent": [() => Object.setPrototypeOf(Target.prototype, Plain.prototype), () => new Target().label],
    "a new static parent": [() => Object.setPrototypeOf(Target, Plain), () => Target.made],
    "a new prototype": [
      () => (Old.prototype = Object.create(Point.prototype)),
      () => [new Old() instanceof Point, new Old().constructor.name],
    ],
    "a property of a function that reads it itself": [() => (selfAware.n = 1), selfAware],
    "a property of a function that is also called": [() => (helper.n = 1), () => helper() + helper.n],
  };
  for (const [name, [alter, look]] of Object.entries(alterations)) {
    test(`after a first go: ${name}`, async () => {
      const before = await go(look);
      alter();
      assert.notDeepEqual(look(), before);
      assert.deepEqual(await Promise.all([go(look), go(look), go(look)]), [look(), look(), look()]);
    });
  }

  test("a function's properties can first be read while another goroutine is calling it", async () => {
    const gate = chan();
    const waiting = go(waitAt, gate);
    try {
      assert.equal(await go(() => waitAt.label), "waits");
    } finally {
      await gate.send();
    }
    await waiting;
  });

  test("a local class that is altered after a first go is refused", async () => {
    for (const alter of [
      (type) => Object.defineProperty(type.prototype, "x", { get: () => 1 }),
      (type) => Object.defineProperty(type, "N", { value: 1 }),
      (type) => Object.setPrototypeOf(type.prototype, Plain.prototype),
      (type) => Object.setPrototypeOf(type, Plain),
      (type) => (type[STOP] = 1),
      (type) => delete type.prototype.one,
      (type) => (type.prototype.one = type.prototype.two),
    ]) {
      class Local {
        one() {}
        two() {}
      }
      await go(() => void new Local());
      alter(Local);
      await refuses(() => go(() => void new Local()), /Local .* top level of its module/);
    }
  });

  test("a computed key may be a module-level constant, but not a variable", async () => {
    assert.equal(await go((keyed) => keyed[STOP]() + Keyed[STOP], new Keyed()), 3);
    await refuses(() => go(() => new Unsteady()), /computed member name that is not a top-level `const`/);
  });

  test("a computed key may be a registered symbol", async () => {
    class Local extends Shown {
      [inspect.custom]() {
        return "local";
      }
    }
    const use = (value) => [inspect(value), value[Symbol.for("size")]()];
    assert.deepEqual(await go(use, new Shown()), ["shown", 3]);
    assert.deepEqual(await go(use, new Local()), ["local", 3]);
    assert.deepEqual(use(await go(() => new Local())), ["local", 3]);
  });

  test("a class with #private members works inside the goroutine that makes its instances", async () => {
    class Stack {
      #items = [];
      push(item) {
        return this.#items.push(item);
      }
    }
    assert.equal(await go(() => new Stack().push("a")), 1);
  });
});

describe("Node's I/O", limit, () => {
  test("a file handle is held across awaits", async () => {
    const file = import.meta.filename;
    const text = await go(async () => {
      const handle = await open(file);
      const { buffer } = await handle.read(Buffer.alloc(6));
      await handle.close();
      return buffer.toString();
    });
    assert.equal(text, (await readFile(file, "utf8")).slice(0, 6));
  });

  test("a goroutine fetches from a server on main", async (t) => {
    const server = createServer((request, response) => response.end(request.url)).listen(0, "127.0.0.1");
    t.after(() => server.close());
    await once(server, "listening");
    const { port } = server.address();
    assert.equal(await go(async () => (await fetch(`http://127.0.0.1:${port}/x`)).text()), "/x");
  });
});

const PACKAGES = {
  "node_modules/modern/package.json": '{ "type": "module", "exports": { "import": "./index.js" } }',
  "node_modules/modern/index.js": `export const twice = (n) => 2 * n;
    export const NONE = Symbol();
    export const isNone = (value) => value === NONE;
    export class Failure extends Error {}
    export default { base: 10, add(n) { return this.base + n; } };`,
  "node_modules/classic/index.js": `module.exports = (n) => n + 1;
    module.exports.negate = (n) => -n;
    module.exports.later = function (n, callback) { setImmediate(callback, null, n); };`,
  "node_modules/getters/index.js": `const ten = () => 10;
    Object.defineProperty(exports, "ten", { enumerable: true, get: () => ten });`,
  "node_modules/dual/package.json": '{ "exports": { "import": "./a.mjs", "require": "./b.cjs" } }',
  "node_modules/dual/a.mjs": 'export const kind = () => "import";',
  "node_modules/dual/b.cjs": 'exports.kind = () => "require";',
  "node_modules/waiting/package.json": '{ "type": "module", "main": "index.js" }',
  "node_modules/waiting/index.js": "await 0; export const ready = () => true;",
  "node_modules/main-only/index.js": 'if (!require("node:worker_threads").isMainThread) throw new Error("loaded");',
};

async function linesOf(files) {
  const { code, stdout, stderr } = await runProject({ ...files, ...PACKAGES }, { timeout: 15_000 });
  assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
  return stdout.trimEnd().split("\n");
}

describe("modules", { ...limit, concurrency: 2 }, () => {
  test("packages, from an ES module", async () => {
    const lines = await linesOf({
      "app.js": `import { go } from "gosched";
        import { promisify } from "node:util";
        import adder, { twice, Failure, NONE, isNone } from "modern";
        import * as modern from "modern";
        import increment, { negate } from "classic";
        import { kind } from "dual";
        import { ready } from "waiting";
        import "main-only";
        const later = promisify(increment.later);
        console.log(await go(twice, 1), await go(increment, 1), await go(negate, 1), await go(adder.add, 1));
        console.log(await go(() => [modern.twice(2), adder.add(2), increment.negate(2), kind()].join()));
        console.log(await go(isNone, NONE), await go(() => later(3)), await go((a) => a === adder, adder));
        console.log(await go(() => { throw new Failure(); }).catch((error) => error instanceof Failure));
        console.log(await go(async () => [(await import("modern")).twice(3), (await import("dual")).kind()].join()));
        console.log(await go(() => ready()).catch((error) => error.code), await go(async () => (await import("waiting")).ready()));
        console.log(await go(() => import("absent")).catch((error) => /absent/.test(error.message)));`,
    });
    assert.deepEqual(lines, ["2 2 -1 11", "4,12,-2,import", "true 3 true", "true", "6,import", "true true", "true"]);
  });

  test("packages and project files, from CommonJS", async () => {
    const lines = await linesOf({
      "app.cjs": `const { go } = require("gosched");
        const increment = require("classic");
        const { negate } = require("classic");
        const own = require("./own.cjs");
        const getters = require("getters");
        const { ten } = require("getters");
        (async () => {
          console.log(await go(increment, 1), await go(() => negate(increment(1))), await go(() => require("dual").kind()));
          console.log(await go(() => own.scaled(2)), await go(() => require("node:path").basename(__filename)));
          console.log(await go(() => getters.ten() + ten()), await go(getters.ten));
          own.factor = 5;
          console.log(await go(own.scaled, 2), await go(() => require("./own.cjs").scaled(3)));
        })();`,
      "own.cjs": 'console.log("once"); exports.factor = 3; exports.scaled = (n) => n * exports.factor;',
    });
    assert.deepEqual(lines, ["once", "2 -2 require", "6 app.cjs", "20 10", "10 15"]);
  });

  test("barrels, circular imports and live bindings, with top-level code run once", async () => {
    const lines = await linesOf({
      "app.ts": `import { go } from "gosched";
        import * as all from "./barrel.js";
        import { isEven, twice, modern, bump, count } from "./barrel.js";
        import data from "./data.json" with { type: "json" };
        console.log("app");
        console.log(await go(() => [isEven(4), all.isOdd(4), twice(2), modern.twice(3), count, data.n].join()));
        bump();
        console.log(await go(() => count + all.count), await go(() => import.meta.url) === import.meta.url);
        console.log(await go(async () => (await import("./even.js")).count));`,
      "barrel.ts": `export * from "./even.js"; export { default as isOdd } from "./odd.js";
        export { twice } from "modern"; export * as modern from "modern"; export const live = new WeakMap();`,
      "even.ts": `import isOdd from "./odd.js"; console.log("even");
        export let count = 0; export const bump = () => count++;
        export function isEven(n: number): boolean { return n === 0 || isOdd(n - 1); }`,
      "odd.ts": `import { isEven } from "./even.js"; console.log("odd");
        export default function (n: number): boolean { return n !== 0 && isEven(n - 1); }`,
      "data.json": '{ "n": 9 }',
    });
    assert.deepEqual(lines.slice(0, 6), ["odd", "even", "app", "true,false,4,6,0,9", "2 true", "1"]);
  });

  test("a package that top-level code has called or changed is refused, however a goroutine gets it", async () => {
    const lines = await linesOf({
      "app.js": `import { go } from "gosched";
        import path from "node:path";
        import adder, { twice } from "modern";
        import increment from "classic";
        const attempt = async (...call) => console.log(await (async () => go(...call))().catch((error) => error.message));
        const table = { twice };
        await attempt(() => adder.add(1));
        adder.base = 20;
        path.join("a");
        void increment(1);
        if (table.absent) increment.negate(1);
        await attempt(() => adder.add(1));
        await attempt(twice, 1);
        await attempt(() => table.twice(1));
        await attempt(() => increment(path.join("a").length));
        await import("./other.cjs");
        await attempt(increment, 1);`,
      "other.cjs": 'const classic = require("classic"); const { negate } = classic;\nnegate(1);',
    });
    assert.deepEqual([lines.length, lines[0], lines[4]], [6, "11", "2"]);
    for (const line of lines.slice(1, 4))
      assert.match(line, /statement at app\.js:8 .*"modern".*"use per-thread".*preload.*`void/);
    assert.match(lines[5], /statement at other\.cjs:2 .*"classic"/);
  });

  test("an assignment is refused under a goroutine that imports the variable", async () => {
    const lines = await linesOf({
      "app.js": `import { chan, go } from "gosched";
        import * as all from "./barrel.js";
        import { halt, stopped } from "./barrel.js";
        for (const read of [() => stopped, () => all.stopped]) {
          const gate = chan();
          const reader = go(async () => (await gate.recv()) ?? read());
          try { halt(); } catch (error) { console.log(error.code, stopped); }
          await gate.send();
          await reader;
        }
        halt();
        console.log(await go(() => stopped));`,
      "barrel.js": 'export { stop as stopped, halt } from "./flag.js";',
      "flag.js": "export let stop = false; export function halt() { stop = true; }",
    });
    assert.deepEqual(lines, ["ERR_GO_CAPTURE false", "ERR_GO_CAPTURE false", "true"]);
  });

  test("code that tsc or esbuild has lowered", async () => {
    const lines = await linesOf({
      "app.cjs": `"use strict";
        var __name = (target, value) => Object.defineProperty(target, "name", { value, configurable: true });
        var __importDefault = (mod) => mod && mod.__esModule ? mod : { default: mod };
        var __importStar = (mod) => {
          var result = {};
          for (const key in mod) Object.defineProperty(result, key, { enumerable: true, get: () => mod[key] });
          return Object.defineProperty(result, "default", { enumerable: true, value: mod });
        };
        var lib = require("gosched");
        var classic_1 = __importDefault(require("classic"));
        var path = __importStar(require("node:path"));
        var own_1 = require("./own.cjs");
        var Kind;
        (function (Kind) { Kind[Kind["A"] = 0] = "A"; })(Kind || (Kind = {}));
        function work() {
          var inner = __name(() => Kind[Kind.A], "inner");
          return [inner(), (0, classic_1.default)(1), (0, own_1.three)(), path.basename("a/b"), own_1.three()].join();
        }
        __name(work, "work");
        (0, lib.go)(work).then(console.log);`,
      "own.cjs": `Object.defineProperty(exports, "__esModule", { value: true });
        function three() { return 3; }
        Object.defineProperty(exports, "three", { enumerable: true, get: () => three });`,
    });
    assert.deepEqual(lines, ["A,2,3,b,3"]);
  });
});

test("a logical assignment to a snapshot is an error only if it stores", limit, async () => {
  const cache = { set: 1, unset: undefined };
  assert.equal(await go(() => (cache.set ??= 2)), 1);
  await assert.rejects(
    go(() => (cache.unset ??= 2)),
    { code: "ERR_GO_CAPTURE" },
  );
});

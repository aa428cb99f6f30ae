import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { chan, go, sendable } from "../dist/index.js";
import { runProject } from "./support/process.js";

const limit = { timeout: 15_000 };
const echo = (value) => go((copy) => copy, value);

function packageOf(name, source) {
  return {
    [`node_modules/${name}/package.json`]: '{ "type": "module", "exports": "./index.js" }',
    [`node_modules/${name}/index.js`]: source,
  };
}

const money = packageOf(
  "money",
  `export class Money {
    #cents;
    constructor(cents) { this.#cents = cents; }
    get cents() { return this.#cents; }
    add(cents) { this.#cents += cents; return this; }
  }`,
);

async function outputOf(program, packages = {}) {
  const { stdout, stderr } = await runProject({
    "app.js": `import { chan, go, sendable } from "gosched";\nimport { Money } from "money";\n${program}`,
    ...money,
    ...packages,
  });
  assert.equal(stderr, "");
  return stdout.trim();
}

const REGISTER = "sendable(Money, { encode: (value) => value.cents, decode: (cents) => new Money(cents) });";

describe("a package's class", limit, () => {
  test("is refused without a codec, with the fix", async () => {
    const output = await outputOf(
      "try { go((x) => x, { price: new Money(1) }); } catch (e) { console.log(e.message); }",
    );
    assert.match(output, /its \.price is an instance of Money.*sendable\(\)/);
  });

  test("crosses in every direction with a codec that main registered", async () => {
    const output = await outputOf(`${REGISTER}
      const FEE = new Money(5);
      const prices = chan();
      const makers = [1, 2, 3].map((n) => go(async () => await prices.send({ price: new Money(n) })));
      const total = await go(async (start) => {
        for (let left = 3; left > 0; left--) start.add((await prices.recv()).price.cents);
        return [start.add(FEE.cents), start];
      }, new Money(100));
      await Promise.all(makers);
      console.log(total[0] instanceof Money, total[0].cents, total[0] === total[1]);`);
    assert.equal(output, "true 111 true");
  });

  test("has a codec that can read module-level data declared after it", async () => {
    const output = await outputOf(`
      sendable(Money, { encode: (value) => value.cents * settings.scale, decode: (n) => new Money(n) });
      const settings = { scale: 2 };
      const make = () => new Money(1);
      const first = await go(make);
      settings.scale = 3;
      console.log(first.cents, (await go(make)).cents);`);
    assert.equal(output, "2 3");
  });

  test("is published again after main has changed it", async () => {
    const output = await outputOf(`${REGISTER}
      const balance = new Money(1);
      const read = () => balance.cents;
      const first = await go(read);
      balance.add(1);
      console.log(first, await go(read));`);
    assert.equal(output, "1 2");
  });

  test("is not loaded by threads that never meet it", async () => {
    const noisy = packageOf("noisy", 'console.log("loaded"); export class Noisy {}');
    const output = await outputOf(
      `import { Noisy } from "noisy";
      ${REGISTER}
      sendable(Noisy, { encode: () => 0, decode: () => new Noisy() });
      console.log((await go(() => [new Date(), new Money(4)]))[1].cents);`,
      noisy,
    );
    assert.equal(output, "loaded\n4");
  });
});

class Box extends WeakRef {
  constructor(content) {
    super(content);
    this.content = content;
  }
}
sendable(Box, { encode: (box) => box.content, decode: (content) => new Box(content) });

describe("a codec", limit, () => {
  test("gets the whole of what it gave, with handles and other coded instances", async () => {
    const channel = chan();
    const { content } = await echo(new Box({ channel, inner: [new Box(new Map([[1, { deep: [2] }]]))] }));
    assert.equal(content.channel, channel);
    assert.deepEqual(content.inner[0].deref(), new Map([[1, { deep: [2] }]]));
  });

  test("serves subclasses, and can be registered in a goroutine", async () => {
    class Crate extends Box {}
    assert.equal((await echo(new Crate([]))).constructor, Box);
    const headers = await go(() => {
      sendable(Intl.Locale, { encode: (locale) => locale.toString(), decode: (tag) => new Intl.Locale(tag) });
      return new Intl.Locale("de-CH");
    });
    assert.equal(headers.region, "CH");
  });

  test("fails the sender if it throws, or gives what cannot cross", () => {
    assert.throws(() => echo(new Box({ state: new WeakSet() })), {
      code: "ERR_GO_UNSENDABLE",
      message: /what the codec for Box gave .* its \.state is an instance of WeakSet/,
    });
    assert.throws(
      () => echo(Object.defineProperty(new Box({}), "content", { get: () => assert.fail("mine") })),
      /mine/,
    );
  });

  test("refuses a cycle and a chain past the limit, and works afterwards", async () => {
    const loop = new Box({});
    loop.content.self = loop;
    assert.throws(() => echo(loop), { code: "ERR_GO_UNSENDABLE", message: /Box that holds itself/ });
    const chain = (length) => Array.from({ length }).reduce((inner) => new Box(inner), {});
    assert.throws(() => echo(chain(50_000)), { code: "ERR_GO_LIMIT", message: /inside more than 200/ });
    assert.ok((await echo(chain(200))).content instanceof Box);
  });

  test("bad arguments", () => {
    const codec = { encode: String, decode: String };
    for (const args of [[], [() => {}, codec], [Object, codec], [Box], [Box, { encode: String }]])
      assert.throws(() => sendable(...args), { code: "ERR_GO_ARGUMENT" });
  });
});

test("a reason that its codec cannot rebuild still cancels, and still aborts", limit, async () => {
  const { stdout, stderr, code } = await runProject({
    "main.js": `import { chan, go, select, sendable, sleep } from "gosched";
      class Reason {}
      sendable(Reason, { encode: () => 1, decode() { throw new Error("decode failed"); } });
      const began = chan();
      const task = go(async () => { try { await began.send(); await sleep(1e7); } catch (error) { console.log(error.name); } });
      await began.recv();
      task.cancel(new Reason());
      await task.catch(() => {});
      const controller = new AbortController();
      const watcher = go(async (signal) => (await select({ signal })).value.name, controller.signal);
      controller.abort(new Reason());
      console.log(await watcher);`,
  });
  assert.deepEqual([stdout, stderr, code], ["AbortError\nAbortError\n", "", 0]);
});

test("an error's field is left out if its codec or its getter fails", limit, async () => {
  class Box {}
  sendable(Box, { encode: () => Promise.resolve(), decode: () => new Box() });
  const failing = {
    get value() {
      throw new Error("getter");
    },
  };
  const copy = await echo(
    Object.assign(new Error("real"), { box: new Box(), failing, deep: [{ failing }], kept: [1] }),
  );
  assert.deepEqual([copy.message, { ...copy }], ["real", { kept: [1] }]);
});

/** Classes with `#private` members, across threads. */
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { chan, go } from "../dist/index.js";

const options = { timeout: 20_000 };

class Account {
  static opened = 0;
  #balance = Account.opened++ * 0;
  #history = [];
  owner;
  constructor({ owner = assert.fail("no owner") }, [first] = [0]) {
    this.owner = owner;
    this.deposit(first);
  }
  static isAccount(value) {
    return #balance in value;
  }
  get balance() {
    return this.#balance;
  }
  get history() {
    return this.#history;
  }
  #record(amount) {
    this.#history.push(amount);
  }
  deposit(amount) {
    this.#balance += amount;
    this.#record(amount);
    return this;
  }
  doubled() {
    return go(() => this.#balance * 2);
  }
  depositElsewhere() {
    return go(() => this.#record(1));
  }
}

class Named extends Account {
  kind = "named";
}

class Savings extends Named {
  #balance = "shadows the other";
  #rate;
  constructor(owner, rate) {
    super({ owner }, [100]);
    this.#rate = rate;
  }
  get balance() {
    return [super.balance * this.#rate, this.#balance];
  }
}

class Failure extends RangeError {
  #status;
  constructor(status) {
    super(`status ${status}`, { cause: "why" });
    this.#status = status;
  }
  get status() {
    return this.#status;
  }
}

class Ids {
  value = Ids.last();
  static #prefix = "id";
  static #used = [1];
  static #format(n) {
    return `${Ids.#prefix}-${n}`;
  }
  static last() {
    return Ids.#format(Ids.#used.at(-1));
  }
  static next() {
    return Ids.#used.push(Ids.#used.length + 1);
  }
  static rename(prefix) {
    Ids.#prefix = prefix;
  }
  static formatElsewhere(n) {
    return go(Ids.#format, n);
  }
}

const published = new Account({ owner: "module" }, [5]);

function refused(code, pattern) {
  return (error) => error.code === code && pattern.test(error.message);
}

describe("an instance with #private members", options, () => {
  test("goes to a goroutine and back, and no constructor or initialiser runs again", async () => {
    const account = new Account({ owner: "Ada" }, [10]);
    const opened = Account.opened;
    const copy = await go((mine) => mine.deposit(5), account);
    assert.ok(copy instanceof Account && Account.isAccount(copy));
    assert.deepEqual([copy.owner, copy.balance, copy.history], ["Ada", 15, [10, 5]]);
    assert.deepEqual([account.balance, Account.opened], [10, opened]);
    assert.equal(copy.deposit(1).balance, 16);
  });

  test("keeps the members of every class that it descends from", async () => {
    const [balance, copy] = await go((mine) => [mine.balance, mine], new Savings("Bo", 2));
    assert.deepEqual(balance, [200, "shadows the other"]);
    assert.deepEqual(copy.balance, balance);
    assert.ok(copy instanceof Savings && Account.isAccount(copy));
    assert.deepEqual(Object.entries(copy), Object.entries(new Savings("Bo", 2)));
    assert.equal(Object.getPrototypeOf(Savings), Named);
  });

  test("may extend a class whose constructor takes its arguments apart", async () => {
    class Limited extends Account {
      #limit;
      constructor(limit) {
        super({ owner: "Flo" }, [limit]);
        this.#limit = limit;
      }
      get room() {
        return this.#limit - this.balance;
      }
    }
    assert.equal(await go((mine) => mine.deposit(-2).room, new Limited(9)), 2);
  });

  test("keeps its public fields in order, and gains none", async () => {
    class Base {
      constructor() {
        this.first = 1;
      }
    }
    class Derived extends Base {
      #hidden = 2;
      second = this.#hidden;
      gone = 3;
    }
    const original = new Derived();
    delete original.gone;
    assert.deepEqual(await go((mine) => Object.keys(mine), original), ["first", "second"]);
  });

  test("keeps cycles and aliases, also through its own arrow functions", async () => {
    const Node = class {
      #next = this;
      #count = 0;
      read = () => this.#count;
      step() {
        this.#count++;
        return this.#next;
      }
    };
    const check = (read, node) => [node.step() === node, node.read(), read === node.read];
    const node = new Node();
    assert.deepEqual(await go((mine) => check(mine.read, mine), node), [true, 1, true]);
  });

  test("can be an error", async () => {
    const error = await go(() => {
      throw new Failure(503);
    }).catch((thrown) => thrown);
    assert.ok(error instanceof Failure);
    assert.deepEqual([error.status, error.message, error.cause], [503, "status 503", "why"]);
  });

  test("travels on channels between goroutines", async () => {
    const accounts = chan();
    const sum = go(async () => (await accounts.recv()).balance[0] + (await accounts.recv()).balance[0]);
    for (const rate of [1, 2]) await go((savings) => accounts.send(savings), new Savings("Cy", rate));
    assert.equal(await sum, 300);
  });

  test("lets its methods start goroutines that use them", async () => {
    assert.equal(await new Account({ owner: "Di" }, [21]).doubled(), 42);
  });

  test("is read-only as a snapshot", async () => {
    const account = new Account({ owner: "Ed" });
    const isWrite = refused("ERR_GO_CAPTURE", /tried to change/);
    for (const start of [() => go(() => account.deposit(1)), () => go(() => published.deposit(1))])
      await assert.rejects(start, isWrite);
    await assert.rejects(account.depositElsewhere(), isWrite);
  });

  test("is published again after main has changed a private field", async () => {
    class Cell {
      #value = 1;
      get = () => this.#value;
      set(value) {
        this.#value = value;
      }
    }
    published.cell = new Cell();
    assert.deepEqual(await go(() => [published.balance, published.cell.get()]), [5, 1]);
    published.cell.set(2);
    assert.equal(await go(() => published.cell.get()), 2);
  });

  test("is refused with the field that cannot cross", async () => {
    class Holder {
      #pending = new WeakMap();
      has() {
        return this.#pending.has(this);
      }
    }
    await assert.rejects(
      async () => go((mine) => mine.has(), new Holder()),
      refused("ERR_GO_UNSENDABLE", /\.#pending/),
    );
  });

  test("is refused if it was never constructed", async () => {
    const hollow = Object.create(Account.prototype);
    await assert.rejects(async () => go((mine) => mine, hollow), refused("ERR_GO_UNSENDABLE", /lacks its #private/));
  });
});

describe("a static #private field", options, () => {
  test("is module-level data: published, published again, and read-only", async () => {
    assert.equal(await go(() => Ids.last()), "id-1");
    Ids.next();
    Ids.rename("key");
    assert.deepEqual([await go(() => Ids.last()), await Ids.formatElsewhere(7)], ["key-2", "key-7"]);
    await assert.rejects(
      go(() => Ids.next()),
      refused("ERR_GO_CAPTURE", /tried to change .*Ids\.#used/),
    );
    await assert.rejects(
      go(() => Ids.rename("")),
      refused("ERR_GO_CAPTURE", /tried to change Ids/),
    );
  });

  test("keeps a local class from crossing", async () => {
    class Local {
      static #n = 1;
      n() {
        return Local.#n;
      }
    }
    await assert.rejects(async () => go(() => new Local().n()), refused("ERR_GO_CAPTURE", /static #private field/));
  });
});

test("a snapshot cannot be changed through `super`", options, async () => {
  class Registry extends Map {
    add(key) {
      return super.set(key, 1).size;
    }
    label(text) {
      super.text = text;
    }
  }
  const registry = new Registry();
  const writes = [() => registry.add(1), () => [1].map(registry.add, registry), () => registry.label("a")];
  const natively = () => Reflect.apply(registry.add, registry, [1]);
  for (const write of [...writes, natively])
    await assert.rejects(go(write), refused("ERR_GO_CAPTURE", /tried to change/));
  assert.equal(await go((mine) => mine.add(1), registry), 1);
});

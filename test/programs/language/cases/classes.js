import { attempt, later, log } from "../trace.js";

class Shape {
  static count = 2;
  sides = log("field");
  constructor(name) {
    this.name = log([name, new.target.name]);
  }
  describe() {
    return log(this.name);
  }
  static make(name) {
    return new this(log(name));
  }
}

class Square extends Shape {
  #side = log(2);
  read = () => log(this.#side);
  constructor(name) {
    const early = () => log(this.name);
    attempt(early);
    super(name);
    early();
  }
  get area() {
    return this.#times(this.#side);
  }
  #times(n) {
    let total = 0;
    for (let i = 0; i < n; i++) total += log(n);
    return total;
  }
  async describe() {
    return [super.describe(), await later(this.area), #side in this];
  }
}

function Legacy(value) {
  this.value = log(value);
}
Legacy.prototype.twice = function () {
  return log(this.value) * 2;
};

export async function moduleLevel() {
  const square = Square.make("square");
  return [await square.describe(), square.read(), square instanceof Shape, Shape.count, new Legacy(2).twice()];
}

export function local() {
  let made = 0;
  class Local extends (log("extends"), Shape) {
    static first = log(++made);
    static Inner = class {};
    static {
      var own = helper();
      function helper() {
        return log(Local.first);
      }
      log([own, this.name]);
    }
    static {}
    [log("computed")]() {}
    next() {
      return log(++made);
    }
  }
  return [new Local("local").next(), made, Local.Inner, Object.getOwnPropertyNames(Local.prototype)];
}

export function ownNameBeforeItIsReady() {
  const mixin = (find) =>
    class {
      static find = find;
    };
  class Node extends mixin(() => log(Node.name)) {}
  return Node.find();
}

export function methodReplacedByComputedKey() {
  const key = "run";
  class Twice {
    run() {
      return log("first");
    }
    [key]() {
      return log("second");
    }
  }
  return new Twice().run();
}

export function outerValuesInClassHead() {
  function build() {
    return class {
      static [this.key] = log(1);
      static [arguments[0]] = log(2);
    };
  }
  return Object.keys(build.call({ key: "a" }, "b"));
}

export function superInClassHead() {
  const object = {
    __proto__: { key: "inherited" },
    build() {
      return class {
        // biome-ignore syntax/correctness/noSuperWithoutExtends: this is the method's `super`
        static [super.key] = log(1);
      };
    },
  };
  return Object.keys(object.build());
}

export async function awaitInClassHead() {
  class Late extends (await Shape) {}
  return new Late("late").describe();
}

let receiverOf = function () {
  return log(typeof this);
};

export async function receivers() {
  const object = {
    value: 1,
    async method() {
      await later(this.value);
      return [1].map(() => log(this.value));
    },
    plain() {
      return log(typeof this);
    },
  };
  let boxed;
  boxed = object.plain;
  log([receiverOf(), (() => boxed())(), boxed?.(), boxed``, (0, object.plain)(), object["plain"]()]);
  log([object.plain.call(1), object.plain.apply("a"), object.plain.bind(null)()]);
  return object.method();
}

export function accessorsAndSuperInObjects() {
  const base = { greet: () => log("base") };
  const object = {
    __proto__: base,
    stored: 0,
    get value() {
      return log(this.stored);
    },
    set value(value) {
      for (let i = 0; i < value; i++) this.stored++;
    },
    greet() {
      return (() => super.greet())();
    },
  };
  object.value += log(2);
  return [object.value, object.greet()];
}

export function functionsThatImitateOthers() {
  const original = () => log("original");
  const copy = Object.assign(() => "copy", original);
  const proxy = new Proxy(original, { apply: () => "proxy" });
  return [copy(), proxy(), Object.setPrototypeOf(() => "heir", original)()];
}

import { attempt, log } from "../trace.js";

export function keysAreConvertedInOrder() {
  const k = {
    toString() {
      return log("k");
    },
  };
  const o = { k: 1 };
  o[k] += log(1);
  o[k]++;
  o[k] ??= log(2);
  attempt(() => {
    null[log("a")] = log("b");
  });
  attempt(() => {
    const n = null;
    n[log("a")] += log("b");
  });
  return o;
}

export function unusualComputedKeys() {
  const s = Symbol("s");
  const k = {
    [Symbol.toPrimitive]() {
      log("p");
      return s;
    },
  };
  const f = Object.assign(() => {}, {
    toString() {
      return log("fk");
    },
  });
  return Reflect.ownKeys({ [k]: log(1), [f]: log(2), z: log(3) }).length;
}

export function prototypeInALiteral() {
  const o = { __proto__: log({ a: 1 }), b: log(2) };
  return [o.a, Object.keys(o)];
}

export function holes() {
  return Object.keys([log(1), , log(2), ,]);
}

export function newSpread() {
  class A {
    constructor(...a) {
      log(a);
    }
  }
  return new (log(A))(...log([1, 2]), log(3));
}

export function deadZonesInEachPosition() {
  attempt(() => {
    x = log(1);
    let x;
  });
  attempt(() => {
    for (const y of [log(y)]);
  });
  attempt(() => {
    typeof z;
    let z = log(1);
  });
  attempt(() => {
    class K extends log(K) {}
  });
}

export function deadZoneOfEachIteration() {
  for (let i = 0; i < 2; i++) {
    let v;
    log(v);
    v = i;
  }
  for (let i = 0; i < 2; i++) {
    attempt(() => log(w));
    let w = i;
  }
}

export function compoundAssignmentToAConstant() {
  const c = 1;
  attempt(() => {
    c = log(2);
  });
  try {
    c += log(3);
  } catch (e) {
    log(e);
  }
  try {
    c ||= log(4);
    c &&= log(5);
  } catch (e) {
    log(e);
  }
}

export function inferredNames() {
  let a, b;
  a = log(0) || (() => {});
  b ??= () => log(1);
  const { c = () => log(1) } = {};
  const o = { [log("k")]: function () {}, d: log(1), e: () => log(2), [log("c")]: class {} };
  let p;
  [p = class {}] = log([]);
  return [a.name, b.name, c.name, o.k.name, o.e.name, o.c.name, p.name];
}

export function templateObjects() {
  const id = (s) => s;
  const g = () => {
    log(1);
    return id`a`;
  };
  const r = [];
  for (let i = 0; i < 3; i++) {
    r.push(id`b`);
    log(i);
  }
  return [g() === g(), r[0] === r[1], r[1] === r[2]];
}

export function regularExpressionLiterals() {
  const r = [];
  for (let i = 0; i < 2; i++) {
    const re = /a/g;
    re.test("aa");
    r.push(log(re.lastIndex));
  }
  return r;
}

export function unaryUpdate() {
  let s = "1",
    b = 1n;
  const o = { s: "5" };
  return [s++ + log(s), -log(b), b++, o[log("s")]--, (-log(2)) ** log(2), o.s];
}

export function deleteChain() {
  const o = { a: { b: 1 } };
  return [delete log(o)?.a.b, delete log(null)?.a[log("x")], delete (log(1), o.a), o];
}

export function thisInCalls() {
  const o = {
    m() {
      return log(this === o);
    },
  };
  o.m(log(1));
  (0, o.m)(log(1));
  (o?.m)(log(1));
  log(o).m?.();
  (log(1) && o.m)();
  o.m.call(log(o));
}

export function keysThatChange() {
  const o = { a: 1, b: 2, c: 3 };
  for (const k in o) {
    log(k);
    delete o.b;
    o.d = 1;
  }
}

export async function thenables() {
  const t = {
    get then() {
      log("get");
      return (r) => r(log(1));
    },
  };
  log(await t);
  const f = async () => {
    log(0);
    return t;
  };
  log(await f());
}

export async function callsInCasesAndPatterns() {
  switch (log(1)) {
    default:
      log("d");
    case log(2):
      log("two");
      break;
    case log(3):
  }
  const { a = log(1), [log("b")]: b, ...r } = log({ b: 2, c: 3 });
  return [a, b, r];
}

export function catchParam() {
  try {
    throw log(1);
  } catch (e) {
    var e = log(2);
    log(e);
  }
  return e;
}

export function valueOfAnAssignment() {
  const o = {
    get x() {
      return log(1);
    },
    set x(v) {
      log(v);
    },
    y: log(2),
  };
  return (o.x = log(5)) + o.x;
}

export function privateFieldsAsOperands() {
  class A {
    #f = function () {
      return log(this instanceof A);
    };
    #g = () => 1;
    static #s() {
      return 1;
    }
    run() {
      for (;;)
        return [
          this.#f((this.#f = null)),
          this.#g.name,
          A.#s.name,
          new this.#k().constructor.name,
          typeof this.#g,
          this.#n ** log(2),
          -this.#n,
          this.#n++,
          `${this.#n}`,
        ];
    }
    #k = class Z {};
    #n = 3;
  }
  return new A().run();
}

export function privateGenerators() {
  class A {
    *#g() {
      yield log(1);
    }
    run() {
      for (const v of this.#g()) log(v);
      return [...this.#g()];
    }
    static {
      log(#g in new A());
    }
  }
  return new A().run();
}

export function staticSuper() {
  class A {
    static v = 1;
    static m() {
      return this.name;
    }
  }
  class B extends A {
    static w = (() => log(super.v))();
    static {
      log((() => super.m(log(0)))());
    }
    constructor() {
      const f = () => super.toString();
      attempt(f);
      super();
      log(f());
    }
  }
  new B();
}

export function jumpsThroughTwoCleanups() {
  a: {
    try {
      try {
        break a;
      } finally {
        log(1);
      }
    } finally {
      log(2);
    }
  }
  b: for (;;) {
    c: for (;;) {
      try {
        continue c;
      } finally {
        break b;
      }
    }
  }
}

export function spreadBeforeAChange() {
  const a = [1];
  return Math.max(...a, (a.push(9), log(0))) + [...a, log(a.pop())].length;
}

export function argumentsInADefault() {
  function f(a, b = arguments.length, ...c) {
    log(b);
    arguments[0] = 5;
    return [a, typeof arguments, { arguments }.arguments.length, f.length];
  }
  return f(1);
}

export function superInAnObject() {
  const o = {
    f() {
      return log(super.toString === Object.prototype.toString);
    },
  };
  return o.f();
}

export function arrayWithItsOwnIterator() {
  const a = [1, 2];
  a[Symbol.iterator] = function* () {
    yield log(7);
  };
  for (const v of a) log(v);
  log(...a);
  const [x] = log(a);
  return x;
}

export function storesThatFail() {
  attempt(() => {
    const s = "a";
    s.x = log(1);
  });
  attempt(() => {
    Object.freeze(log({ a: 1 })).a += log(1);
  });
}

export function proxyStore() {
  const p = new Proxy(
    {},
    {
      set(t, k, v) {
        log([k, v]);
        return true;
      },
    },
  );
  p.a = log(1);
  p[log("b")] = 2;
}

export function newTarget() {
  function F() {
    for (;;) return log(new.target === F) || {};
  }
  F();
  new F();
}

export function argumentsOfBuiltIns() {
  return JSON.stringify(log(1), log(null)) + String(log(2)) + [log(3)].concat(log(4));
}

import { attempt, later, log } from "../trace.js";

export async function sharedVariable() {
  let count = 0;
  const increment = () => log(++count);
  const read = () => () => log(count);
  increment();
  await later(count++);
  return [read()(), increment(), count];
}

export function perIterationVariables() {
  const readers = [];
  for (let i = 0; i < 2; i++) readers.push(() => log(i));
  for (let i = 0; i < 4; i++) readers.push(() => log(i)), i++;
  for (let i = 0, first = () => log(i); i < 2; i++) readers.push(first);
  for (let i = 0; i < 2; readers.push(() => log(i)), i++);
  for (var v = 0; v < 2; v++) readers.push(() => log(v));
  for (let key in { a: 1, b: 2 }) readers.push(() => log((key += "!")));
  for (const item of [1, 2]) {
    let fresh;
    readers.push(() => log(fresh));
    if (item === 1) fresh = "set";
  }
  return readers.map((read) => read());
}

export function shadowing(log2 = log) {
  const x = 1;
  {
    const x = 2;
    const Math = "local";
    log2((() => log([x, Math]))());
  }
  try {
    throw 3;
  } catch (x) {
    log(x);
  }
  return [x, Math.abs(-1)];
}

export function hoisting() {
  log([early(), typeof variable, isEven(4)]);
  var variable = 1;
  function early() {
    return log(variable);
  }
  function isEven(n) {
    return n === 0 || isOdd(n - 1);
  }
  function isOdd(n) {
    return n !== 0 && isEven(n - 1);
  }
  switch (log(1)) {
    case 0:
      function skipped() {
        return log(variable);
      }
    case 1:
      return skipped();
  }
}

export function reassignedDeclaration() {
  function once() {
    once = () => log("again");
    return log("first");
  }
  function countDown(n) {
    return n === 0 ? "original" : countDown(n - 1);
  }
  const original = countDown;
  countDown = () => "replacement";
  return [once(), once(), original(2), [1].map(original), Array.from([1], original)];
}

export function deadZones() {
  attempt(() => {
    log(value);
    let value;
  });
  attempt(() => {
    const read = () => log(typeof value);
    attempt(read);
    attempt(() => (value = log(1)));
    let value = 2;
    return read();
  });
  attempt(() => {
    const { a = a } = log({});
  });
  attempt(() => ((a = a) => log(a))());
  attempt(() => ((a = b, b) => log(a))());
  attempt(() => {
    for (const item of log([item]));
  });
  attempt(() => {
    for (const read of [() => log([read].length)]) read();
  });
  attempt(() => {
    for (const n of [0, 1]) {
      switch (n) {
        case 0:
          let value = log("set");
          break;
        case 1:
          log(value);
      }
    }
  });
}

export function constants() {
  const fixed = 1;
  attempt(() => (fixed = log(2)));
  attempt(() => fixed++);
  attempt(() => (fixed ||= log(3)));
  attempt(function own() {
    own = log(4);
  });
  return fixed;
}

export function parameterScope() {
  function separate(a, read = () => log(a)) {
    var a = log(a + 1);
    return [a, read()];
  }
  function shared(a, write = () => log(a++)) {
    write();
    return a;
  }
  const key = "computed";
  return [separate(1), shared(1), (({ [key]: value }, other = key) => log([value, other]))({ computed: 1 })];
}

export function names() {
  const arrow = () => {};
  let assigned, boxed, logical;
  assigned = function () {};
  logical ??= async () => {};
  (() => (boxed = class {}))();
  const { fallback = () => {} } = {};
  const object = { property: () => {}, method() {}, "a b": function* () {}, 1: class {}, named: function own() {} };
  object.member = () => {};
  log(((value) => (class {}.x = value))(1));
  return [arrow, assigned, boxed, logical, fallback, object, [() => {}, class {}], (0, () => {})];
}

export function computedNames() {
  const key = log("key");
  return { [key]: () => {}, [`${key}2`]() {} };
}

export async function computedKeysConvertOnceAndInOrder() {
  const key = (name) => ({ toString: () => log(name) });
  const parent = { up: () => "up" };
  const table = {
    __proto__: parent,
    [key("first")]: () => 1,
    [key("__proto__")]() {},
    [Symbol("described")]: async function () {},
    [Symbol("")]: () => {},
    [await key("late")]: function own() {},
    [(log("comma"), 1n)]: function* () {},
    between: await log("between"),
    [key("last")]: () => ({ [key("inner")]: () => {} }),
  };
  const inheriting = () => ({
    __proto__: parent,
    [key("up")]() {
      return super.up();
    },
  });
  const names = Reflect.ownKeys(table).map((own) => Object.getOwnPropertyDescriptor(table[own], "name"));
  return [names, table.last().inner.name, "prototype" in table.__proto__, inheriting().up(), inheriting().up.name];
}

export default function () {
  return log(names.name);
}

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

async function depth(n) {
  return n === 0 ? later(0) : 1 + (await depth(n - 1));
}

export async function recursion() {
  const sum = (n) => (n === 0 ? log(0) : n + sum(n - 1));
  const factorial = function own(n) {
    return n === 0 ? 1 : n * (() => own(n - 1))();
  };
  return [fibonacci(10), sum(1000), factorial(5), await depth(1000)];
}

export async function declarationsMadeInPlace() {
  const seen = [];
  let count = 0;
  function note(value) {
    for (let i = 0; i < 2; i++) seen.push(log(value + count++));
  }
  await later(note(1));
  function twice(n) {
    note(n);
    return n > 0 ? twice(n - 1) : late;
  }
  try {
    twice(1);
  } catch (error) {
    log(error.name);
  }
  const late = "ready";
  const made = [];
  for (let i = 0; i < 2; i++) {
    const doubled = 2 * i;
    function read() {
      return log(doubled);
    }
    made.push(read);
  }
  return [twice(0), seen, made.map((read) => read())];
}

export function declarationNamedByAnEarlierOne() {
  function first() {
    return log(second());
  }
  const value = first();
  function second() {
    return log("second");
  }
  return value;
}

export function leafCallsBesideSuspensions() {
  const square = (n) => n * n;
  let replaced = (n) => n;
  replaced = (n) => log(n + 1);
  class Base {
    size() {
      return 4;
    }
  }
  class Half extends Base {
    size() {
      return super.size() / 2;
    }
    logged() {
      return log(square(super.size()));
    }
  }
  const before = [square(log(2)), replaced(square(3)), new Half().size(), new Half().logged()];
  Base.prototype.size = () => log(10);
  return [before, new Half().size(), new Half().logged()];
}

import { attempt, later, log } from "../trace.js";

function noisy(name) {
  return { valueOf: () => log(name).length, toString: () => log(name) };
}

export async function operandIsReadBeforeAwait() {
  let a = 1;
  const change = async () => (a = await later(a * 10));
  log(a + (await change()));
  a += await change();
  return [a, await change(), a];
}

export async function methodIsReadBeforeArguments() {
  let object = {
    name: "old",
    method(value) {
      return [this.name, value];
    },
  };
  log(object.method(await later((object = { name: "new", method: (value) => value }).name)));
  let r = "stale";
  return (r = await object).method(r);
}

export async function sequences() {
  log(await (log(1), later(2)));
  log(await (3, 4));
  return (log(5), await later(6), 7);
}

export function conversionOrder() {
  log(noisy("left") + log(noisy("right")));
  log(`${noisy("first")}${log("second")}${(1, 2)}`);
  log({ [noisy("key")]: log("value"), [Symbol.iterator]: log("symbol") });
  return [-log(0), typeof log(1n), void log(2), (-2) ** log(2), log("a") in log({ a: 1 })];
}

export function spreadReadsAtOnce() {
  const list = [1];
  const object = { a: 1 };
  log([...list, , log(list.push(2)), ...list]);
  log({ ...object, [log("key")]: log(object.a++), object });
  log(Math.max(...list, log(list.push(9)) - 9));
  return new Array(...list, log(list.pop()));
}

export async function assignments() {
  let object = { count: 1 };
  const first = object;
  object.count += log((object = { count: 100 }).count);
  object[log("count")] **= await later(0);
  log(object)[log("count")]++;
  log(delete log(first)[log("none")]);
  return [first, object];
}

export async function logicalOperators() {
  const object = {
    get value() {
      return log(0);
    },
    set value(value) {
      log(["set", value]);
    },
  };
  const { none, zero } = { zero: 0 };
  log([zero ?? log("no"), none ?? (await later("yes")), zero && log("no"), zero || log("yes")]);
  const apply = async () => [(object.value ??= log(1)), (object.value &&= log(2)), (object.value ||= await later(3))];
  log(await apply());
  let text;
  text ??= await later("a");
  text ||= log("b");
  text &&= log("c");
  return text;
}

export function optionalChains() {
  const object = {
    list: [],
    nothing: null,
    self() {
      return this;
    },
  };
  for (const value of [object, undefined, {}]) {
    attempt(() => log(value)?.self().list[log(0)]);
    attempt(() => value?.self?.(log("argument")) === object);
    attempt(() => value?.nothing?.a.b(log("skipped")));
    attempt(() => (value?.self)(log("grouped")) === object);
    attempt(() => value?.list.push(log(1)).toFixed(1));
    attempt(() => log(value)?.self?.().list.push(2));
    attempt(() => delete value?.list[log(0)]);
  }
  return object.list;
}

export function optionalChainsFromGlobals() {
  log(process.missing?.a.b[0]);
  log(process.missing?.a.trim());
  log(globalThis.missing?.a.b());
  return [typeof undeclared, typeof process];
}

export async function awaitInOptionalChain() {
  const object = { double: (value) => value * 2 };
  return [object?.double(await later(1)), object.none?.(await later(2)), (await later(object))?.double(3)];
}

export function destructuring() {
  const {
    a = log("a"),
    [log("b")]: b,
    c: [c, , d = log(c), ...rest] = log([1, 2, undefined, 4]),
    ...others
  } = log({ b: 2, e: 5 });
  let [x, y] = [1, 2];
  [x, y] = [log(y), log(x)];
  ({ x = 0, y: others.y } = { y: x });
  const __proto__ = 1;
  return [a, b, c, d, rest, others, x, y, { __proto__ }];
}

export function redeclaredParameter() {
  const shift = (value) => {
    log("between");
    var { value } = value;
    return value;
  };
  return shift({ value: 1 });
}

export function parameters() {
  function all(a, b = log(a + 1), { c = log(b + 1) } = {}, ...[d, ...rest]) {
    return log([a, b, c, d, rest]);
  }
  all(1);
  all(1, null, { c: 0 }, 4, 5, 6);
  function count(first) {
    first = log(2);
    return [arguments.length, arguments[0], (() => log(arguments[1]))()];
  }
  return [all.length, count(1, "b")];
}

export async function taggedTemplates() {
  const tags = {
    prefix: ">",
    tag(strings, ...values) {
      return [this.prefix, strings.raw, values];
    },
  };
  log(tags.tag`a\n${log(1)}b`);
  return String.raw`\u{${await later(2)}`;
}

export async function valuesInFrames() {
  const [zero, nan, big, nothing, text, symbol] = [-0, NaN, 2n ** 70n, null, "é\ud800𐀀;", Symbol.iterator];
  const fraction = 2 ** 31 + 0.5;
  await later(0);
  return [zero, nan, big, nothing, text, symbol, fraction];
}

export async function aliasedAndCyclicLocals() {
  const a = {};
  const b = a;
  a.self = a;
  await later(0);
  return a === b && b.self === a;
}

import { attempt, fail, later, log } from "../trace.js";

function counting(limit, { failsAt, closing = () => ({}) } = {}) {
  let count = 0;
  return {
    [Symbol.iterator]: () => ({
      next: () => (count === failsAt ? fail("next") : { done: log(count) >= limit, value: count++ }),
      get return() {
        log("return is read");
        return closing;
      },
    }),
  };
}

export function everyKind() {
  for (let i = log(0); log(i) < 2; i = log(i + 1)) log("for");
  let n = 0;
  while (log(n++) < 2) log("while");
  do {
    if (log(n) === 3) continue;
    log("do");
  } while (++n < 5);
  for (const key in { a: 1, __proto__: { inherited: 2 } }) log(key);
  for (const letter of "a😀") log(letter);
  for (const [key, value] of new Map([[1, 2]])) log(key + value);
  for (const byte of Uint8Array.of(7, 8)) log(byte);
  for (;;) if (log(n--) < 4) break;
}

export function longerThanOneStrip() {
  let total = 0;
  for (let i = 0; i < 1000; i++) {
    if (i % 256 === 255) continue;
    if (i === 900) break;
    total += i;
  }
  let j = 0;
  do total ^= j;
  while (++j < 513);
  return total;
}

export function labels() {
  outer: again: for (let i = 0; i < 4; i++) {
    inner: for (const j of [0, 1, 2]) {
      block: {
        if (log(j) === i) break block;
        if (i === 1) continue again;
        if (i === 2) break inner;
        if (i === 3) break outer;
      }
      log("after block");
    }
    log("after inner");
  }
}

export function switches() {
  for (let i = 0; i < 6; i++) {
    switch (log(i)) {
      case log(0):
        log("falls");
      case 1:
        continue;
      default:
        log("default");
      case log(3): {
        if (i === 3) break;
        log("three");
      }
      case 4:
    }
    log("end");
  }
  switch (log(NaN)) {
  }
}

export async function awaitInCase() {
  switch (await later(2)) {
    case await later(1):
      return "one";
    case await later(2):
      return "two";
  }
}

export function collectionsThatChange() {
  const list = [1, , 3];
  for (const item of list) if (log(item) === 1) list.push(4);
  const object = { a: 1, b: 2, c: 3 };
  for (const key in object) {
    delete object[log(key) === "a" ? "b" : "none"];
    object.d = 4;
  }
  for (const key in null) log(key);
  const traps = {
    ownKeys: () => ["virtual"],
    getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
  };
  for (const key in new Proxy({}, traps)) log(key);
  let source = [1, 2];
  for (const item of source) source = log([item]);
}

export function targetsOtherThanDeclarations() {
  const box = {};
  let a;
  for (box[log("key")] of [1, 2]) log(box);
  for ([a, box.b = log("default")] of [[1], [2, 3]]) log([a, box]);
  for (var key in box);
  return key;
}

export function iteratorClosing() {
  for (const item of counting(2)) log(item);
  for (const _ of counting(2)) break;
  outer: for (const _ of counting(1)) for (const _ of counting(3)) continue outer;
  attempt(() => {
    for (const item of counting(2)) return log(item);
  });
  for (const options of [{ failsAt: 1 }, { closing: () => fail("close") }, { closing: () => 1 }, { closing: null }]) {
    attempt(() => {
      for (const item of counting(3, options)) if (item === 1) break;
    });
    attempt(() => {
      for (const item of counting(3, options)) if (item === 1) fail("body");
    });
  }
  attempt(() => {
    for (const [item] of counting(2)) log(item);
  });
}

export function borrowedArrayIterator() {
  for (const item of { [Symbol.iterator]: Array.prototype.values, length: 1.5, 0: "a", 1: "b" }) log(item);
  for (const item of Object.assign([1], { [Symbol.iterator]: () => [2].values() })) log(item);
  for (const item of undefined) log(item);
}

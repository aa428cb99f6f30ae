/** Values for random programs, which log each thing that the language does to them. */
import { fail, log } from "./trace.js";

export function* closing(items) {
  try {
    yield* items;
  } finally {
    log("closed");
  }
}

export async function* closingLater(items) {
  try {
    yield* items;
  } finally {
    log(await "closed later");
  }
}

class Noisy {
  constructor(value) {
    this.value = value;
  }
  [Symbol.toPrimitive](hint) {
    log(hint);
    return this.value;
  }
}

export function noisy(value) {
  return new Noisy(value);
}

class Watched {
  constructor(value) {
    this.value = value;
  }
  get v() {
    return log(["get", this.value])[1];
  }
  set v(value) {
    log(["set", value]);
  }
  get method() {
    log("method");
    return (...args) => log(args)[0];
  }
}

export function watched(value) {
  return new Watched(value);
}

export function tag(strings, ...values) {
  return log(values)[strings.length - 2];
}

export function resource(value) {
  return { [Symbol.dispose]: () => (log(["dispose", value])[1] === 1 ? fail("in dispose") : undefined) };
}

export class Base {
  constructor(v) {
    this.v = log(v);
  }
  get doubled() {
    return 2 * log(this.v);
  }
  twice(value) {
    return log(value) + log(this.v);
  }
}

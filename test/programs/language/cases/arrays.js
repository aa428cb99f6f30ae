import { attempt, fail, later, log } from "../trace.js";

const METHODS = ["forEach", "map", "filter", "some", "every", "find", "findIndex", "findLast", "flatMap"];

export function everyMethod() {
  for (const method of METHODS) {
    for (const list of [[1, , 0, undefined, 2], [, 1], [], Int8Array.of(1, 0)]) {
      attempt(() =>
        list[method](function (value, index, all) {
          return log([value, index, all === list, this])[0];
        }, "receiver"),
      );
    }
  }
}

export function reduce() {
  const add = (total, value, index) => log([total, value, index])[0] + value;
  for (const list of [[1, , 2], [, 1, 2], [1], []]) {
    attempt(() => list.reduce(add));
    attempt(() => list.reduce(add, undefined));
  }
}

export function listChangesMeanwhile() {
  for (const method of METHODS) {
    const list = [1, 2, 3, 4];
    log(
      list[method]((value, index) => {
        list[index] = "replaced";
        if (log(value) === 1) list.push(5);
        else list.length = 3;
        return value !== 1;
      }),
    );
  }
}

export function unusualReceivers() {
  class List extends Array {}
  log(List.of(1).map((value) => log(value)) instanceof List);
  log(Array.prototype.map.call("ab", (value) => log(value)));
  log(Object.keys([1, , 3].map((value) => log(value))));
  log({ map: (callback) => callback(log("own")) }.map((value) => value));
  attempt(() => [1].map(log("not a function")));
  [1, 2].forEach(fail);
}

export function nativeCallers() {
  log([3, 1, 2].sort((a, b) => log(a) - log(b)));
  return "ab".replace(/./g, (letter) => log(letter.toUpperCase()));
}

export async function asyncCallbacks() {
  [1, 2].forEach(async (value) => log(await later(value)));
  log("started");
  return await Promise.all([3, 4].map(async (value) => (await later(value)) * 2));
}

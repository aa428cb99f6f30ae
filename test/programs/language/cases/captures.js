import { readFile } from "node:fs";
import { promisify } from "node:util";
import { attempt, later, log } from "../trace.js";

const read = promisify(readFile);
const here = import.meta.filename;
const table = new Map([["key", 1]]);
const key = "computed";
const fallback = 5;

class Point {
  x = 1;
  get doubled() {
    return 2 * this.x;
  }
}

const point = new Point();
const list = Object.assign([1, 2], { extra: "kept" });
const callback = (() => {
  const offset = 10;
  return (value) => log(value + offset);
})();
const early = () => declaredLater;
const declaredLater = "initialised";

export function prototypesAccessorsAndExtras() {
  return [log(point.doubled), point instanceof Point, log(list).extra];
}

export function typeofUndeclared() {
  return [log(typeof undeclared), (() => log(typeof undeclared))()];
}

export function capturedMap() {
  for (const entry of table) log(entry);
  return table.get(log("key"));
}

export async function promisifiedAtModuleLevel() {
  return (await read(here, "utf8")).slice(0, 6);
}

export function capturedCallback() {
  return [1, 2].map(callback);
}

export function declaredAfterTheClosure() {
  const local = () => log(value);
  attempt(local);
  const value = log(early());
  return local();
}

export function onlyInADefaultOrAKey(value = fallback) {
  const [name, given] = [log("local"), log(6)];
  return [value, ((inner = given) => log(inner))(), (() => ({ [key]: log(1), [name]: 2 }))()];
}

export async function deeplyNestedAwaits() {
  const down = async (depth) => (depth === 0 ? later(0) : 1 + (await down(depth - 1)));
  return await down(500);
}

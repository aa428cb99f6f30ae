import assert from "node:assert/strict";
import { test } from "node:test";
import { loadScenarios } from "./explorer/explore.js";

const litmus = await loadScenarios("support/litmus");
const explore = (name, bound) => litmus.find((scenario) => scenario.name.endsWith(`: ${name}`)).explore(bound);

test("a plain increment can be lost, but only by a preemption", () => {
  assert.deepEqual(explore("increments", 0).seen, ["3"]);
  assert.deepEqual(explore("increments", 1).seen, ["1", "2", "3"]);
  assert.deepEqual(explore("increments in constructors", 1).seen, ["1", "2"]);
});

test("an increment under a lock is never lost", () => {
  assert.deepEqual(explore("locked increments", 4).seen, ["3"]);
});

test("each bound gives just the interleavings that it allows", () => {
  // Three reads among three writes: all 20 ways, and how many preemptions each needs.
  const ways = [];
  const extend = (order) => {
    if (order.length === 6) ways.push(order);
    for (const kind of "rw") if (order.split(kind).length <= 3) extend(order + kind);
  };
  extend("");
  const preemptions = (order) => order.match(/r+|w+/g).length - 2;
  const values = (order) => [...order.matchAll(/r/g)].map(({ index }, reads) => index - reads).join("");
  for (let bound = 0; bound <= 4; bound++) {
    const expected = ways.filter((order) => preemptions(order) <= bound).map(values);
    assert.deepEqual(explore("reads among writes", bound).seen, expected.sort());
  }
});

test("a switch point that the explorer cannot stop at is a failure", () => {
  assert.match(explore("increments in callbacks", 1).failure, /cannot stop.*increment/);
});

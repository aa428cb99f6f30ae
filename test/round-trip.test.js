// Seeded property tests. SEED picks other cases, and STRESS=1 runs a hundred times as many.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { chan, go } from "../dist/index.js";
import { assertSameGraph, cloneable, define, key, primitive } from "./support/arbitrary-values.js";

const scale = process.env.STRESS ? 100 : 1;
const check = (numRuns, ...property) =>
  fc.assert(fc.asyncProperty(...property), { seed: Number(process.env.SEED ?? 1), numRuns: scale * numRuns });

const there = chan();
const back = chan();
const relay = go(async () => {
  for await (const value of there) await back.send(value);
});
after(() => {
  there.close();
  return relay;
});

async function viaChannels(value) {
  await there.send(value);
  return back.recv();
}

const routes = {
  "an argument and a result": (value) => go((copy) => copy, value),
  "a capture": (value) => go(() => value),
  "a message": viaChannels,
};

describe("a value comes back from another thread as its structured clone", { timeout: scale * 60_000 }, () => {
  for (const [name, route] of Object.entries(routes)) {
    test(`as ${name}`, () =>
      check(600, cloneable, async (value) => {
        const expected = structuredClone(value);
        assertSameGraph(await route(value), expected);
      }));
  }

  test("by Node's own comparison, for fast-check's own idea of any value", () => {
    const kinds = ["BigInt", "BoxedValues", "Date", "Map", "Set", "SparseArray", "TypedArray", "UnicodeString"];
    const anything = fc.anything(Object.fromEntries(kinds.map((kind) => [`with${kind}`, true])));
    return check(1000, anything, async (value) => {
      const expected = structuredClone(value);
      // Before Node 24, an invalid Date is unequal even to its clone.
      fc.pre(isDeepStrictEqual(value, expected));
      assert.ok(isDeepStrictEqual(await viaChannels(value), expected));
    });
  });

  test("when its shape is frequent enough to be compiled, and its fields change type", () => {
    const fields = fc.array(fc.oneof({ arbitrary: primitive, weight: 20 }, { arbitrary: cloneable, weight: 1 }), {
      minLength: 40,
    });
    return check(25, fc.uniqueArray(key, { maxLength: 6 }), fields, async (keys, values) => {
      const records = Array.from({ length: 300 }, (_, n) => {
        const record = {};
        for (const [index, name] of keys.entries()) define(record, name, values[(n + 7 * index) % values.length]);
        return record;
      });
      for (const record of records) assertSameGraph(await viaChannels(record), structuredClone(record));
      assertSameGraph(await viaChannels(records), structuredClone(records));
    });
  });
});

/** fast-check generators of what `structuredClone` carries, and a comparison that also sees aliasing and order. */
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";

const VIEWS = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint32Array,
  Float64Array,
  BigInt64Array,
  DataView,
];

const units = fc.oneof(fc.nat(0x7f), fc.nat(0xff), fc.nat(0xffff), fc.integer({ min: 0xd800, max: 0xdfff }));
const text = fc.oneof(
  fc.array(units, { maxLength: 70, size: "max" }).map((codes) => String.fromCharCode(...codes)),
  fc.array(fc.nat(0xff), { maxLength: 70, size: "max" }).map((codes) => String.fromCharCode(...codes)),
  fc.string(),
);
const number = fc.oneof(fc.integer(), fc.double(), fc.constantFrom(-0, 2 ** 31, -(2 ** 31) - 1, Number.NaN));
export const primitive = fc.oneof(number, text, fc.bigInt(), fc.constantFrom(undefined, null, true, false));
export const key = fc.oneof(
  text,
  fc.constantFrom(
    "a",
    "b",
    "",
    "0",
    "7",
    "4294967295",
    "__proto__",
    "constructor",
    "toString",
    '"]; throw 1; //',
    "\u2028",
  ),
);

const buffer = fc.tuple(fc.uint8Array({ minLength: 32, maxLength: 32 }), fc.boolean()).map(([bytes, isResizable]) => {
  const made = new ArrayBuffer(32, isResizable ? { maxByteLength: 64 } : undefined);
  new Uint8Array(made).set(bytes);
  return made;
});

const leaf = fc.oneof(
  primitive,
  primitive.filter((value) => value != null).map(Object),
  fc.date({ noInvalidDate: true }),
  fc
    .tuple(fc.constantFrom("a+", "/", "\n", "(?<é>.)"), fc.constantFrom("", "gi", "uy", "dms"))
    .map((args) => new RegExp(...args)),
  buffer,
  fc
    .tuple(fc.constantFrom(...VIEWS), buffer, fc.constantFrom(0, 8), fc.constantFrom(0, 2, undefined))
    .map(([View, ...args]) => new View(...args)),
  fc.array(fc.integer(), { maxLength: 200, size: "max" }),
  fc.array(number, { maxLength: 200, size: "max" }),
);

/** A description of a container. Its parts may be `{ link }`, which `build` turns into an earlier object. */
const { plan } = fc.letrec((tie) => {
  const parts = (keys) => fc.array(fc.tuple(keys, tie("plan")), { maxLength: 6 });
  const slot = fc.oneof(fc.nat(300), fc.constantFrom("named", "-1", "__proto__"));
  return {
    plan: fc.oneof(
      { maxDepth: 4 },
      fc.record({ leaf }),
      fc.record({ link: fc.nat() }),
      fc.record({ object: parts(key) }),
      fc.record({ list: parts(fc.constant()) }),
      fc.record({ sparse: parts(slot) }),
      fc.record({ map: parts(tie("plan")) }),
      fc.record({ set: parts(fc.constant()) }),
    ),
  };
});

export function define(target, name, value) {
  Object.defineProperty(target, name, { value, enumerable: true, writable: true, configurable: true });
}

const CONTAINERS = {
  object: [() => ({}), define],
  list: [() => [], (list, _, value) => list.push(value)],
  sparse: [() => [], define],
  map: [() => new Map(), (map, name, value, make) => map.set(make(name), value)],
  set: [() => new Set(), (set, _, value) => set.add(value)],
};

function build(root) {
  const earlier = [];
  function make(description) {
    const [[kind, content]] = Object.entries(description);
    if (kind === "link") return earlier[content % earlier.length];
    const made = kind === "leaf" ? content : CONTAINERS[kind][0]();
    earlier.push(made, ArrayBuffer.isView(made) ? made.buffer : made);
    if (kind !== "leaf") for (const [name, part] of content) CONTAINERS[kind][1](made, name, make(part), make);
    return made;
  }
  return make(root);
}

/** With aliases and cycles. */
export const cloneable = plan.map(build);

function partsOf(value) {
  if (value instanceof Map || value instanceof Set) return [...value.entries()].flat();
  if (ArrayBuffer.isView(value)) return [value.byteOffset, value.byteLength, value.buffer];
  if (value instanceof ArrayBuffer) return [value.resizable, value.maxByteLength];
  return Object.entries(value).flat();
}

export function assertSameGraph(actual, expected) {
  const pairs = new Map();
  const matched = new Set();
  const pending = [[actual, expected]];
  for (const [copy, model] of pending) {
    if (Object(model) !== model) assert.equal(copy, model);
    else if (pairs.has(model)) assert.ok(pairs.get(model) === copy, "an alias was lost");
    else {
      assert.ok(!matched.has(copy), "two objects became one");
      pairs.set(model, copy);
      matched.add(copy);
      const [copyParts, modelParts] = [copy, model].map(partsOf);
      assert.equal(copyParts.length, modelParts.length);
      for (const [index, part] of modelParts.entries()) pending.push([copyParts[index], part]);
      assert.equal(Object.getPrototypeOf(copy), Object.getPrototypeOf(model));
      if (modelParts.every((part) => Object(part) !== part) || ArrayBuffer.isView(model))
        assert.ok(isDeepStrictEqual(copy, model));
    }
  }
}

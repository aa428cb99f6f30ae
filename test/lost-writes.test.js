import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { linesOf } from "./support/lines.js";

const LIST = "[3, 1, 2]";
const RECORD = "{ a: 1, inner: { b: 2 } }";
const BYTES = "new Uint8Array(8)";

/** What `data` is, and code that changes it. */
const WRITES = {
  "a computed method": [LIST, 'const name = "push"; data[name](1)'],
  "a computed method of a Map": ["new Map()", 'data["se" + "t"](1, 2)'],
  "a computed method of a Buffer": ['Buffer.from("abcd")', 'data["writeUInt" + 8](1)'],
  "a computed method in an optional chain": [LIST, 'const name = "pop"; ({ data })?.data?.[name]?.()'],
  "a method in a variable": [LIST, "const { sort } = Array.prototype; sort.call(data)"],
  apply: [LIST, "[].push.apply(data, [1])"],
  bind: ["new Set()", "const method = data.add; [1].forEach(method.bind(data))"],
  "Reflect.apply": ["new Date(0)", "const method = data.setTime; Reflect.apply(method, data, [1])"],
  "an uncurried method": [LIST, "Function.prototype.call.bind([].reverse)(data)"],
  "an array method on a record": [RECORD, "Array.prototype.push.call(data, 1)"],
  "a callback with a receiver": ["new Set()", "const { add } = data; [1].forEach(add, data)"],
  "a reducer": [RECORD, "[{ a: 2 }].reduce(Object.assign, data)"],
  "Object.assign in a variable": [RECORD, "const { assign } = Object; assign(data, { a: 2 })"],
  "Object.defineProperty in a module-level variable": [RECORD, 'define(data, "a", { value: 2 })'],
  "Object.assign with a spread": [RECORD, "Object.assign(...[data, { a: 2 }])"],
  "a computed function of Reflect": [RECORD, 'Reflect["s" + "et"](data, "a", 2)'],
  "a view of an ArrayBuffer": ["new ArrayBuffer(8)", "const view = new Uint8Array(data); view[0] = 1"],
  "a view that a loop fills": [
    "new ArrayBuffer(8)",
    "const view = new Uint8Array(data); for (let i = 0; i < 8; i++) view[i] = i",
  ],
  "a view of a typed array's buffer": [BYTES, "new Uint32Array(data.buffer)[0] = 1"],
  "a view of a buffer in a variable": [BYTES, "const { buffer } = data; new Uint32Array(buffer, 0, 1).fill(1)"],
  "a view of a small Buffer's buffer": [
    'Buffer.from("abcd")',
    "new DataView(data.buffer, data.byteOffset).setUint8(0, 1)",
  ],
  "a view of a part of a large buffer": ["new Uint8Array(1e5).subarray(0, 4)", "new Uint8Array(data.buffer)[0] = 1"],
  "a view of a class in a variable": ["new ArrayBuffer(8)", "const View = Int8Array; new View(data)[0] = 1"],
  "a view of the same class": [BYTES, "new data.constructor(data.buffer)[0] = 1"],
  "Buffer.from": ["new ArrayBuffer(8)", "Buffer.from(data)[0] = 1"],
  "an imported Buffer.from": ["new ArrayBuffer(8)", "NodeBuffer.from(data)[0] = 1"],
  "a subarray of a new view": ["new ArrayBuffer(8)", "new Uint8Array(data).subarray(1)[0] = 1"],
  "a borrowed subarray": [BYTES, "Uint8Array.prototype.subarray.call(data, 1)[0] = 1"],
  "Buffer's copy": [BYTES, 'Buffer.from("ab").copy(data)'],
  encodeInto: [BYTES, 'new TextEncoder().encodeInto("ab", data)'],
  "a proxy": [RECORD, "new Proxy(data, { get: (target, key) => target[key] }).a = 2"],
  resize: ["new ArrayBuffer(8, { maxByteLength: 16 })", "data.resize(16)"],
  "a package": [RECORD, "merge(data, { a: 2 })"],
  "a package's namespace": [RECORD, "tools.merge(data, { a: 2 })"],
  "a package, inside a shallow copy": [RECORD, "merge({ ...data }, { inner: { b: 3 } })"],
  "a package, after a timer": [RECORD, "setTimeout(() => {}); merge(data, { a: 2 })"],
  "a package's object": [RECORD, "const filler = new Filler(); filler.complete(data)"],
  "a package's object in perThread": [RECORD, "fillers.get().complete(data)"],
  "a package's closure": [RECORD, "const complete = makeFiller(); complete(data)"],
  "a package, later": [LIST, "return clearLater(data)"],
  "Node's read": [BYTES, 'return (async () => { await using file = await open("app.js"); await file.read(data); })()'],
  "Node's read with a callback": [BYTES, 'read(openSync("app.js"), data, 0, 8, 0, () => {})'],
};

/** Code that only looks as if it did, and its result. */
const READS = {
  "a computed method": [LIST, 'return data["jo" + "in"]("")', "312"],
  "a table of functions": ["{ push: (n) => n + 1 }", 'return data["pu" + "sh"](1)', "2"],
  "a borrowed method": [LIST, "const copy = [].slice.call(data); [].push.apply(copy, data); return copy.length", "6"],
  "a copy of a typed array": [BYTES, "const copy = new Uint8Array(data); copy[0] = 7; return copy[0]", "7"],
  "a copy of a Buffer": ['Buffer.from("a")', "const copy = Buffer.from(data); copy[0]++; return copy.toString()", "b"],
  "functions that are named like Node's": [
    BYTES,
    "const read = (_, b) => b.length, o = { copy: (b) => read(0, b) }; return o.copy(data)",
    "8",
  ],
  "its keys": [RECORD, "return Reflect.ownKeys(data).length + Object.getOwnPropertySymbols(data).length", "2"],
  "a copy by descriptors": [RECORD, "return ++Object.create(null, Object.getOwnPropertyDescriptors(data)).a", "2"],
  "a proxy that makes up what is missing": [
    LIST,
    "const groups = new Proxy({}, { get: (all, key) => (all[key] ??= []) }); groups.size = data.length; return Reflect.ownKeys(groups).length",
    "1",
  ],
  "a proxy whose traps use their handler": [
    LIST,
    "const handler = { n: 0, get() { return this.n++; }, set() { return ++this.n; } }; const proxy = new Proxy({}, handler); proxy.a = proxy.b; return handler.n",
    "2",
  ],
  "a view that is read": ["Uint8Array.of(1, 1).buffer", "return new Uint16Array(data)[0]", "257"],
  "a view of shared memory": ["new SharedArrayBuffer(1)", "return ++new Uint8Array(data)[0] > 0", "true"],
  "a package": [RECORD, "return merge({ inner: {} }, data).inner.b", "2"],
  "a package, given a copy": [RECORD, "return merge(structuredClone(data), { a: 5 }).a", "5"],
};

const PACKAGE = `function merge(target, source) {
    for (const key in source) typeof source[key] === "object" ? merge(target[key], source[key]) : target[key] = source[key];
    return target;
  }
  exports.merge = merge;
  exports.Filler = class { complete(record) { record.filled = true; } };
  exports.makeFiller = () => (record) => { record.filled = true; };
  exports.clearLater = async (list) => { await null; list.length = 0; };`;

const inTwin = (code) => `() => { ${code}; }`;
const natively = (code) => `() => (function* () { ${code}; })().next().value`;

/** Runs each case on a captured and on a module-level `data`, in a twin and under a native frame. */
function outcomesOf(cases, env) {
  const blocks = Object.entries(cases).map(([name, [value, code]], index) => {
    const [first, second] = [`data${index}a`, `data${index}b`];
    const using = (variable) => code.replaceAll(/\bdata\b/g, variable);
    return `const ${first} = ${value}, ${second} = ${value};
      await report(${JSON.stringify(name)}, [
        ...((data) => [${inTwin(code)}, ${natively(code)}])(${value}),
        ${inTwin(using(first))},
        ${natively(using(second))},
      ]);`;
  });
  return linesOf(
    {
      "app.js": `import { Buffer as NodeBuffer } from "node:buffer";
        import { openSync, read } from "node:fs";
        import { open } from "node:fs/promises";
        import { go } from "gosched";
        import { fillers } from "./fillers.js";
        import tools, { clearLater, Filler, makeFiller, merge } from "tools";
        const define = Object.defineProperty;
        async function report(name, functions) {
          const outcomes = new Set();
          const describe = (error) => (error.code === "ERR_GO_CAPTURE" && /\`data/.test(error.message) ? "refused" : error.stack);
          for (const fn of functions) outcomes.add(String(await go(fn).catch(describe)));
          console.log(name + ":", ...outcomes);
        }
        ${blocks.join("\n")}`,
      "fillers.js": `import { perThread } from "gosched";
        import { Filler } from "tools";
        export const fillers = perThread(() => new Filler());`,
      "node_modules/tools/index.js": PACKAGE,
      "node_modules/tools/package.json": "{}",
    },
    env,
  );
}

for (const GOMAXPROCS of ["2", "0"]) {
  describe(`writes to read-only data, with GOMAXPROCS=${GOMAXPROCS}`, { timeout: 30_000, concurrency: 2 }, () => {
    test("each is refused, by the variable's name", async () => {
      const expected = Object.keys(WRITES).map((name) => `${name}: refused`);
      assert.deepEqual(await outcomesOf(WRITES, { GOMAXPROCS }), expected);
    });

    test("what only reads it works", async () => {
      const expected = Object.entries(READS).map(([name, [, , result]]) => `${name}: ${result}`);
      assert.deepEqual(await outcomesOf(READS, { GOMAXPROCS }), expected);
    });
  });
}

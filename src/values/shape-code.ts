/**
 * Code for one shape. V8 learns each function's types by itself, so with a test for numbers at each field, it reads
 * and writes them unboxed, and it builds the record as it does any literal. Keys appear only as string literals.
 */
import { compileFunction } from "node:vm";
import { words } from "../memory/arena.ts";
import { HEADER, NOT_SMALL, newPayload, putNumber, putSmall, type Reader, sizeOfSmall, Wire } from "./wire.ts";

/** @returns A payload, if all of the record's fields are small; or else their values. */
export type Packer = (record: object) => number | unknown[];
/** Reads one primitive for each key. */
export type Maker = (input: Reader) => object;

const scope = { words, sizeOfSmall, newPayload, putNumber, putSmall };

function compile<T>(source: string): T {
  return compileFunction(`const { ${Object.keys(scope)} } = scope; return ${source};`, ["scope"])(scope);
}

function lines<T>(items: T[], line: (item: T, index: number) => string): string {
  return items.map(line).join("\n");
}

/** `address` is that of the shape's lasting copy. */
export function compilePacker(keys: string[], address: number): Packer {
  const start = [Wire.FlatRecord, address];
  const names = keys.map((_, index) => `field${index}`);
  return compile(`function pack(record) {
    ${lines(keys, (key, index) => `const ${names[index]} = record[${JSON.stringify(key)}];`)}
    const size = ${start.length} ${lines(names, (name) => `+ sizeOfSmall(${name})`)};
    if (size > ${NOT_SMALL}) return [${names}];
    const payload = newPayload(size);
    ${lines(start, (word, index) => `words[payload + ${HEADER + index}] = ${word};`)}
    let at = payload + ${HEADER + start.length};
    ${lines(names, (name) => `at = typeof ${name} === "number" ? putNumber(at, ${name}) : putSmall(at, ${name});`)}
    return payload;
  }`);
}

const READ_FIELD = `(kind = input.word()) === ${Wire.Integer} ? input.word()
  : kind === ${Wire.Float} ? input.float() : kind === ${Wire.String} ? input.string() : input.primitive(kind)`;

export function compileMaker(keys: string[]): Maker {
  // In a literal, only a computed `__proto__` is a property.
  const names = keys.map((key) => (key === "__proto__" ? '["__proto__"]' : JSON.stringify(key)));
  return compile(`function make(input) { let kind; return { ${lines(names, (name) => `${name}: ${READ_FIELD},`)} }; }`);
}

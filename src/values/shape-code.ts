/**
 * Code for one shape. V8 learns each function's types by itself, so with a test for numbers at each field, it reads
 * and writes them unboxed, and it builds the record as it does any literal. Keys appear only as string literals.
 */
import { compileFunction } from "node:vm";
import { floats, words } from "../memory/arena.ts";
import { HEADER, NOT_SMALL, newPayload, putSmall, type Reader, sizeOfSmall, Wire } from "./wire.ts";

/** @returns A payload, if all of the record's fields are small; or else their values. */
export type Packer = (record: object) => number | unknown[];
/** Reads one primitive for each key. */
export type Maker = (input: Reader) => object;

const scope = { words, floats, sizeOfSmall, newPayload, putSmall };

function compile<T>(source: string): T {
  return compileFunction(`const { ${Object.keys(scope)} } = scope; return ${source};`, ["scope"])(scope);
}

function lines<T>(items: T[], line: (item: T, index: number) => string): string {
  return items.map(line).join("\n");
}

/** These two do as `sizeOfSmall` and `putSmall`, with the commonest cases in line. */
function sizeOfField(name: string): string {
  return `+ (typeof ${name} === "number" || typeof ${name} === "boolean" ? 4 : sizeOfSmall(${name}))`;
}

function putField(name: string): string {
  return `if (typeof ${name} === "boolean") words[at++] = ${name} ? ${Wire.True} : ${Wire.False};
    else if (typeof ${name} !== "number") at = putSmall(at, ${name});
    else if (Object.is(${name} | 0, ${name})) { words[at] = ${Wire.Integer}; words[at + 1] = ${name}; at += 2; }
    else { words[at] = ${Wire.Float}; floats[(at + 2) >> 1] = ${name}; at = (at + 4) & ~1; }`;
}

/** `address` is that of the shape's lasting copy. */
export function compilePacker(keys: string[], address: number): Packer {
  const start = [Wire.FlatRecord, address];
  const names = keys.map((_, index) => `field${index}`);
  return compile(`function pack(record) {
    ${lines(keys, (key, index) => `const ${names[index]} = record[${JSON.stringify(key)}];`)}
    const size = ${start.length} ${lines(names, sizeOfField)};
    if (size > ${NOT_SMALL}) return [${names}];
    const payload = newPayload(size);
    ${lines(start, (word, index) => `words[payload + ${HEADER + index}] = ${word};`)}
    let at = payload + ${HEADER + start.length};
    ${lines(names, putField)}
    return payload;
  }`);
}

/** As `Reader.primitive` does, likewise. */
function readField(_key: string, index: number): string {
  return `let field${index};
    kind = words[at++];
    if (kind === ${Wire.Integer}) field${index} = words[at++];
    else if (kind === ${Wire.Float}) { field${index} = floats[(at + 1) >> 1]; at = (at + 3) & ~1; }
    else if (kind === ${Wire.True} || kind === ${Wire.False}) field${index} = kind === ${Wire.True};
    else { input.at = at; field${index} = kind === ${Wire.String} ? input.string() : input.primitive(kind); at = input.at; }`;
}

export function compileMaker(keys: string[]): Maker {
  // In a literal, only a computed `__proto__` is a property.
  const names = keys.map((key) => (key === "__proto__" ? '["__proto__"]' : JSON.stringify(key)));
  return compile(`function make(input) {
    let at = input.at, kind;
    ${lines(keys, readField)}
    input.at = at;
    return { ${lines(names, (name, index) => `${name}: field${index},`)} };
  }`);
}

/** V8 compares a key with a literal by its address alone. */
export function compileMatcher(keys: string[]): (others: string[]) => boolean {
  const tests = lines(keys, (key, index) => `&& others[${index}] === ${JSON.stringify(key)}`);
  return compile(`(others) => others.length === ${keys.length} ${tests}`);
}

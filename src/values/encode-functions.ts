/** Writing functions and classes: a reference to their code, and a snapshot of what they capture. */

import type { ReadPaths } from "../abi.ts";
import { GoError } from "../errors.ts";
import { type AnyFunction, type Code, Tag } from "./code.ts";
import type { Encoder } from "./encoder.ts";
import { familyOf } from "./families.ts";
import { alterationOf, baseOf, prototypeOf } from "./inspection.ts";
import { Refusal } from "./refusal.ts";
import { nameOfSymbol } from "./symbols.ts";
import { Wire } from "./wire.ts";

/** A closure is made from its captures, so both sides recurse through a chain of them, on a stack of limited size. */
const MAX_CLOSURE_DEPTH = 500;

function readCaptures(fn: object, code: Code): unknown[] {
  try {
    return Tag.capturesOf(fn);
  } catch (error) {
    throw new Refusal(fn, `${code.label}, which uses a variable that has no value yet (${(error as Error).message})`);
  }
}

function idOf(encoder: Encoder, code: Code): number {
  encoder.publishing?.codes.add(code);
  encoder.linked ??= new Map();
  const id = encoder.linked.get(code) ?? (encoder.publishing ? code.register() : code.link());
  encoder.linked.set(code, id);
  return id;
}

export function writeFunction(encoder: Encoder, fn: AnyFunction): void {
  const code = Tag.codeOf(fn);
  if (code === undefined && /^[gs]et /.test(fn.name)) {
    throw new Refusal(
      fn,
      `an accessor (${fn.name}) that was taken out of its object literal or class`,
      "Declare it in the class that needs it, or define it with Object.defineProperty().",
    );
  }
  if (code === undefined) {
    encoder.exportOrRefuse(
      new Refusal(
        fn,
        `a function (${fn.name || "anonymous"}) that is neither in the project's source nor exported by a package`,
        "If bind() or a package made it, make that call inside a function of your own.",
      ),
    );
    return;
  }
  if (code.isPerThread && code.instance !== fn && encoder.exported(fn)) return;
  if (code.info.problem) throw new Refusal(fn, `${code.label}, which ${code.info.problem}`);
  const alteration = alterationOf(fn);
  if (alteration !== undefined)
    throw new Refusal(
      fn,
      `${code.label}, which ${alteration}`,
      "Write it as one class declaration, or move it to the top level of its module.",
    );
  if (code.instance === fn) {
    encoder.out.word(Wire.Singleton);
    encoder.out.word(idOf(encoder, code));
    return;
  }
  if (++encoder.closureDepth > MAX_CLOSURE_DEPTH) {
    throw new GoError(
      "ERR_GO_LIMIT",
      `Cannot copy ${code.label} to another thread: it is in a chain of more than ${MAX_CLOSURE_DEPTH} closures ` +
        "that each capture the next. Keep the functions in an array, and call them in a loop.",
    );
  }
  const captures = readCaptures(fn, code);
  const { current, inSnapshot } = encoder;
  encoder.inSnapshot = true;
  encoder.begin(Wire.Closure, fn);
  encoder.current = encoder.visited.count - 1;
  encoder.out.word(idOf(encoder, code));
  // Unboxed captures existed before the closure did, so they cannot lead back to it except through contents.
  for (const [index, capture] of code.info.captures.entries())
    if (!capture.boxed) writeCapture(encoder, captures[index], capture.paths);
  if (code.info.isClass) {
    encoder.value(baseOf(fn));
    encoder.out.string(nameOfSymbol(familyOf(fn)));
  }
  if (code.info.isNamedByKey) encoder.out.string(String(fn.name));
  encoder.current = current;
  encoder.inSnapshot = inSnapshot;
  encoder.closureDepth--;
}

function writeCapture(encoder: Encoder, value: unknown, paths: ReadPaths | null): void {
  const isWhole = paths === null || typeof value !== "object" || encoder.publishing !== undefined;
  encoder.value(
    isWhole ? value : encoder.learn().standIns.narrow(value, paths, (part) => encoder.visited.indexOf(part) >= 0),
  );
}

export function writeClosureContents(encoder: Encoder, fn: object): void {
  const code = Tag.codeOf(fn) as Code;
  const captures = readCaptures(fn, code);
  for (const [index, capture] of code.info.captures.entries())
    if (capture.boxed) writeCapture(encoder, captures[index], capture.paths);
  encoder.fields(fn, Object.keys(fn));
  encoder.fields(prototypeOf(fn), Object.keys(prototypeOf(fn)));
}

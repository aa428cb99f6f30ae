/** Writing instances of classes: the project's, errors, and those that have a codec. */

import { GoError } from "../errors.ts";
import { type AnyFunction, linker, Tag } from "./code.ts";
import { registrationAt } from "./codecs.ts";
import type { Encoder } from "./encoder.ts";
import { errorClass, instanceRefusal, isEnumerable, isReadable, ownConstructor } from "./inspection.ts";
import { privateLayoutFor, privateLayoutOf } from "./private-state.ts";
import { Refusal } from "./refusal.ts";
import { BASES, Wire } from "./wire.ts";
import { isZodError, writeZodError } from "./zod-errors.ts";

const MAX_CODEC_DEPTH = 200;
const beingCoded: object[] = [];

interface ProjectClass {
  type: unknown;
  /** An index into BASES, or -1. */
  base: number;
}

/** By prototype: the classes whose instances have been found fit to copy. */
const projectClasses = new WeakMap<object, ProjectClass>();

/** What the codec gives is a payload of its own, which the receiver must have whole before it makes the instance. */
export function writeCoded(encoder: Encoder, instance: object, entry: number): void {
  const [, codec] = registrationAt(entry);
  const name = instance.constructor.name;
  if (beingCoded.includes(instance))
    throw new Refusal(instance, `an instance of ${name} that holds itself`, "Leave the cycle out of its codec.");
  if (beingCoded.length === MAX_CODEC_DEPTH) {
    throw new GoError(
      "ERR_GO_LIMIT",
      `Cannot copy an instance of ${name} to another thread: it is inside more than ${MAX_CODEC_DEPTH} others ` +
        "that have codecs. Have the outermost codec give a flat list.",
    );
  }
  encoder.begin(Wire.Coded, instance);
  encoder.out.word(entry);
  beingCoded.push(instance);
  try {
    encoder.out.child(encoder.encodeApart(codec.encode(instance), `what the codec for ${name} gave`));
  } finally {
    beingCoded.pop();
  }
  if (encoder.publishing) encoder.publishing.isThreadLocal = true;
}

export function isProjectPrototype(prototype: object): boolean {
  return projectClasses.has(prototype);
}

export function writeInstance(encoder: Encoder, value: object): void {
  const prototype = Object.getPrototypeOf(value);
  const known = projectClasses.get(prototype);
  if (known !== undefined) {
    writeProjectInstance(encoder, value, known);
    return;
  }
  const base = BASES.findIndex((type) => value instanceof type);
  const refusal = instanceRefusal(value, (BASES[base] ?? Object).prototype);
  if (refusal !== undefined) {
    encoder.exportOrRefuse(refusal);
    return;
  }
  projectClasses.set(prototype, { type: ownConstructor(prototype), base });
  writeInstance(encoder, value);
}

function writeProjectInstance(encoder: Encoder, value: object, { type, base }: ProjectClass): void {
  encoder.beginRecord(Wire.Instance, value);
  encoder.out.word(base);
  // A refusal of the class gives the path to the instance.
  const { current } = encoder;
  encoder.current = encoder.visited.count - 1;
  encoder.value(type);
  encoder.current = current;
}

export function writeInstanceContents(encoder: Encoder, instance: object): void {
  const layout = privateLayoutFor(instance);
  if (layout !== undefined) encoder.list(layout.read(instance));
  if (instance instanceof Map || instance instanceof Set) encoder.collection(instance);
  encoder.fields(instance, Object.keys(instance));
}

/** The class of `error`, or a reference by which the receiver may find a nearer one than this thread can. */
function classFor(error: Error, omitted: string[]): unknown {
  const type = errorClass(error, omitted);
  const untraced: AnyFunction[] = [];
  for (
    let level = Object.getPrototypeOf(error);
    Object.prototype.isPrototypeOf.call(type.prototype, level);
    level = Object.getPrototypeOf(level)
  ) {
    const candidate = ownConstructor(level);
    if (candidate !== undefined && Tag.codeOf(candidate) === undefined) untraced.push(candidate);
  }
  const ancestor = untraced.length === 0 ? undefined : linker.exportOf(type);
  return ancestor === undefined ? type : linker.referenceToErrorClass(untraced, ancestor);
}

export function writeError(encoder: Encoder, error: Error): void {
  const omitted = encoder.lessons?.omitted.get(error) ?? [];
  if (error instanceof DOMException) {
    encoder.beginWith(Wire.DOMException, error, []);
    encoder.out.string(error.message);
    encoder.out.string(error.name);
  } else if (isZodError(error) && !omitted.includes("issues")) {
    writeZodError(encoder, error, omitted);
  } else {
    encoder.beginWith(Wire.Error, error, []);
    encoder.value(classFor(error, omitted));
  }
}

export function writeErrorFields(encoder: Encoder, error: Error, kind: Wire): void {
  const omitted = encoder.lessons?.omitted.get(error) ?? [];
  const layout = kind === Wire.Error ? privateLayoutOf(errorClass(error, omitted)) : undefined;
  if (layout !== undefined) encoder.list(layout.read(error));
  const keys = Object.getOwnPropertyNames(error).filter((key) => !omitted.includes(key) && isReadable(error, key));
  const visible = keys.filter((key) => isEnumerable(error, key));
  const hidden = keys.filter((key) => !isEnumerable(error, key));
  // The receiver may get an ancestor of the real class.
  const isRenamed =
    kind === Wire.Error && error.name !== Reflect.get(errorClass(error, omitted).prototype, "name", error);
  encoder.fields(error, isRenamed && !Object.hasOwn(error, "name") ? ["name", ...hidden] : hidden);
  encoder.fields(error, visible);
}

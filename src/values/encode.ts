/** Copies a value into a payload. What cannot cross is refused here, in the sender. */

import { types } from "node:util";
import { Headroom } from "../memory/allocator.ts";
import { Encoder, type Lessons } from "./encoder.ts";
import { hasOnly, isError } from "./inspection.ts";
import type { Publishing } from "./publishing.ts";
import { describeRefusal, keyHolding, Refusal, SENT_VALUE, type Subject } from "./refusal.ts";
import { type Shape, shapeOf } from "./shapes.ts";
import type { Moves, Transfers } from "./transfer.ts";
import { HEADER, leaveHeadroom, newPayload, putSmall, SMALL_STRING, sizeOfSmall } from "./wire.ts";

export { prototypeOf } from "./inspection.ts";
export { type Place, type Publishing, useConstantLocator, useExportCheck } from "./publishing.ts";

const { isProxy } = types;

/** A field that cannot cross must not hide the error that carries it, so it is left out. Any other failure stands. */
function learnFrom(thrown: unknown, encoder: Encoder, subject: Subject): void {
  const { standIns, omitted } = encoder.learn();
  const isRefusal = thrown instanceof Refusal;
  const culprit = isRefusal ? thrown.value : encoder.latest;
  const chain = encoder.visited.chainTo(encoder.current, culprit).map((link) => standIns.originalOf(link));
  if (isRefusal && encoder.publishing) encoder.publishing.objects = chain.slice(0, -1) as object[];
  const carrier = chain.findLastIndex((link, index) => index < chain.length - 1 && isError(link as object));
  const error = chain[carrier] as Error;
  const key = carrier < 0 ? undefined : keyHolding(error, chain[carrier + 1]);
  const known = omitted.get(error) ?? [];
  if (key === undefined || known.includes(key)) throw isRefusal ? describeRefusal(subject, chain, thrown) : thrown;
  omitted.set(error, [...known, key]);
}

function attempt(encoder: Encoder, value: unknown, subject: Subject, shape?: Shape, fields?: unknown[]): number {
  encoder.out.start();
  try {
    const payload = encoder.run(value, shape, fields);
    if (payload === 0) encoder.abandon();
    return payload;
  } catch (thrown) {
    encoder.abandon();
    learnFrom(thrown, encoder, subject);
    return 0;
  }
}

/** Taken while it is in use, since a getter can send a message too. One that threw is not put back. */
let spare: Encoder | undefined;

/** Most messages are one short string or one record of small values, which need no walk. */
export function encodeMessage(value: unknown, subject: Subject, moves: Moves): number {
  leaveHeadroom(subject === SENT_VALUE ? Headroom.Traffic : Headroom.Ordinary);
  if (typeof value === "string" && value.length <= SMALL_STRING) {
    const payload = newPayload(sizeOfSmall(value));
    putSmall(payload + HEADER, value);
    return payload;
  }
  const isPlain =
    typeof value === "object" && value !== null && !isProxy(value) && Object.getPrototypeOf(value) === Object.prototype;
  if (!isPlain) return walk(value, subject, moves);
  const keys = Object.keys(value);
  // An empty object may be a constant.
  if (keys.length === 0 || !hasOnly(value, keys)) return walk(value, subject, moves);
  const shape = shapeOf(keys);
  const packed = shape === undefined ? keys : shape.pack(value);
  return typeof packed === "number" ? packed : walk(value, subject, moves, undefined, shape, packed);
}

/** @returns A payload, which the caller owns, and which can be decoded any number of times. */
export function encode(value: unknown, subject: Subject, publishing?: Publishing): number {
  return publishing === undefined ? encodeMessage(value, subject, "never") : walk(value, subject, "never", publishing);
}

/** If `value` has been read already, `fields` are a record's, with its `shape`, or else a dictionary's keys. */
function walk(
  value: unknown,
  subject: Subject,
  moves: Moves,
  publishing?: Publishing,
  shape?: Shape,
  fields?: unknown[],
): number {
  if (publishing !== undefined) leaveHeadroom(Headroom.Ordinary);
  else if (subject !== SENT_VALUE && types.isNativeError(value)) leaveHeadroom(Headroom.Error);
  const encoder = spare ?? new Encoder(encode);
  spare = undefined;
  let payload = 0;
  for (let lessons: Lessons | undefined; payload === 0; encoder.reset()) {
    encoder.publishing = publishing;
    encoder.lessons = lessons;
    encoder.moves = moves;
    payload = attempt(encoder, value, subject, shape, fields);
    lessons = encoder.lessons;
    if (encoder.moves !== moves) (encoder.moves as Transfers).complete();
    if (publishing) publishing.objects = encoder.visited.list();
  }
  spare = encoder;
  return payload;
}

/** ArrayBuffers and their views. */
import { types } from "node:util";
import { Refusal } from "./refusal.ts";
import { copyBytes, type Reader, type Writer } from "./wire.ts";

type ViewClass = (new (
  buffer: ArrayBufferLike,
  offset: number,
  length?: number,
) => ArrayBufferView) & {
  prototype: object;
  BYTES_PER_ELEMENT?: number;
};

const BUFFER = 0;
const VIEW_CLASSES: ViewClass[] = [
  ...[Buffer, DataView, Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array, Reflect.get(globalThis, "Float16Array")],
].filter(Boolean);

export const viewIndexes: Map<object, number> = new Map(VIEW_CLASSES.map((type, index) => [type.prototype, index]));

/** A view takes its whole buffer along, as in `structuredClone`, unless that would add more than this. */
const MAX_UNSEEN_BYTES = 64 * 1024;
const FIXED = -1;
const TO_THE_END = -1;

function canResize(buffer: ArrayBufferLike): boolean {
  return (buffer as ArrayBuffer).resizable ?? (buffer as SharedArrayBuffer).growable;
}

function makeView(type: number, buffer: ArrayBufferLike, offset: number, size: number | undefined): ArrayBufferView {
  if (type === BUFFER) return Buffer.from(buffer, offset, size);
  const View = VIEW_CLASSES[type];
  return new View(buffer, offset, size && size / (View.BYTES_PER_ELEMENT ?? 1));
}

/** `value` is the buffer, or a view of it. Node 20 has no `detached` to ask. */
export function refuseDetached(buffer: ArrayBufferLike, value: object): void {
  if (buffer.byteLength > 0) return;
  try {
    new Uint8Array(buffer);
  } catch {
    throw new Refusal(
      value,
      "backed by a detached ArrayBuffer",
      "Its bytes have been transferred. Copy them first if both sides need them.",
    );
  }
}

export function writeBuffer(out: Writer, buffer: ArrayBuffer): void {
  out.float(buffer.resizable ? buffer.maxByteLength : FIXED);
  out.bytes(new Uint8Array(buffer));
}

function copyOf(bytes: Uint8Array): ArrayBuffer {
  // This one is not filled with zeros first.
  const copy = Buffer.allocUnsafeSlow(bytes.length);
  copyBytes(bytes, copy, 0);
  return copy.buffer;
}

export function readBuffer(input: Reader): ArrayBuffer {
  const maxByteLength = input.float();
  const bytes = input.bytes();
  if (maxByteLength === FIXED) return copyOf(bytes);
  const buffer = new ArrayBuffer(bytes.length, { maxByteLength });
  new Uint8Array(buffer).set(bytes);
  return buffer;
}

/** Only V8's serializer can tell whether a view grows with its buffer. It is kept from copying the bytes. */
function serialized(view: ArrayBufferView): Buffer {
  const serializer = new (process.getBuiltinModule("node:v8").Serializer)();
  Object.assign(serializer, { _getSharedArrayBufferId: () => 0 });
  if (types.isArrayBuffer(view.buffer)) serializer.transferArrayBuffer(0, view.buffer);
  serializer.writeValue(view);
  return serializer.releaseBuffer();
}

function tracksLength(view: ArrayBufferView, type: number): boolean {
  if (type === BUFFER || !canResize(view.buffer)) return false;
  try {
    return !serialized(view).equals(serialized(makeView(type, view.buffer, view.byteOffset, view.byteLength)));
  } catch {
    throw new Refusal(view, "a view beyond the end of a buffer that has shrunk", "Make a new view of the buffer.");
  }
}

/** Its buffer follows. */
export function writeView(out: Writer, view: ArrayBufferView, type: number): void {
  out.word(type);
  out.float(tracksLength(view, type) ? TO_THE_END : view.byteLength);
  out.float(view.byteOffset);
}

export function readView(input: Reader, source: { value(): unknown }): ArrayBufferView {
  const type = input.word();
  const size = input.float();
  const offset = input.float();
  return makeView(type, source.value() as ArrayBufferLike, offset, size === TO_THE_END ? undefined : size);
}

/** Whether to copy only the bytes that the view shows. The rest of a Buffer's are often other people's, in a pool. */
export function isWorthExcerpting(view: ArrayBufferView, type: number, isModuleData: boolean): boolean {
  const { buffer } = view;
  if (canResize(buffer) || !(buffer instanceof ArrayBuffer || types.isArrayBuffer(buffer))) return false;
  const unseen = buffer.byteLength - view.byteLength;
  return type === BUFFER ? unseen > 0 : unseen > MAX_UNSEEN_BYTES && !isModuleData;
}

export function writeExcerpt(out: Writer, view: ArrayBufferView, type: number): void {
  out.word(type);
  out.bytes(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
}

/** A snapshot's buffer is marked too, so it cannot be Node's pool. */
export function readExcerpt(input: Reader, isSnapshot: boolean): ArrayBufferView {
  const type = input.word();
  const bytes = input.bytes();
  if (type !== BUFFER || isSnapshot) return makeView(type, copyOf(bytes), 0, bytes.length);
  const copy = Buffer.allocUnsafe(bytes.length);
  copyBytes(bytes, copy, 0);
  return copy;
}

/** @returns The buffers whose excerpts share bytes with each other, or with the buffer itself if `isSent`. */
export function sharedByExcerpts(excerpts: ArrayBufferView[], isSent: (buffer: object) => boolean): object[] {
  const ends = new Map<object, number>();
  const shared: object[] = [];
  for (const { buffer, byteOffset, byteLength } of excerpts.sort((a, b) => a.byteOffset - b.byteOffset)) {
    if (byteLength === 0) continue;
    if (byteOffset < (ends.get(buffer) ?? 0) || isSent(buffer)) shared.push(buffer);
    ends.set(buffer, byteOffset + byteLength);
  }
  return shared;
}

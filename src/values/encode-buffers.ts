/** Choosing how a buffer or a view crosses: whole, in part, or by moving. */

import { namedKeysOfView } from "./arrays.ts";
import { isWorthExcerpting, refuseDetached, writeBuffer, writeExcerpt, writeView } from "./binary.ts";
import type { Encoder } from "./encoder.ts";
import { ownKeys, symbolKeys } from "./inspection.ts";
import { isMarked, Transfers } from "./transfer.ts";
import { Wire } from "./wire.ts";

export function writeArrayBuffer(encoder: Encoder, buffer: ArrayBuffer): void {
  refuseDetached(buffer, buffer);
  const record = isMarked(buffer) ? move(encoder, buffer) : 0;
  encoder.beginWith(record === 0 ? Wire.ArrayBuffer : Wire.MovedBuffer, buffer, ownKeys(buffer));
  if (record === 0) writeBuffer(encoder.out, buffer);
  else encoder.out.handle(record);
}

function move(encoder: Encoder, buffer: ArrayBuffer): number {
  if (encoder.moves === "now") encoder.moves = new Transfers(false);
  return encoder.moves === "never" ? 0 : encoder.moves.add(buffer);
}

export function writeAnyView(encoder: Encoder, view: ArrayBufferView, type: number): void {
  const { buffer } = view;
  refuseDetached(buffer, view);
  // A view of shared memory is a handle, and must cost little more.
  const keys = buffer instanceof SharedArrayBuffer ? [] : [...namedKeysOfView(view), ...symbolKeys(view)];
  if (isWorthExcerpting(view, type, encoder.publishing !== undefined) && !encoder.lessons?.whole.has(buffer)) {
    encoder.beginWith(Wire.Excerpt, view, keys);
    writeExcerpt(encoder.out, view, type);
    encoder.excerpts ??= [];
    encoder.excerpts.push(view);
  } else {
    encoder.beginWith(Wire.View, view, keys);
    writeView(encoder.out, view, type);
    encoder.value(buffer);
  }
}

/**
 * Many strings at once. Node copies text far quicker than a loop can, so they go in runs: a count, the length of each,
 * and their text as one string.
 */
import { words } from "../memory/arena.ts";
import { MAX_PRESIZED, type Reader, type Writer } from "./wire.ts";

/** Fewer strings than this are quicker one by one. */
const MIN_JOINED = 8;
/** A run is no longer, since a slice that is kept can keep the whole text alive. */
const MAX_JOINED = 512;
const MAX_RUN = 128;
/** V8 copies a slice of up to this length, so remembering it keeps nothing else. */
const MAX_REMEMBERED = 12;
const PLACE_BITS = 15;

export function isWorthJoining(values: unknown[]): values is string[] {
  if (values.length < MIN_JOINED) return false;
  for (let i = 0; i < values.length; i++) if (typeof values[i] !== "string") return false;
  return true;
}

export function writeStrings(out: Writer, strings: string[]): void {
  out.word(strings.length);
  for (let next = 0; next < strings.length; ) next = writeRun(out, strings, next);
}

/** @returns The index of the first string that it left. */
function writeRun(out: Writer, strings: string[], first: number): number {
  const most = Math.min(strings.length - first, MAX_RUN);
  const start = out.reserve(1 + most);
  let text = "";
  let count = 0;
  for (let size = 0; count < most; ) {
    const string = strings[first + count];
    size += string.length;
    if (size > MAX_JOINED && count > 0) break;
    words[start + ++count] = string.length;
    text += string;
  }
  words[start] = count;
  out.at = start + 1 + count;
  out.string(text);
  return first + count;
}

/**
 * The short keys that this thread has received, by a hash of their spelling. Keys recur from message to message, and
 * one that is used again takes no memory and has been hashed by V8 already. A newer one takes an older one's place.
 */
const recentKeys: string[] = [];
/** For each place, three words of Latin-1 padded with zeros, and the length plus one. */
const spellings = new Int32Array(4 << PLACE_BITS);
/** For each length, the bits of those words that it fills. */
const MASKS = Int32Array.from({ length: 4 * (MAX_REMEMBERED + 1) }, (_, index) => {
  const filled = (index >> 2) - 4 * (index & 3);
  return filled >= 4 ? -1 : 2 ** (8 * Math.max(filled, 0)) - 1;
});

/** The 32 bits that start `shift` bits into the word at `at`. */
function bitsAt(at: number, shift: number): number {
  return (words[at] >>> shift) | ((words[at + 1] << 1) << (31 - shift));
}

/** A slice of `text`, whose Latin-1 is at `address`. It is compared with no loop, whose end would be mispredicted. */
function keyIn(text: string, address: number, from: number, length: number): string {
  const at = address + (from >> 2);
  const shift = (from & 3) << 3;
  const a = bitsAt(at, shift) & MASKS[4 * length];
  const b = bitsAt(at + 1, shift) & MASKS[4 * length + 1];
  const c = bitsAt(at + 2, shift) & MASKS[4 * length + 2];
  const hash = Math.imul(a, 0x9e3779b1) ^ Math.imul(b, 0x85ebca6b) ^ Math.imul(c, 0xc2b2ae35);
  const place = Math.imul(hash ^ (hash >>> 16), 0x9e3779b1) >>> (32 - PLACE_BITS);
  const row = 4 * place;
  if (
    spellings[row] !== a ||
    spellings[row + 1] !== b ||
    spellings[row + 2] !== c ||
    spellings[row + 3] !== length + 1
  ) {
    recentKeys[place] = text.slice(from, from + length);
    spellings[row] = a;
    spellings[row + 1] = b;
    spellings[row + 2] = c;
    spellings[row + 3] = length + 1;
  }
  return recentKeys[place];
}

export function readStrings(input: Reader, areKeys: boolean): string[] {
  if (areKeys && recentKeys.length === 0) recentKeys.length = 1 << PLACE_BITS;
  const total = input.word();
  const strings = new Array<string>(Math.min(total, MAX_PRESIZED));
  for (let i = 0; i < total; ) {
    const count = input.word();
    const lengths = input.skip(count);
    const address = areKeys ? input.latin1Ahead() : 0;
    const text = input.string();
    for (let at = lengths, from = 0; at < lengths + count; at++) {
      const length = words[at];
      strings[i++] =
        address !== 0 && length <= MAX_REMEMBERED
          ? keyIn(text, address, from, length)
          : text.slice(from, from + length);
      from += length;
    }
  }
  return strings;
}

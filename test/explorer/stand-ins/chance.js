/** Time and random numbers that are the same in every run. */
import { words } from "../../../src/memory/arena.ts";
import { TIME } from "../engine/limits.js";

/** Enough that an M's spin lasts two rounds of stealing, the second of which may take a `runnext`. */
const NANOSECONDS_PER_READING = 25_000;

let readings = 0;
let luck = 0;

export function hrtime() {
  return [1, words[TIME] * 1e6 + readings++ * NANOSECONDS_PER_READING];
}

export function letTimePass(ms) {
  words[TIME] += ms;
}

export function random() {
  return luck;
}

export function fixRandom(value) {
  luck = value;
}

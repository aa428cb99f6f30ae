/** Small programs whose outcomes are known, for testing the explorer itself. */
import { bytes, floats, words } from "../../../../src/memory/arena.ts";
import { lock, unlock } from "../../../../src/memory/lock.ts";
import { SCRATCH } from "../../engine/limits.js";
import { M1, M2, M3, MAIN } from "./basics.js";

const [X, Y, LOCK] = [SCRATCH, SCRATCH + 2, SCRATCH + 4];

function litmus(threads, outcome = () => words[X]) {
  return { setUp: [], threads, check: [[MAIN, ({ outcomes, notes }) => outcomes.set(`${outcome(notes)}`, true)]] };
}

function increment() {
  words[X]++;
}

function incrementUnderLock() {
  lock(LOCK);
  increment();
  unlock(LOCK);
}

class Incrementer {
  constructor() {
    bytes[4 * X] += 1;
  }
}

function writeThrice() {
  for (let value = 1; value <= 3; value++) floats[Y >> 1] = value;
}

function readThrice({ notes }) {
  for (let i = 0; i < 3; i++) notes.push(floats[Y >> 1]);
}

export const scenarios = {
  increments: litmus({ [M1]: increment, [M2]: increment, [M3]: increment }),
  "locked increments": litmus({ [M1]: incrementUnderLock, [M2]: incrementUnderLock, [M3]: incrementUnderLock }),
  "increments in constructors": litmus({ [M1]: () => new Incrementer(), [M2]: () => new Incrementer() }),
  "increments in callbacks": litmus({ [M1]: () => [1].forEach(increment), [M2]: increment }),
  "reads among writes": litmus({ [M1]: writeThrice, [M2]: readThrice }, (notes) => notes.join("")),
};

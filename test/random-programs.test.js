/** RANDOM_SEED is the first batch, RANDOM_BATCHES how many follow from there, and RANDOM_PROGRAMS the size of each. */
import assert from "node:assert/strict";
import { it } from "node:test";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { assertRestless, FORMS, runnerFor } from "./support/differential.js";
import { choices, moduleFrom, programFrom } from "./support/random-program.js";

const firstSeed = Number(process.env.RANDOM_SEED ?? 0);
const batches = Number(process.env.RANDOM_BATCHES ?? 1);
const size = Number(process.env.RANDOM_PROGRAMS ?? 250);
const TIMEOUT = 20_000 + 100 * size;
const SHRINK_MS = 20_000;

function runnerOf(lists) {
  return runnerFor({ "random.js": moduleFrom(lists) }, TIMEOUT);
}

/** @returns The index of the first program whose traces differ, or -1. */
function firstDifference(expected, actual, count) {
  const [a, b] = [expected, actual].map(({ traces }) => traces["random.js"]);
  assert.equal(Object.keys(a).length, count);
  return Array.from({ length: count }, (_, index) => `program${index}`).findIndex(
    (name) => !isDeepStrictEqual(a[name], b[name]),
  );
}

/** Starting processes is too slow for every program, so only one that has failed in a batch goes to `fc.assert`. */
function shrink(list, form) {
  const property = fc.asyncProperty(choices, async (candidate) => {
    const run = runnerOf([candidate]);
    const [expected, actual] = await Promise.all([run(), run(form)]);
    const traces = [expected, actual].map(({ traces }) => traces["random.js"].program0.join(" "));
    assert.ok(traces[0] === traces[1], `${programFrom(candidate, "program")}\nNode: ${traces[0]}\nhere: ${traces[1]}`);
  });
  return fc.assert(property, {
    examples: [[list]],
    numRuns: 1,
    interruptAfterTimeLimit: SHRINK_MS,
    includeErrorInReport: true,
  });
}

for (let seed = firstSeed; seed < firstSeed + batches; seed++) {
  it(`${size} random programs from seed ${seed} do in every form what they do in plain Node`, async (t) => {
    const lists = fc.sample(choices, { seed, numRuns: size });
    const run = runnerOf(lists);
    const expected = await run();
    for (const form of FORMS) {
      const actual = await run(form);
      const index = firstDifference(expected, actual, size);
      if (index >= 0) await shrink(lists[index], form);
      assert.equal(index, -1, `${form.title}, this differs only within its batch`);
      if (!form.isRestless) continue;
      assertRestless(actual);
      t.diagnostic(`${actual.preemptions} suspensions, ${actual.migrations} moves`);
    }
  });
}
